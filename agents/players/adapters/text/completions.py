"""This module reads what a model returns: plain text, or a chat completion."""

from typing import Annotated, Any, NamedTuple

import msgspec

_Tokens = Annotated[int, msgspec.Meta(ge=0, le=10**9)]
_FAILED_ENDINGS = ("error", "abort")
"""Some servers answer with status 200, and one of these as the `finish_reason`."""


class Reply(NamedTuple):
    """A count of tokens is None if the model gave none."""

    text: str | None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    failed_calls: int = 0
    """This many calls failed before the reply came."""


class CallFailed(Exception):
    """A call got no reply, and may get one if it is repeated. The message holds no key."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class _Part(msgspec.Struct):
    type: str = "text"
    text: str = ""


class _Message(msgspec.Struct):
    role: str | None = None
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: Any = None
    error: Any = None


class _Usage(msgspec.Struct):
    prompt_tokens: _Tokens | None = None
    completion_tokens: _Tokens | None = None


def reply_from(answer: Any) -> Reply:
    """Read what a model's function returned."""
    if isinstance(answer, Reply):
        return answer
    if hasattr(answer, "choices"):
        return read_completion(answer)
    return Reply(str(answer) if isinstance(answer, str) else None)


def read_completion(body: Any) -> Reply:
    """Read a chat completion, as parsed JSON or as the client's object, or raise `CallFailed`."""
    try:
        completion = msgspec.convert(body, _Completion, from_attributes=True)
    except msgspec.ValidationError as error:
        raise CallFailed(f"the answer is no chat completion ({error})") from None
    message, ending = completion.choices[0].message, completion.choices[0].finish_reason
    if completion.error or ending in _FAILED_ENDINGS:
        raise CallFailed("the server broke off its completion")
    content = message.refusal or message.content
    # A model that spends all its tokens on reasoning has replied, though with nothing.
    if content is None and ending in (None, "stop"):
        raise CallFailed("the completion has no content")
    if isinstance(content, list):
        content = "".join(part.text for part in content if part.type == "text")
    try:
        usage = msgspec.convert(completion.usage, _Usage, from_attributes=True, strict=False)
    except msgspec.ValidationError:
        usage = _Usage()
    return Reply(content or "", usage.prompt_tokens, usage.completion_tokens)

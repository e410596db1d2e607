"""This module reaches a model behind an OpenAI-compatible server, for the name `llm:MODEL`."""

import base64
import contextlib
import copy
import importlib.util
import json
import os
import re
import weakref
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from agents.players.adapters.text.agent import MAX_CONCURRENCY, MAX_RETRIES, TextAgent
from agents.players.adapters.text.completions import CallFailed, Reply, read_completion
from agents.players.adapters.text.redaction import redacted, without_keys
from agents.players.names import CONNECTION_OPTIONS, AgentSpec
from rummy_env import CannotPlay, InvalidInput
from rummy_env.errors import real_number
from rummy_env.threads import Lock

_ADDRESS_VARIABLE, _KEY_VARIABLE = "OPENAI_BASE_URL", "OPENAI_API_KEY"
_KEY_ADVICE = f"put a key in {_KEY_VARIABLE}, or in another variable that api_key_env names"
_REAL_SETTINGS = {"temperature": (0, 100), "top_p": (0, 1)}
_WHOLE_SETTINGS = ("max_tokens", "max_completion_tokens")
_SETTINGS = (*_REAL_SETTINGS, *_WHOLE_SETTINGS, "reasoning_effort")
"""These go to the server with every prompt."""
_OPTIONS = ("base_url", "attempts", *_SETTINGS, *CONNECTION_OPTIONS)
_CONCURRENCY, _TIMEOUT, _CONNECT_SECONDS = 8, 600.0, 10.0
_RETRIED_STATUSES = (408, 409, 425, 429, *range(500, 600))


class ServerAgent(TextAgent):
    """`load` returns this agent for `llm:MODEL`. It sends nothing before its first move."""

    thread_safe = True

    def __init__(self, spec: AgentSpec) -> None:
        _check_name(spec)
        numbers = {
            "attempts": spec.int_option("attempts", 1, None),
            "retries": spec.int_option("retries", 0, MAX_RETRIES),
            "concurrency": spec.int_option("concurrency", 1, MAX_CONCURRENCY) or _CONCURRENCY,
        }
        self.name, self._server = str(spec), _Server(spec)
        if importlib.util.find_spec("openai") is None:
            raise InvalidInput("llm: needs openai; install rummy-env with the extra [llm]")
        super().__init__(self._server, **{k: v for k, v in numbers.items() if v is not None})

    def _with_move_seconds(self, seconds: float) -> Self:
        """Let the client give up too, so that the server does not go on with an abandoned call."""
        server = copy.copy(self._server)
        server.timeout = min(server.timeout, seconds)
        return self._calling(model=server)


def _check_name(spec: AgentSpec) -> None:
    """Refuse a name that may hold a key, since results show names. No message repeats it."""
    if not spec.target or "=" in spec.target or "://" in spec.target:
        raise InvalidInput(
            "name the model first, and put a comma before each option, as in "
            "llm:MODEL,base_url=http://127.0.0.1:8000/v1"
        )
    for key, value in spec.options.items():
        if key not in _OPTIONS:
            if value and re.search("key|secret|password|token$", key):
                raise InvalidInput(f"a name is shown in the results, so {_KEY_ADVICE}")
            what = f" {key!r}" if value and re.fullmatch("[a-z_]{1,30}", key) else ""
            raise InvalidInput(f"llm: has no option{what}; choose from {', '.join(_OPTIONS)}")
        if not value:
            raise InvalidInput(f"the option {key} of llm: needs a value")
        if re.search("[@?#]", value):
            raise InvalidInput(
                f"a name is shown in the results, so {key} may hold no password or query; "
                f"{_KEY_ADVICE}, or put the whole address in {_ADDRESS_VARIABLE}"
            )


def _real_option(spec: AgentSpec, key: str, low: float, high: float) -> float | None:
    value: str | float | None = spec.options.get(key)
    if value is None:
        return None
    with contextlib.suppress(ValueError):
        value = float(value)
    return real_number(key, value, low, high)


def _check_address(what: str, address: str) -> None:
    with contextlib.suppress(ValueError):
        parts = urlsplit(address)
        is_plain = address.isprintable() and " " not in address and "@" not in parts.path
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            return
    raise InvalidInput(f"{what} must be an address such as http://127.0.0.1:8000/v1")


class _Connection:
    """This holds the client, and so the key. A pickle has neither, and reads the variables anew."""

    def __init__(self, base_url: str | None, key_variable: str | None, proxy: str | None) -> None:
        self._arguments = base_url, key_variable, proxy
        self._url = base_url or os.environ.get(_ADDRESS_VARIABLE, "").strip()
        if not self._url:
            raise InvalidInput(
                "llm: has no default address; add one, as in "
                f"llm:MODEL,base_url=http://127.0.0.1:8000/v1, or set {_ADDRESS_VARIABLE}"
            )
        _check_address("base_url" if base_url else _ADDRESS_VARIABLE, self._url)
        if proxy:
            _check_address("proxy", proxy)
        self._key = os.environ.get(key_variable or _KEY_VARIABLE, "").strip()
        if key_variable and not self._key:
            raise InvalidInput(
                "api_key_env must be the name of an environment variable that is set"
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise InvalidInput("the key has a character that cannot be sent; copy it again")
        parts = urlsplit(self._url)
        login, _, host = parts.netloc.rpartition("@")
        self.address = f"{parts.scheme}://{host}{parts.path}"
        self.keys = [self._key, *(value for _, value in parse_qsl(parts.query))]
        if login:
            secret = parts.password or login
            pair = unquote(login if ":" in login else f"{login}:").encode()
            self.keys += [secret, unquote(secret), base64.b64encode(pair).decode()]
        self._client: Any = None
        self._lock = Lock()

    def client(self) -> Any:
        with self._lock:
            if self._client is None:
                self._client = self._new_client()
                weakref.finalize(self, self._client.close)
            return self._client

    def _new_client(self) -> Any:
        import httpx2
        import openai

        # With a transport of its own, the client ignores the proxies in the environment.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        transport = httpx2.HTTPTransport(limits=limits, proxy=self._arguments[2])
        url = httpx2.URL(self._url)
        return openai.OpenAI(
            base_url=url.copy_with(query=None, fragment=None),
            default_query=dict(url.params),
            api_key=self._key or "none",  # A local server needs no key, but the client does.
            max_retries=0,  # `Caller` repeats calls, also after a body that is no completion.
            http_client=httpx2.Client(transport=transport, follow_redirects=False),
        )

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments


class _Server:
    """This function of a prompt makes one request."""

    def __init__(self, spec: AgentSpec) -> None:
        settings = {
            "model": spec.target,
            **{key: _real_option(spec, key, *limits) for key, limits in _REAL_SETTINGS.items()},
            **{key: spec.int_option(key, 1, 10**9) for key in _WHOLE_SETTINGS},
            "reasoning_effort": spec.options.get("reasoning_effort"),
        }
        self._settings = {key: value for key, value in settings.items() if value is not None}
        self.timeout = _real_option(spec, "timeout", 0.001, 86_400) or _TIMEOUT
        self._connection = _Connection(*map(spec.options.get, ("base_url", "api_key_env", "proxy")))

    def __call__(self, prompt: str) -> Reply:
        content = self._post(self._settings | {"messages": [{"role": "user", "content": prompt}]})
        try:
            reply = read_completion(json.loads(content))
        except (CallFailed, ValueError, RecursionError) as error:
            reason = error if isinstance(error, CallFailed) else "the answer is no JSON"
            text = content.decode(errors="replace")
            raise CallFailed(self._describe(f"{reason}: {text}")) from None
        return reply._replace(text=without_keys(reply.text or "", self._connection.keys))

    def _post(self, body: dict[str, Any]) -> bytes:
        import openai

        timeout = openai.Timeout(self.timeout, connect=min(self.timeout, _CONNECT_SECONDS))
        failure: Exception
        try:
            # The typed method takes several times as long to build and parse the same JSON.
            post = self._connection.client().post
            return post("/chat/completions", body=body, cast_to=bytes, options={"timeout": timeout})
        except openai.APIStatusError as error:
            failure = self._failure_for(error.response)
        except openai.APITimeoutError:
            failure = CallFailed(self._describe("the request timed out"))
        except openai.APIError as error:
            failure = CallFailed(self._describe(f"no connection: {error.__cause__ or error}"))
        raise failure  # Out here it has no context, which may show the key.

    def _failure_for(self, response: Any) -> Exception:
        status = response.status_code
        if 300 <= status < 400:
            advice = "a redirect is never followed, so give the final address"
            return CannotPlay(self._describe(f"status {status}; {advice}"))
        reason = self._describe(f"status {status}: {response.text}")
        if status not in _RETRIED_STATUSES:
            return CannotPlay(reason)
        seconds = response.headers.get("retry-after", "")
        return CallFailed(reason, float(seconds) if re.fullmatch(r"\d+(\.\d+)?", seconds) else 0.0)

    def _describe(self, problem: str) -> str:
        connection = self._connection
        problem = " ".join(redacted(problem, connection.keys).split())
        return f"{self._settings['model']} at {connection.address}: {problem:.300}"

"""A language model learns in this environment, where observations and actions are text."""

import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from agents.players.adapters.text import TextAgent, prompts
from agents.players.loading import load
from agents.players.network.opinions import NetworkAgent
from rummy_env import IllegalMove, InvalidInput, Setup, View
from rummy_env.envs.narration import KEPT_EVENTS, narrate
from rummy_env.envs.single_agent import SingleAgentGames
from rummy_env.errors import optional_seed, shown, whole_number
from rummy_env.following.seat_log import views_without_events

_FORFEIT = -1
"""No game has this action, so the games treat it as a forfeit."""
_NO_CHOICE = "pass"
"""This is the only move offered in an episode that ended before the learner had a choice."""


@dataclass
class _Episode:
    """A step changes a `copy`, and the environment keeps that only once the step is done."""

    games: SingleAgentGames
    events_told: int = 0
    refusals: int = 0
    """This many replies in a row have been refused."""
    reward: float = 0.0
    """The learner has earned this, and has not yet been given it."""
    end_reason: str = ""
    terminated: bool = False
    truncated: bool = False
    is_closed: bool = False
    """A step has reported the end. A reset cannot, though the game may already be over."""

    def copy(self) -> "_Episode":
        return replace(self, games=self.games.copy())

    @property
    def is_over(self) -> bool:
        return self.terminated or self.truncated

    def view(self) -> View:
        return self.games.views()[0]

    def legal_moves(self) -> list[str]:
        if self.is_over and not self.is_closed:
            return [_NO_CHOICE]
        return prompts.legal_moves(self.view())

    def read(self, reply: str) -> list[int]:
        """The view has no events here, since the parser would sample a past to fit them."""
        (view,) = views_without_events(self.games.views())
        return TextAgent.read(view, reply)

    def play(self, actions: list[int]) -> list[str]:
        """Play these actions, and then all forced ones. Return what the learner sees happen."""
        lines, waiting = self._news(), actions[::-1]
        while not self.is_over:
            if not waiting and len(waiting := self.view().legal_actions()) > 1:
                break
            step = self.games.step(np.array([waiting.pop()]))
            self.reward += step.rewards.item()
            self.end_reason = step.reasons[0] or self.end_reason
            self.terminated, self.truncated = step.terminated.item(), step.truncated.item()
            lines += self._news()
        return lines

    def _news(self) -> list[str]:
        lines, self.events_told = narrate(self.games.views(), self.events_told)
        return lines


class TextEnv:
    """A language model plays one seat, drawn at random for each episode, through text.

    The first text of an episode gives the rules. Each later text says what has happened since,
    shows the table, and lists the moves under LEGAL MOVES. Keep the texts and the replies as one
    conversation. A reply is read as `TextAgent` reads it, and forced moves are made without asking.

    Args:
        game: This is one of `rummy_env.GAMES`, or a `Setup`.
        opponent: This agent plays the other seats. Give anything that `agents.load` takes.
        attempts: A reply that gives no legal move changes nothing, and is answered with the reason.
            After this many in a row, the episode ends with `setup.worst_reward`. No legal play
            earns less.
        **options: These are the options of `Setup`, such as `episode="match"`.

    A copy plays on exactly as the original would, whether `copy` or `pickle` makes it. Different
    environments may be used on different threads. If the opponent raises, or Ctrl-C comes, the step
    has not happened, and can be made again.

    Attributes:
        setup: The setup has the game's name and rules.
    """

    def __init__(
        self, game: str | Setup, *, opponent: Any = "expert", attempts: int = 3, **options: Any
    ) -> None:
        if isinstance(game, Setup) and options:
            raise InvalidInput("give either a Setup or a game's name with options, and not both")
        self.setup = game if isinstance(game, Setup) else Setup(game, **options)
        self._attempts = whole_number("attempts", attempts, 1)
        self._opponent = load(opponent, self.setup)
        games = SingleAgentGames(self.setup, 1, self._opponent, "forfeit", KEPT_EVENTS)
        self._episode = _Episode(games)

    def reset(self, *, seed: int | None = None) -> tuple[str, dict[str, Any]]:
        """Deal an episode, and play up to the learner's first choice. Returns (text, info).

        The seed fixes the cards, the learner's seat and the opponent's random choices, in this
        episode and in those that follow without a seed. `step` describes `info`.
        """
        episode = _Episode(games := self._episode.games.copy())
        if (seed := optional_seed(seed)) is not None:
            games.seed(seed, games.states.all_rows)
        games.deal(games.states.all_rows)
        events, view = episode.play([]), episode.view()
        rules = "\n".join([prompts.rules(self.setup), prompts.introduction(view), self._terms()])
        text, info = self._message(episode, [rules, *_report(events, view)])
        self._episode = episode
        return text, info | {"end_reason": ""}

    def step(self, reply: str | None) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Make the move that a reply gives, and let the opponent play until the next choice.

        Returns (text, reward, terminated, truncated, info). The reward is the learner's own, for
        the hands that have ended. `info` has the learner's `seat`, the `legal_moves` as the text
        lists them, whether the reply was `illegal`, and the `end_reason` of a hand that has just
        ended, or "". None counts as an empty reply, since servers give it for one.
        """
        self.view()
        if self._episode.is_closed:
            raise IllegalMove("the episode is over; call reset()")
        if not isinstance(reply, str | None):
            raise InvalidInput(f"a reply is text, such as 'MOVE: draw stock', not {shown(reply)}")
        episode = self._episode.copy()
        try:
            actions = [] if episode.is_over else episode.read(reply or "")
        except IllegalMove as error:
            sections = [self._refuse(episode, str(error))]
        else:
            episode.refusals = 0
            sections = _report(events, episode.view()) if (events := episode.play(actions)) else []
        episode.is_closed = episode.is_over
        text, info = self._message(episode, sections)
        reward, episode.reward, episode.end_reason = episode.reward, 0.0, ""
        self._episode = episode
        return text, reward, episode.terminated, episode.truncated, info

    def view(self) -> View:
        """Return what the learner may know, for a prompt of your own or for an agent's advice."""
        return self._episode.view()

    def _terms(self) -> str:
        replies = "one refused reply"
        if self._attempts > 1:
            replies = f"{self._attempts} refused replies in a row"
        return (
            "When you have only one legal move, it is made for you. A reply that does not give one "
            f"legal move is refused. After {replies}, you forfeit the {self.setup.episode} with a "
            f"reward of {_number(self.setup.worst_reward)}. No legal play earns less."
        )

    def _refuse(self, episode: _Episode, reason: str) -> str:
        episode.refusals += 1
        text = f"Your reply was refused, and nothing was played: {reason}\n"
        if left := self._attempts - episode.refusals:
            return f"{text}Tries left before you forfeit: {left}"
        episode.play([_FORFEIT])
        return f"{text}You forfeit."

    def _message(self, episode: _Episode, sections: list[str]) -> tuple[str, dict[str, Any]]:
        moves, name = episode.legal_moves(), self.setup.episode
        if episode.is_closed:
            total = _number(episode.games.earned.item())
            ending = [f"The {name} is over. Your total reward is {total}."]
        elif episode.is_over:
            ending = [f"The {name} ended before you had a choice.", prompts.question(moves)]
        else:
            ending = [prompts.question(moves)]
        info = {"seat": episode.games.seats.item(), "legal_moves": moves}
        info |= {"illegal": episode.refusals > 0, "end_reason": episode.end_reason}
        return "\n\n".join([*sections, *ending]), info

    def __copy__(self) -> Self:
        """An opponent may have a memory or a generator, so it is copied too. A network is shared,
        since its weights are large and each step gives it a new generator."""
        players = [self._opponent, *self._episode.games.agents]
        shared = {id(player): player for player in players if isinstance(player, NetworkAgent)}
        return copy.deepcopy(self, shared)


def _report(events: list[str], view: View) -> list[str]:
    return ["\n".join(["WHAT HAPPENED", *events]), f"TABLE\n{view}"]


def _number(reward: float) -> str:
    return f"{round(reward, 2) + 0.0:.12g}"

"""This module holds one player's review, together with the games that it is about."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from agents.analysis.judge import Judge
from agents.analysis.review_text import review_text, standing
from agents.analysis.reviews import Decision, Review
from agents.apps.review.games import Found
from agents.arena.results.model import changed_rules
from agents.arena.results.tables import heading
from rummy_env import Setup
from rummy_env.errors import printable


@dataclasses.dataclass(frozen=True)
class PlayerReview:
    """This is the `review` of one `player`, in the games that have one `setup`."""

    player: str
    setup: Setup
    review: Review
    notes: list[str]
    """These sentences say what the review leaves out."""
    games: Sequence[Found] = dataclasses.field(repr=False)
    """A decision's `game` is an index into these."""
    judge: Judge = dataclasses.field(repr=False)
    is_one_sided: bool = dataclasses.field(repr=False)
    """If true, nothing may show a card that the player could not know."""

    @property
    def title(self) -> str:
        """This names the player and the rules."""
        episodes = "matches" if self.setup.episode == "match" else "hands"
        return f"{self.player}, in {episodes} of {heading(self.setup)}"

    def __str__(self) -> str:
        text = review_text(self.review, lambda each: self.games[each.game].where(each))
        return "\n\n".join([f"{printable(self.title)}\n{text}", *self.notes])


def as_json(reviewed: PlayerReview) -> dict[str, Any]:
    review, setup = reviewed.review, reviewed.setup

    def decision_json(decision: Decision) -> dict[str, Any]:
        found = reviewed.games[decision.game]
        own = {key: value for key, value in vars(decision).items() if key not in ("game", "view")}
        return {"file": found.path and str(found.path), "game_number": found.number, **own}

    return {
        "player": reviewed.player,
        "game": setup.game,
        "preset": setup.preset,
        "episode": setup.episode,
        "rules": " ".join(changed_rules(setup)),
        **vars(review),
        "by_kind": {kind: vars(loss) for kind, loss in review.by_kind.items()},
        "worst": [
            decision_json(each) | {"replay_step": reviewed.games[each.game].replay_step(each)}
            for each in review.worst
        ],
        "decisions": list(map(decision_json, review.decisions)),
        "our_agents": [each._asdict() for each in review.our_agents],
        "standing": standing(review),
        "notes": reviewed.notes,
    }

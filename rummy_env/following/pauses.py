"""What a seat knows once a hand has ended, while the follower still awaits more."""

from rummy_env.cards import NO_CARD
from rummy_env.core.states import States
from rummy_env.events.rows import Kind
from rummy_env.following.steps import Fact, Outcome, Step, awaited


def as_it_ended(before: States, viewer: int, step: Step | None, outcome: Outcome) -> Outcome | None:
    """The outcome with nothing guessed in its view, if the hand is scored or its last mover has
    shown its cards. Otherwise None."""
    states, spec = outcome.states.copy(), before.setup._spec
    play, earlier = (each.records[0]["public"]["play"] for each in (states, before))
    if step is None or step.kind != Kind.MOVE or not play["result"]["reason"]:
        return None
    if outcome.deals_next:
        states.match["dealer"] = before.match["dealer"]
        return outcome._replace(states=states)
    is_mover_hidden = outcome.awaits == awaited([Fact(Kind.SHOW, step.seat, NO_CARD)])
    if is_mover_hidden or spec.actions[step.detail].kind not in spec.showing_kinds:
        return None
    # The other hands are still a guess, and so is the score.
    for seat in set(range(states.setup.players)) - {viewer, step.seat}:
        if "unplaced" in play.dtype.names:
            play["unplaced"]["of"] += play["known"][seat]["of"] - earlier["known"][seat]["of"]
        play["known"][seat] = earlier["known"][seat]
    play["result"] = earlier["result"]
    assert outcome.rows is not None
    is_guess = (outcome.rows["kind"] == Kind.SHOW) & (outcome.rows["seat"] != step.seat)
    return outcome._replace(states=states, rows=outcome.rows[~is_guess])

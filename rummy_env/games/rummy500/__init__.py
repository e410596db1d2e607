"""500 rummy. docs/rummy500.md gives the rules as played."""

from rummy_env.cards import ACE, JOKER
from rummy_env.core.spec import Position
from rummy_env.engine import hooks
from rummy_env.engine.encoding import Block
from rummy_env.engine.match import deal_passes_left
from rummy_env.engine.records import Scoring
from rummy_env.errors import InvalidInput
from rummy_env.families.packs import outlook, piles
from rummy_env.families.packs.positions import check_hand_sizes
from rummy_env.families.tabled import turns
from rummy_env.families.tabled.positions import TabledSpec
from rummy_env.families.tabled.text import card_in
from rummy_env.games.rummy500 import checks, encoding, guide, play, scorer, scoring, view
from rummy_env.games.rummy500.rules import DTYPES, HIGH_VALUE, End, Rummy500Rules
from rummy_env.jit import Array

_CARDS_READ = 18
"""A hand swollen by the pile may have more, which a network then cannot tell apart."""

hooks.register(
    DTYPES,
    deal=play.deal,
    apply=play.apply,
    show_own=piles.show_own,
    next_dealer=deal_passes_left,
    settle_match=scoring.settle_match,
    legal=play.legal,
    imagine=turns.imagine,
    planes=encoding.planes,
    features=encoding.features,
)
outlook.APPRAISE.register(DTYPES.view, encoding.appraise)


class _Rummy500(TabledSpec):
    rules_class = Rummy500Rules
    presets = {"standard": {}}  # noqa: RUF012
    dtypes = DTYPES
    view_class = view.Rummy500View
    guide_class = guide.Rummy500Guide
    scorer_class = scorer.Rummy500Scorer
    end_reasons = tuple(reason.name.lower() for reason in End)
    actions = view.ACTIONS
    scoring = Scoring.NET_GAINS
    typical_points = 100
    token_planes = ("upcard", "diggable", "hand")

    def plane_blocks(self, rules: Rummy500Rules) -> list[Block]:
        return encoding.plane_blocks(rules.players)

    def feature_blocks(self, rules: Rummy500Rules) -> list[Block]:
        return encoding.FEATURE_BLOCKS

    def most_cards(self, rules: Rummy500Rules) -> int:
        return _CARDS_READ

    def worst_points(self, rules: Rummy500Rules, is_match: bool) -> int:
        # A card counts against a seat at most once: in its hand, or on a rival's table.
        return rules._card_count * HIGH_VALUE * (rules.max_hands if is_match else 1)

    def complete_snapshot(self, states: Array, rules: Rummy500Rules) -> None:
        checks.complete(states, rules)

    def set_position(self, states: Array, rules: Rummy500Rules, position: Position) -> None:
        state, hand = states[0], states[0]["public"]["play"]
        for number, (owner, meld) in enumerate(self._lay_out(state, position)):
            for at, card in enumerate(meld.cards):
                is_low_ace = meld.is_run and meld.low + at == ACE and card != JOKER
                value = rules.low_ace_value if is_low_ace else int(hand["values"]["of"][card])
                hand["tabled"][owner] += value
                if card == JOKER:
                    stood_for = card_in(meld.suit, meld.low + at)
                    hand["laid_jokers"][hand["laid_count"]] = (number, stood_for, owner)
                    hand["laid_count"] += 1
        check_hand_sizes(
            state, rules.players, range(1, rules._card_count), "a hand has a card or more"
        )
        *others, best = sorted(state["public"]["match"]["totals"][: rules.players])
        if best >= rules.target_score and best not in others:
            raise InvalidInput(f"totals must be below the target_score of {rules.target_score}")


SPEC = _Rummy500()

"""These few lines tell a player the rules of gin."""

from rummy_env.cards import DECK_SIZE, RANKS
from rummy_env.display.rulebook import a_discard, paragraphs, target_score_rule
from rummy_env.display.words import SUIT_NAMES, join_words, plural
from rummy_env.games.gin.rules import GinRules


def _cards(rules: GinRules) -> list[str | bool]:
    pack = f"{' '.join(RANKS[: rules.ranks])} of {join_words(SUIT_NAMES[: rules.suits])}"
    return [
        f"Gin rummy. Each player holds {plural(rules.hand_size, 'card')}.",
        rules.ranks * rules.suits < DECK_SIZE and f"The pack has only {pack}.",
        "A meld is 3 or more cards of a rank, or 3 or more in a row in one suit, ace low. Deadwood "
        "is the value of your cards outside melds: ace 1, courts 10, others their number.",
    ]


def _turn(rules: GinRules) -> list[str | bool]:
    limit = {
        0: "no deadwood",
        "upcard": "no more deadwood than the first up-card's value (none, if that was an ace)",
    }.get(rules.knock_limit, f"{rules.knock_limit} deadwood or less")
    closed = f"falls to {plural(rules.wall_size, 'card')}" if rules.wall_size else "runs out"
    return [
        rules.first_upcard_offer
        and "The first up-card is offered to each player, who may pass; "
        "after two passes, the first draw is from the stock.",
        "On a turn, draw from the stock or take the top discard, and then discard "
        f"{a_discard(rules.allow_discard_taken)}. If the cards that you keep have {limit}, you may "
        "knock as you discard, which ends the hand<: knock 7h discards that card>.",
        f"When the stock {closed}, the last discard may be taken only to knock; otherwise nobody "
        "scores."
        if rules.wall_knock
        else f"Nobody scores if the stock {closed} and that turn has no knock.",
        rules.repetition_draws
        and "Nor does anybody if two turns in a row return the card that was taken.",
        bool(rules.max_takes)
        and f"The hand is drawn at take number {rules.max_takes} from the pile.",
        bool(rules.max_turns)
        and f"The hand is drawn after {plural(rules.max_turns or 0, 'turn')}.",
    ]


def _score(rules: GinRules) -> list[str | bool]:
    undercut = "as little or less" if rules.undercut_on_tie else "less"
    may_knock = rules.knock_limit != 0
    return [
        may_knock
        and "After a knock the defender lays off: cards that extend the knocker's melds, as a "
        "set's fourth card or the next cards of a run, are not deadwood. The knocker never lays "
        "off. The best melds and lay-offs are made for you. The knocker scores the difference in "
        f"deadwood, but a defender with {undercut} undercuts, and scores the difference and "
        f"{rules.undercut_bonus}.",
        may_knock and not rules.undercut_on_tie and "Equal deadwood scores nothing.",
        "A knock with no deadwood is gin: it scores the defender's deadwood and "
        f"{rules.gin_bonus}, with no lay-offs.",
        rules.big_gin_bonus is not None
        and f"With all {rules.hand_size + 1} cards in melds, a <bare >knock with no discard is big "
        f"gin, with a bonus of {rules.big_gin_bonus} instead.",
        rules.spade_doubles
        and "A spade as first up-card doubles the hand's score, with its bonus.",
    ]


def _match(rules: GinRules) -> list[str | bool]:
    if rules.target_score is None:
        return [target_score_rule(None)]
    return [
        target_score_rule(rules.target_score),
        rules.game_bonus > 0 and f"The winner then adds {rules.game_bonus}.",
        rules.shutout_bonus > 0
        and f"If the loser never scored, the winner's bonus is {rules.shutout_bonus}.",
        rules.box_bonus > 0 and f"Each player adds {rules.box_bonus} for every hand won.",
    ]


def rules_in_words(rules: GinRules, is_match: bool) -> str:
    return paragraphs(_cards(rules), _turn(rules), _score(rules), _match(rules) if is_match else [])

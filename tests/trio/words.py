"""These few lines tell a player the rules of trio."""

from rummy_env.display.rulebook import a_discard, paragraphs, target_score_rule


def rules_in_words(rules, is_match):
    hand = [
        "Trio. Each player holds 3 cards. On a turn, draw from the stock or take the top discard, "
        f"and then discard {a_discard(rules.allow_discard_taken)}. If the cards that you keep are "
        "3 of a rank, or 3 in a row in one suit, you may go out< (out 7h discards that card)>, and "
        "score the other's deadwood.",
        f"The hand is drawn after {rules.max_turns} turns.",
    ]
    return paragraphs(hand, [is_match and target_score_rule(rules.target_score)])

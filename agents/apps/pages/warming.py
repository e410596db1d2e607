"""Compiling what a person is shown, by showing it once."""

from typing import Any

from agents.players.loading import load
from rummy_env import Game, Setup
from rummy_env.display.guide import guide_for
from rummy_env.display.picture.table import draw_table
from rummy_env.display.scorer import scorer_for


def show_a_hand(setup: Setup) -> None:
    """Its pictures, its prompts, and the reasons against its melds."""
    options: dict[str, Any] = setup.options | {"episode": "hand"}
    game = Game(setup.game, seed=0, **options)
    player = load("greedy", game.setup, seed=0)
    draw_table(game.view())
    while not game.is_over:
        guide = guide_for(view := game.view())
        guide.prompt()
        for meld in scorer_for(view).hand().melds[:1]:
            guide.why_not(meld)
        game.step(player.choose(view))
    draw_table(game.view())

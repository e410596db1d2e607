"""Test the game's side of the examples for TRL and verifiers, with stand-ins for the libraries."""

import asyncio
import contextlib
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

import agents
from tests.players.test_text import listed

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name, monkeypatch, libraries):
    for library, module in libraries.items():
        monkeypatch.setitem(sys.modules, library, module)
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / name)))


def test_grpo_rewards_no_bad_reply_above_a_legal_move(monkeypatch):
    libraries = dict.fromkeys(("datasets", "peft", "torch", "transformers", "trl"), MagicMock())
    grpo, rewards = example("trl_grpo.py", monkeypatch, libraries), set()
    for seed in range(6):
        env, prompt = grpo.position(seed)
        moves = listed(prompt[-1]["content"])
        assert moves == [env.view().action_name(action) for action in env.view().legal_actions()]
        replies = [[{"content": reply}] for reply in ("no idea", *moves)]
        bad, *legal = grpo.points(completions=replies, seed=[seed] * len(replies), prompts=[])
        assert bad == env.setup.worst_reward < min(legal)
        rewards.update(legal)
    assert min(rewards) < 0 < max(rewards)


class Base:
    def __class_getitem__(cls, _):
        return cls


@pytest.mark.parametrize("ending", ["played out", "cut off", "error"])
def test_verifiers_gets_the_points_and_no_reward_for_an_error(ending, monkeypatch):
    bases = dict.fromkeys(("Task", "Taskset", "Harness", "Env", "EnvConfig"), Base)
    vf = MagicMock(**bases)
    libraries = {"verifiers": MagicMock(v1=vf), "verifiers.v1": vf, "openai": MagicMock()}
    module = example("verifiers_env.py", monkeypatch, libraries)
    trace = MagicMock(errors=["HTTP 500"] if ending == "error" else [])

    async def turn(text):
        return SimpleNamespace(last_reply=listed(text)[-1], terminated=ending != "played out")

    players, runner = MagicMock(), module.Rummy()
    chat = SimpleNamespace(turn=turn, trace=trace)
    players.player.interaction.return_value = contextlib.nullcontext(chat)
    runner.config = module.RummyConfig()
    asyncio.run(runner.run(SimpleNamespace(data=SimpleNamespace(idx=5)), players))

    env = agents.TextEnv("gin")
    _, info = env.reset(seed=5)
    while info["legal_moves"]:
        _, points, _, _, info = env.step(info["legal_moves"][-1])
    expected = {"played out": [("points", points)], "cut off": [("points", -131)], "error": []}
    assert [call.args for call in trace.record_reward.call_args_list] == expected[ending]

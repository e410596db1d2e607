"""This makes any of the games an environment for `verifiers` 0.4. Each task is one seeded episode.

Install it with `pip install verifiers`. From this folder, evaluate a model on your own server:

    PYTHONPATH=. vf-eval verifiers_env -n 8 -r 2 --no-push --model MODEL \\
        --client.base-url http://127.0.0.1:8000/v1 --client.api-key-var OPENAI_API_KEY

Choose the game with --env.game, --env.opponent and --env.options '{"preset": "mini"}'.
"""

import asyncio
import itertools
from collections.abc import Iterator
from typing import Any

import openai
import verifiers.v1 as vf

import agents

__all__ = ["ChatHarness", "Deals", "Rummy"]  # verifiers finds the classes here.


class Deal(vf.Task[vf.TaskData, vf.State, vf.TaskConfig]):
    """A task's index is its seed, so all the rollouts of a group get the same cards."""


class Deals(vf.Taskset[Deal, vf.TasksetConfig]):
    INFINITE = True

    def load(self) -> Iterator[Deal]:
        for seed in itertools.count():
            yield Deal(vf.TaskData(name=f"seed {seed}", prompt=None), self.config.task)


class ChatHarness(vf.Harness[vf.HarnessConfig]):
    """This asks the model from this process. The built-in harnesses start one for every turn."""

    SUPPORTS_RESUME, EXECUTES_CODE, NEEDS_CONTAINER = True, False, False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        chat: Any = [{"role": each.role, "content": each.content or ""} for each in data.prompt]
        async with openai.AsyncOpenAI(base_url=endpoint, api_key=secret) as client:
            await client.chat.completions.create(model=ctx.model, messages=chat)
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class RummyConfig(vf.EnvConfig):
    game: str = "gin"
    opponent: str = "expert"
    options: dict[str, Any] = {}  # noqa: RUF012
    player: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class Rummy(vf.Env[RummyConfig]):
    async def run(self, task: Deal, players: vf.Agents) -> None:
        env = agents.TextEnv(self.config.game, opponent=self.config.opponent, **self.config.options)
        text, info = await asyncio.to_thread(env.reset, seed=task.data.idx)
        points, legal = 0.0, []
        async with players.player.interaction(task) as chat:
            while info["legal_moves"] and not (segment := await chat.turn(text)).terminated:
                text, reward, _, _, info = await asyncio.to_thread(env.step, segment.last_reply)
                points += reward
                legal.append(not info["illegal"])
            if chat.trace.errors:  # A server's error is not the model's play.
                return
            if info["legal_moves"]:  # Running out of turns or tokens must not avoid a loss.
                points += env.setup.worst_reward
            chat.trace.record_reward("points", points)
            chat.trace.record_metric("legal_share", sum(legal) / max(len(legal), 1))

"""A user can give a loss, a critic, shaping and callbacks."""

import dataclasses
import functools
import shutil

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from scipy.special import logsumexp
from scipy.stats import entropy
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from torch import nn

import agents
from agents.training.envs.games import Opponent, TrainingGames
from rummy_env import GAMES, Event, InvalidInput, Setup
from rummy_env.core.game import game_from_states
from tests.support.hidden import hands_of
from tests.support.ideas import Plain, SeesAll, few_moves, tidy
from tests.support.runs import (
    BRIEF,
    IDEAS,
    SHORT,
    evaluations,
    flags,
    last,
    learner_of,
    minibatches,
    same_weights,
    train,
)
from tests.support.sweeps import quick_for


def test_the_floor_under_kinds_pulls_as_hard_at_a_move_that_has_died_out():
    _, (*_, batch) = minibatches(kind_floor=0.5)
    kinds = np.array([action.kind for action in batch.setup.actions])
    logits = batch.logits.detach() - 200 * torch.tensor(kinds == "draw discard")
    batch = dataclasses.replace(batch, logits=logits.requires_grad_())
    log_policy = batch.log_policy.detach().double().numpy()
    by_kind = np.array([logsumexp(log_policy[:, kinds == kind], axis=1) for kind in set(kinds)])
    surprise = -np.where(by_kind > -1e7, by_kind, 0).sum(axis=0)
    term = agents.ppo_loss(batch)["kind_floor"]
    assert term.item() == pytest.approx(0.5 * (batch.weight.numpy() * surprise).mean(), rel=1e-4)
    term.backward()
    (take,) = np.flatnonzero(kinds == "draw discard")
    expected = -0.5 * batch.weight / len(logits) * batch.mask[:, take]
    assert batch.mask[:, take].any()
    torch.testing.assert_close(logits.grad[:, take], expected)


def test_a_minibatch_and_ppos_terms_are_as_their_formulas_say():
    _, (*_, batch) = minibatches(updates=3, kind_entropy=7, clip_range=0.05)
    now = {name: getattr(batch, name).detach().numpy() for name in ("logits", "value", "weight")}
    odds = np.exp(now["logits"].astype(float)) * batch.mask.numpy()
    probs, rows = odds / odds.sum(axis=1, keepdims=True), np.arange(len(odds))
    kinds = np.array([action.kind for action in batch.setup.actions])
    by_kind = np.array([probs[:, kinds == kind].sum(axis=1) for kind in set(kinds)])
    ratio = probs[rows, batch.action] / batch.old_log_prob.exp().numpy()
    advantage, ent_coef = batch.advantage.numpy(), (0.03 * 0.003) ** 0.5
    expected = {
        "policy": -np.minimum(ratio * advantage, ratio.clip(0.95, 1.05) * advantage),
        "value": 0.5 * (now["value"] - batch.returns.numpy()) ** 2,
        "entropy": -ent_coef * entropy(probs.T),
        "kind_entropy": -ent_coef * 7 / (1 + 1024 / 1e6) ** 0.5 * entropy(by_kind),
    }
    assert abs(ratio - 1).max() > 0.05 and entropy(by_kind).mean() > 0.1
    assert {name: term.item() for name, term in agents.ppo_loss(batch).items()} == pytest.approx(
        {name: (now["weight"] * terms).mean() for name, terms in expected.items()}, abs=1e-5
    )
    np.testing.assert_allclose(batch.log_policy.exp().detach(), probs, atol=1e-5)
    torch.testing.assert_close(batch.old_log_policy[rows, batch.action], batch.old_log_prob)
    assert batch.progress == 0.5 and batch.extras["trunk"].shape == (len(rows), 128)


@pytest.mark.parametrize("policy", ["cards", "mlp", agents.CardNetwork, Plain])
@pytest.mark.parametrize("episode", ["hand", "match"])
def test_the_copy_that_plays_agrees_with_the_network_that_learns(policy, episode):
    _, (first, *_) = minibatches(policy=policy, episode=episode, observation="cards")
    torch.testing.assert_close(first.log_prob, first.old_log_prob, atol=1e-4, rtol=0)
    torch.testing.assert_close(first.value, first.old_value, atol=1e-4, rtol=0)


def test_the_default_loss_is_the_same_when_it_is_named(tmp_path):
    ours = train(tmp_path / "ours")
    named = train(tmp_path / "named", loss=agents.ppo_loss)
    other = train(tmp_path / "other", loss=tidy)
    assert same_weights(ours, named) and not same_weights(ours, other)
    assert list(evaluations(other)[0]["losses"])[-2:] == ["kind_entropy", "tidy"]
    assert b"loss/tidy" in next((other / "tensorboard").iterdir()).read_bytes()


@pytest.mark.parametrize("game", quick_for(["rummy"], GAMES))
def test_the_hidden_cards_are_the_other_seats_hands(game):
    games = TrainingGames(
        Setup(game, players=3 if game == "rummy" else None), 8, [Opponent(None, 1)], 0
    )
    games.reset()
    for _ in range(30):
        games.step(games.views.action_mask.argmax(axis=1))
    states, names = games.states, Event.CARDS
    for row, hidden in enumerate(states.other_hands()):
        twin = game_from_states(states.take([row]))
        others = (hands_of(twin) * 2)[twin.to_move + 1 :][: len(hidden)]
        assert hidden.tolist() == [[hand.count(name) for name in names] for hand in others]


def test_a_loss_gets_the_hidden_cards_of_its_own_decisions():
    for batch in minibatches(updates=2, policy=Plain)[1]:
        own = batch.observation[:, batch.setup.layout["hand"]]
        assert (batch.hidden.sum((1, 2)) == 10).all() and not (own * batch.hidden[:, 0, :52]).any()


def test_a_separate_critic_gives_the_values_and_is_no_part_of_the_agent(tmp_path):
    _, (first, *_) = minibatches(critic=SeesAll)
    torch.testing.assert_close(first.critic_value, first.old_value)
    assert not torch.allclose(first.value, first.old_value, atol=0.01)
    before = last(train(tmp_path, critic=SeesAll, steps=512))
    assert "critic" in evaluations(tmp_path)[0]["losses"]
    assert agents.evaluate("gin", [tmp_path, "random"], hands=4, strict=True, **SHORT)[0].n == 4
    after = last(train(tmp_path, critic=SeesAll, resume=True, steps=513))
    change = (
        after.arrays["separate_critic.layer.weight"] - before.arrays["separate_critic.layer.weight"]
    )
    assert 0 < abs(change).max() < 1e-3


def test_shaping_lowers_each_return_by_its_potential_and_leaves_evaluation_alone(tmp_path):
    whole = {"train_share": 1, "gae_lambda": 1, "n_steps": 80, "n_envs": 4, "batch_size": 10**6}
    (_, (plain,)), (_, (shaped,)) = (
        minibatches(rules={"max_turns": 2}, shaping=potential, **whole)
        for potential in (None, few_moves)
    )
    difference, potential = shaped.returns - plain.returns, -plain.mask.sum(1) / 25
    # The others are of hands that had not ended, and lean on a value.
    assert torch.isclose(difference, -potential, atol=1e-5).float().mean() > 0.95
    still = {"learning_rate": 1e-9}
    runs = [
        train(tmp_path / name, shaping=potential, **still)
        for name, potential in [("plain", None), ("shaped", few_moves)]
    ]
    assert evaluations(runs[0])[0]["against"] == evaluations(runs[1])[0]["against"]


def test_a_run_is_never_resumed_without_its_loss_or_shaping(tmp_path):
    def scaled(batch, factor):
        return {name: factor * term for name, term in tidy(batch).items()}

    code = {"loss": functools.partial(scaled, factor=2), "shaping": few_moves}
    train(tmp_path / "run", **code)
    for given, message in [
        ({"loss": code["loss"]}, "name it again to resume, as in --shaping .*few_moves"),
        ({"shaping": few_moves}, r"name it again .* --loss .*scaled\(factor=2\)"),
        (code | {"loss": None}, "name it again"),
        (code | {"loss": functools.partial(scaled, factor=3)}, r"factor=2\), not .*factor=3"),
        (code | {"critic": SeesAll}, "critic None, not"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            train(tmp_path / "run", resume=True, steps=768, **given)
    assert last(train(tmp_path / "run", resume=True, steps=512, **code)).progress["steps"] == 512
    typed, moved = train(tmp_path / "typed", loss=f"{IDEAS}:tidy"), shutil.copy(IDEAS, tmp_path)
    assert last(train(typed, resume=True, steps=512, loss=f"{moved}:tidy")).progress["steps"] == 512


class Column(SeesAll):
    def forward(self, observation, hidden):
        return super().forward(observation, hidden)[:, None]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"loss": lambda b: b.value.mean()}, "must return a dict of named terms"),
        ({"loss": lambda b: {"mine": b.value}}, r"term 'mine' must be .* not of shape \[\d+\]"),
        ({"loss": lambda b: {"mine": b.returns.mean()}}, "no term of the loss depends"),
        ({"loss": lambda b: tidy(b) | {"mine": b.value.sum() / 0}}, "in the loss term 'mine'"),
        ({"loss": lambda b: {"mine": b.mean(b.logits)}}, r"mean takes .* not \[\d+, 108\]"),
        ({"loss": "tidy"}, "write file.py:name"),
        ({"shaping": lambda views: 0}, r"<lambda> must give numbers of shape \[32\], not \[\]"),
        ({"shaping": lambda views: np.full(len(views), np.nan)}, "<lambda> gave NaN"),
        ({"critic": Column}, r"Column's value must have the shape \[3\]"),
        ({"critic": nn.Tanh}, r"Tanh\(setup\) failed"),
        ({"callback": print}, "must be a BaseCallback"),
    ],
)
def test_a_fault_is_named_and_leaves_no_folder(settings, message, tmp_path):
    with pytest.raises(InvalidInput, match=message):
        train(tmp_path / "run", **settings)
    assert not list(tmp_path.iterdir())


class Diary(BaseCallback):
    def __init__(self):
        super().__init__()
        self.entries = []

    def _on_training_start(self):
        self.entries.append(isinstance(self.model, MaskablePPO))

    def _on_step(self):
        self.entries.append((self.num_timesteps, len(self.locals["dones"])))
        self.logger.record("mine/calls", self.n_calls)
        return True

    def _on_rollout_end(self):
        self.entries.append("rollout")

    def _on_training_end(self):
        self.entries.append("end")


@pytest.mark.filterwarnings("ignore:Training and eval env")
def test_callbacks_are_called_as_by_maskable_ppo(tmp_path):
    ours, stock = Diary(), Diary()
    games = agents.RummyVecEnv("gin", 32, observation="cards", **SHORT)
    MaskablePPO("MlpPolicy", games, n_steps=8, n_epochs=1).learn(512, stock)
    judge = MaskableEvalCallback(games, eval_freq=16, best_model_save_path=tmp_path, verbose=0)
    callbacks = [ours, CheckpointCallback(8, tmp_path), judge]
    folder = train(tmp_path / "run", callback=callbacks, steps=512)
    assert ours.entries == stock.entries and len(ours.entries) == 20
    assert b"mine/calls" in next((folder / "tensorboard").iterdir()).read_bytes()
    saved = [tmp_path / name for name in ("rl_model_256_steps", "best_model")]
    assert agents.evaluate("gin", saved, hands=4, strict=True, **SHORT)[0].n == 4


def test_a_callback_can_end_the_run(tmp_path, rummy):
    words = ["train", "--out", tmp_path, f"--callback={IDEAS}:StopAtOnce"]
    assert rummy(*words, *flags(BRIEF | {"steps": "1e9"}, SHORT))[0] == 0
    assert [evaluation["steps"] for evaluation in evaluations(tmp_path)] == [256]


def test_maskable_ppos_own_loop_drives_the_learner():
    learner = learner_of(n_envs=32, batch_size=256).learn(1024)
    assert learner.steps == 1024 and len(learner.rollout) > 100
    assert learner.policy.optimizer.param_groups[0]["lr"] == 0

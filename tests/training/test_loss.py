"""Losses, critics, shaping and callbacks of a user's own."""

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
from rummy_env import GAMES, Event, InvalidInput
from rummy_env.core.game import game_from_states
from tests.support.hidden import hands_of
from tests.support.ideas import Plain, SeesAll, few_moves, tidy
from tests.support.runs import IDEAS, evaluations, flags, last, learner_of, same_weights

BRIEF = {"steps": 512, "evaluations": 1}


def minibatches(updates=1, **settings):
    seen = []
    learner = learner_of(loss=lambda b: seen.append(b) or agents.ppo_loss(b), **settings)
    callback = learner.begin()
    for _ in range(updates):
        seen.clear()
        learner.update(0.5, callback)
    return seen


def test_the_floor_under_kinds_pulls_as_hard_at_a_move_that_has_died_out():
    batch = minibatches(kind_floor=0.5)[-1]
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
    batch = minibatches(updates=3, kind_entropy=7, clip_range=0.05)[-1]
    now = {name: getattr(batch, name).detach().numpy() for name in ("logits", "value", "weight")}
    odds = np.exp(now["logits"].astype(float)) * batch.mask.numpy()
    chances, rows = odds / odds.sum(axis=1, keepdims=True), np.arange(len(odds))
    kinds = np.array([action.kind for action in batch.setup.actions])
    by_kind = np.array([chances[:, kinds == kind].sum(axis=1) for kind in set(kinds)])
    ratio = chances[rows, batch.action] / batch.old_log_prob.exp().numpy()
    advantage, ent_coef = batch.advantage.numpy(), (0.03 * 0.003) ** 0.5
    expected = {
        "policy": -np.minimum(ratio * advantage, ratio.clip(0.95, 1.05) * advantage),
        "value": 0.5 * (now["value"] - batch.returns.numpy()) ** 2,
        "entropy": -ent_coef * entropy(chances.T),
        "kind_entropy": -ent_coef * 7 / (1 + 4096 / 1e6) ** 0.5 * entropy(by_kind),
    }
    assert abs(ratio - 1).max() > 0.05 and entropy(by_kind).mean() > 0.1
    assert {name: term.item() for name, term in agents.ppo_loss(batch).items()} == pytest.approx(
        {name: (now["weight"] * terms).mean() for name, terms in expected.items()}, abs=1e-5
    )
    np.testing.assert_allclose(batch.log_policy.exp().detach(), chances, atol=1e-5)
    torch.testing.assert_close(batch.old_log_policy[rows, batch.action], batch.old_log_prob)
    assert batch.progress == 0.5 and batch.extras["trunk"].shape == (len(rows), 128)


@pytest.mark.parametrize("policy", ["cards", "mlp", agents.CardNetwork, Plain])
@pytest.mark.parametrize("episode", ["hand", "match"])
def test_the_copy_that_plays_agrees_with_the_network_that_learns(policy, episode):
    first, *_ = minibatches(policy=policy, episode=episode, observation="cards")
    torch.testing.assert_close(first.log_prob, first.old_log_prob, atol=1e-4, rtol=0)
    torch.testing.assert_close(first.value, first.old_value, atol=1e-4, rtol=0)


def test_the_default_keeps_a_beginner_trying_both_draws():
    def rarer_draw(**settings):
        learner = learner_of(**settings)
        callback = learner.begin()
        for _ in range(30):
            learner.update(0, callback)
        return min(learner.moves["draw stock"], learner.moves["draw discard"])

    assert rarer_draw() > 0.3 > rarer_draw(kind_entropy=0)


def test_the_default_loss_goes_through_the_same_door(tmp_path, tiny):
    ours = agents.train(out=tmp_path / "ours", **BRIEF, **tiny)
    named = agents.train(out=tmp_path / "named", loss=agents.ppo_loss, **BRIEF, **tiny)
    other = agents.train(out=tmp_path / "other", loss=tidy, **BRIEF, **tiny)
    assert same_weights(ours, named) and not same_weights(ours, other)
    assert list(evaluations(other)[0]["losses"])[-2:] == ["kind_entropy", "tidy"]
    assert b"loss/tidy" in next((other / "tensorboard").iterdir()).read_bytes()


@pytest.mark.parametrize("game", GAMES)
def test_the_hidden_cards_are_the_other_seats_hands(game):
    learner = learner_of(game=game, n_envs=8, n_steps=30, opponent="self")
    learner.update(0, learner.begin())
    states, names = learner.tables.each[0].states, Event.CARDS
    for row, hidden in enumerate(states.other_hands()):
        twin = game_from_states(states.take([row]))
        others = (hands_of(twin) * 2)[twin.to_move + 1 :][: len(hidden)]
        assert hidden.tolist() == [[hand.count(name) for name in names] for hand in others]


def test_a_loss_gets_the_hidden_cards_of_its_own_decisions():
    for batch in minibatches(updates=2, policy=Plain):
        own = batch.observation[:, batch.setup.layout["hand"]]
        assert (batch.hidden.sum((1, 2)) == 10).all() and not (own * batch.hidden[:, 0, :52]).any()


def test_a_separate_critic_gives_the_values_and_is_no_part_of_the_agent(tmp_path, tiny):
    first, *_ = minibatches(critic=SeesAll)
    torch.testing.assert_close(first.critic_value, first.old_value)
    assert not torch.allclose(first.value, first.old_value, atol=0.01)
    before = last(agents.train(out=tmp_path, critic=SeesAll, **BRIEF, **tiny))
    assert "critic" in evaluations(tmp_path)[0]["losses"]
    assert agents.evaluate("gin", [tmp_path, "random"], hands=4, strict=True)[0].n == 4
    after = last(agents.train(out=tmp_path, critic=SeesAll, resume=True, steps=513))
    change = (
        after.arrays["separate_critic.layer.weight"] - before.arrays["separate_critic.layer.weight"]
    )
    assert 0 < abs(change).max() < 1e-3


def test_shaping_lowers_each_return_by_its_potential_and_leaves_evaluation_alone(tmp_path, tiny):
    whole = {"train_share": 1, "gae_lambda": 1, "n_steps": 80, "n_envs": 4, "batch_size": 10**6}
    (plain,), (shaped,) = (
        minibatches(rules={"max_turns": 2}, shaping=potential, **whole)
        for potential in (None, few_moves)
    )
    difference, potential = shaped.returns - plain.returns, -plain.mask.sum(1) / 25
    # The others are of hands that had not ended, and lean on a value.
    assert torch.isclose(difference, -potential, atol=1e-5).float().mean() > 0.95
    still = {"learning_rate": 1e-9, **BRIEF, **tiny}
    runs = [
        agents.train(out=tmp_path / name, shaping=potential, **still)
        for name, potential in [("plain", None), ("shaped", few_moves)]
    ]
    assert evaluations(runs[0])[0]["against"] == evaluations(runs[1])[0]["against"]


def test_a_run_is_never_resumed_without_its_loss_or_shaping(tmp_path, tiny, rummy):
    def scaled(batch, factor):
        return {name: factor * term for name, term in tidy(batch).items()}

    code = {"loss": functools.partial(scaled, factor=2), "shaping": few_moves}
    agents.train(out=tmp_path / "run", **code, **BRIEF, **tiny)
    for given, message in [
        ({"loss": code["loss"]}, "name it again to resume, as in --shaping .*few_moves"),
        ({"shaping": few_moves}, r"name it again .* --loss .*scaled\(factor=2\)"),
        (code | {"loss": None}, "name it again"),
        (code | {"loss": functools.partial(scaled, factor=3)}, r"factor=2\), not .*factor=3"),
        (code | {"critic": SeesAll}, "critic None, not"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            agents.train(out=tmp_path / "run", resume=True, steps=768, **given)
    assert (
        last(agents.train(out=tmp_path / "run", resume=True, steps=768, **code)).progress["steps"]
        == 768
    )
    words = ["train", "--out", tmp_path / "typed", *flags(tiny), "--evaluations=1"]
    assert rummy(*words, "--steps=256", f"--loss={IDEAS}:tidy")[0] == 0
    moved = shutil.copy(IDEAS, tmp_path)
    assert rummy(*words, "--steps=512", "--resume", f"--loss={moved}:tidy")[0] == 0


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
def test_a_fault_is_named_and_leaves_no_folder(settings, message, tmp_path, tiny):
    with pytest.raises(InvalidInput, match=message):
        agents.train(out=tmp_path / "run", **BRIEF, **settings, **tiny)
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
def test_callbacks_are_called_as_by_maskable_ppo(tmp_path, tiny):
    ours, stock = Diary(), Diary()
    games = agents.RummyVecEnv("gin", 32, observation="cards")
    MaskablePPO("MlpPolicy", games, n_steps=8, n_epochs=1).learn(512, stock)
    judge = MaskableEvalCallback(games, eval_freq=16, best_model_save_path=tmp_path, verbose=0)
    callbacks = [ours, CheckpointCallback(8, tmp_path), judge]
    folder = agents.train(out=tmp_path / "run", callback=callbacks, **BRIEF, **tiny)
    assert ours.entries == stock.entries and len(ours.entries) == 20
    assert b"mine/calls" in next((folder / "tensorboard").iterdir()).read_bytes()
    saved = [tmp_path / name for name in ("rl_model_256_steps", "best_model")]
    assert agents.evaluate("gin", saved, hands=4, strict=True)[0].n == 4


def test_a_callback_can_end_the_run(tmp_path, tiny, rummy):
    words = ["train", "--out", tmp_path, "--steps=1e9", f"--callback={IDEAS}:StopAtOnce"]
    assert rummy(*words, *flags(tiny))[0] == 0
    assert [evaluation["steps"] for evaluation in evaluations(tmp_path)] == [256]


def test_maskable_ppos_own_loop_drives_the_learner():
    learner = learner_of(n_envs=32).learn(1024)
    assert learner.steps == 1024 and len(learner.lesson) > 100
    assert learner.policy.optimizer.param_groups[0]["lr"] == 0

"""A user's own torch network trains, and goes everywhere that an agent goes."""

import functools
import io
import pickle
import shutil

import numpy as np
import pytest
import torch
from torch import nn

import agents
from rummy_env import Game, InvalidInput, Setup, save_records
from tests.support.ideas import Net, Plain
from tests.support.pages import data_in
from tests.support.runs import (
    BRIEF,
    IDEAS,
    SHORT,
    evaluations,
    flags,
    last,
    same_weights,
    train,
    views_after,
)

NET = f"{IDEAS}:Net"


@pytest.fixture(scope="module")
def own_run(tmp_path_factory):
    settings = {"policy": Net, "policy_kwargs": {"width": 6}, "opponent": "self"}
    settings["mix"] = {"self": 2, "snapshots": 1, "greedy": 1}
    return train(tmp_path_factory.mktemp("own"), steps=768, **settings)


def test_the_agent_is_the_class_with_the_weights_in_the_file(own_run):
    saved, views = last(own_run), views_after(25, history=4, **SHORT)
    network = Net(saved.setup, width=6).eval()
    network.load_state_dict({name: torch.tensor(array) for name, array in saved.weights.items()})
    observation = np.hstack([views.encode("planes"), network.features(views)]).astype("f")
    mask = torch.tensor(views.action_mask).bool()
    logits, value, _ = network(torch.tensor(observation), mask, torch.tensor(views.history).long())
    for name, policy in [(own_run / "last", Net), (f"{NET}@{own_run}/last", None)]:
        agent = agents.load(name, "gin", policy=policy)
        for twin in (agent, pickle.loads(pickle.dumps(agent))):
            opinion = twin.opinion(views)
            expected = logits.masked_fill(~mask, -torch.inf).softmax(1).detach()
            np.testing.assert_allclose(opinion.probabilities, expected, atol=1e-6)
            np.testing.assert_allclose(opinion.values, 25 * value.detach(), atol=1e-4)
    assert (opinion.value_unit, saved.history) == ("points", 4)
    assert agents.load(f"{NET}@{own_run}:temperature=2", "gin").temperature == 2


def test_a_checkpoint_runs_no_code_and_says_what_to_pass(own_run, run, tmp_path):
    folder, trap = shutil.copytree(own_run, tmp_path / "copy"), tmp_path / "trap.py"
    trap.write_text("raise SystemExit('it ran')")
    for file in (folder / "best.json", folder / "last.json", folder / "config.toml"):
        file.write_text(file.read_text().replace("tests.support.ideas", trap.as_posix()))
    with pytest.raises(InvalidInput, match=r"as in .*trap.py:Net@.*copy, or .* policy=Net$"):
        agents.load(folder, "gin")
    with pytest.raises(InvalidInput, match=r"name it again to resume, as in --policy .*trap.py"):
        agents.train(out=folder, resume=True, steps=2000)
    with pytest.raises(InvalidInput, match="do not fit Plain: only they have"):
        agents.load(own_run, "gin", policy=lambda setup, width: Plain(setup))
    with pytest.raises(InvalidInput, match="one of our own networks"):
        agents.load(run, "gin", policy=Net)


def test_it_resumes_with_its_snapshots_and_its_optimiser(own_run, tmp_path):
    folder = shutil.copytree(own_run, tmp_path / "copy")
    with pytest.raises(InvalidInput, match=r"has policy .*Net, not .*Plain"):
        agents.train(out=folder, resume=True, steps=1024, policy=Plain)
    before, after = (
        last(own_run),
        last(agents.train(out=folder, resume=True, steps=1024, policy=NET)),
    )
    snapshot, step = "snapshot.1.heads.weight", "optimizer.heads.weight.step"
    assert np.array_equal(after.arrays[snapshot], before.arrays[snapshot])
    assert 0 < after.arrays[step] - before.arrays[step] <= 2
    assert 0 < abs(after.arrays["heads.weight"] - before.arrays["heads.weight"]).max() < 0.02


def test_a_seed_gives_the_same_network_on_any_threads(own_run, tmp_path):
    assert same_weights(
        own_run, agents.train(config=own_run / "config.toml", out=tmp_path, threads=2)
    )


def test_it_can_be_the_start_and_the_opponent(own_run, tmp_path):
    settings = {"learning_rate": 1e-5}
    with pytest.raises(InvalidInput, match="name it as the policy too"):
        train(tmp_path, init=str(own_run), **settings)
    start, rival = f"{own_run}/last", f"{NET}@{own_run}"
    folder = train(tmp_path, init=start, policy=Net, opponent=rival, **settings)
    weights = [last(each).arrays["heads.weight"] for each in (folder, own_run)]
    np.testing.assert_allclose(*weights, atol=1e-3)
    assert rival in evaluations(folder)[0]["against"]


@pytest.mark.parametrize(("kind", "version"), [("cards", 1), ("any_table", 2)])
def test_a_network_built_on_ours_starts_from_the_pretrained_weights(kind, version, tmp_path):
    class WithHead(agents.CardNetwork):
        observation = kind

        def __init__(self, setup):
            super().__init__(setup)
            self.head = nn.Linear(128, 3)

    name = f"ppo:version={version}"
    settings = {"learning_rate": 1e-9, "episode": "match", "other_rules": True}
    folder = train(tmp_path, policy=WithHead, init=name, **settings)
    mine, views = (
        agents.load(folder, "gin", policy=WithHead, other_rules=True),
        views_after(25, episode="match", **SHORT),
    )
    shipped = agents.load(name, "gin", other_rules=True)
    opinions = [agent.opinion(views).probabilities for agent in (mine, shipped)]
    np.testing.assert_allclose(*opinions, atol=1e-3)


def test_our_network_reads_a_subclasss_features_beside_its_own_numbers():
    views, setup = views_after(25, history=4, **SHORT), Setup("gin", observation="cards")
    plain, wider = agents.CardNetwork(setup), agents.CardNetwork(setup, more_numbers=2)
    for name, weight in plain.state_dict().items():
        wider.state_dict()[name][..., : weight.shape[-1]] = weight
    observation, mask = torch.tensor(views.encode("cards")), torch.tensor(views.action_mask).bool()
    quiet, loud = (nn.functional.pad(observation, (0, 2), value=value) for value in (0, 1))
    torch.testing.assert_close(wider(quiet, mask), plain(observation, mask))
    assert not torch.allclose(wider(loud, mask)[1], plain(observation, mask)[1], atol=0.01)


def test_one_that_was_setup_hands_is_not_shown_a_score(own_run):
    hands = ["4h 5h 9c 9d Js Qs 2c 7d Kh As", "Ad 3d 5d 8d Jd Kd 2s 4s 6s 8s"]
    agent, position = agents.load(own_run, "gin", policy=Net), {"hands": hands, "discard": "Tc"}
    games = [
        Game.from_position("gin", episode="match", totals=totals, **position, **SHORT)
        for totals in ([0, 0], [90, 15])
    ]
    level, ahead = (agent.opinion([game.view()]).values for game in games)
    assert level == ahead and (games[0].view().observation != games[1].view().observation).any()


def test_the_commands_take_it(own_run, rummy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\nquit\n"))
    rules, mine = flags({}, SHORT), f"{NET}@{own_run}"
    game = Game("gin", seed=0, **SHORT)
    while not game.is_over:
        game.step(game.legal_actions()[0])
    save_records("game.jsonl", [game])
    small = flags(BRIEF, SHORT)
    for words, expected in [
        (["evaluate", mine, "greedy", "--matches=4", "--strict", *rules], "Net@"),
        (["evaluate", mine, "greedy", "--hands=4", "--table", *rules], "Net@"),
        (["play", "--terminal", f"--opponent={mine}", f"--hint={mine}", *rules], "Hint from"),
        (["replay", "game.jsonl", f"--agent={mine}", "--out=page.html"], "page.html"),
        (["train", f"--policy={NET}", "--policy-kwargs=width=3", "--out=new", *small], "Net@new"),
    ]:
        status, out, errors = rummy(*words)
        assert status == 0 and expected in out + errors, errors
    assert "probability" in str(data_in(tmp_path / "page.html"))
    assert last(tmp_path / "new").arrays["kinds.weight"].shape == (16, 3)


def test_a_sweep_varies_its_arguments(rummy, tmp_path):
    words = ["sweep", "--out", tmp_path, "--seeds=1", f"--policy={NET}", *flags(BRIEF, SHORT)]
    words += ["--vary=policy_kwargs.width=2,3", "--workers=1"]
    status, out, _ = rummy(*words)
    assert status == 0 and out.count("Net@") == 2
    for width in (2, 3):
        folder = tmp_path / f"policy_kwargs.width={width}" / "seed-1"
        assert last(folder).arrays["kinds.weight"].shape == (16, width)
    assert "Training" not in rummy(*words, "--resume")[2]
    status, out, _ = rummy("plot", tmp_path, "--out", tmp_path / "curves.svg")
    assert status == 0 and "policy_kwargs.width=3" in out


@pytest.mark.parametrize("optimizer", ["AdamW", functools.partial(torch.optim.SGD, momentum=0.9)])
def test_the_optimiser_is_the_one_chosen_and_is_resumed(optimizer, tmp_path):
    settings = {"optimizer": optimizer, "policy": Plain}
    before = last(train(tmp_path, steps=256, **settings)).arrays
    after = last(train(tmp_path, steps=512, resume=True, **settings)).arrays
    kept = {name.rpartition(".")[2] for name in after if name.startswith("optimizer.")}
    if optimizer == "AdamW":
        assert kept == {"step", "exp_avg", "exp_avg_sq"}
        assert after["optimizer.layer.bias.step"] == 2 * before["optimizer.layer.bias.step"]
    else:
        assert kept == {"momentum_buffer"}


def spoilt(change):
    class Spoilt(Plain):
        def forward(self, observation, mask):
            return change(*super().forward(observation, mask))

    return Spoilt


class ShortFeatures(Plain):
    def features(self, views):
        return np.zeros(len(views))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"policy": spoilt(lambda a, b: a)}, r"must return \(logits, value\)"),
        ({"policy": spoilt(lambda a, b: (a[:, 1:], b))}, r"logits must have the shape \[3, 108\]"),
        ({"policy": spoilt(lambda a, b: (a, b[:, None]))}, r"value must .* \[3\], not \[3, 1\]"),
        ({"policy": spoilt(lambda a, b: (a / 0, b))}, "NaN or an infinity in Spoilt's logits"),
        ({"policy": spoilt(lambda a, b: (a, b * torch.nan))}, "in Spoilt's value"),
        ({"policy": spoilt(lambda a, b: (a @ a, b))}, r"forward, .* \(test_own_networks.py, line"),
        (
            {"policy": spoilt(lambda a, b: (a, b + (b - b).sqrt()))},
            "in the gradient of network.layer.weight",
        ),
        ({"policy": ShortFeatures}, r"ShortFeatures.features must give numbers of shape \[3, k\]"),
        ({"policy": nn.Linear(1, 1)}, "policy must be a class of torch modules"),
        ({"policy": Plain, "policy_kwargs": {"depth": 2}}, r"Plain\(setup, depth=2\) failed"),
        (
            {"policy": Plain, "policy_kwargs": {"act": nn.ReLU}},
            "policy_kwargs.act must be a number",
        ),
        ({"policy": Plain, "card_width": 8}, "card_width is for our networks"),
        ({"policy_kwargs": {"width": 2}}, "for a network of your own"),
        ({"optimizer": "adamx"}, "choose from soap, .*adamw"),
    ],
)
def test_a_fault_is_named_and_leaves_no_folder(settings, message, tmp_path):
    with pytest.raises(InvalidInput, match=message):
        train(tmp_path / "run", **settings)
    assert not list(tmp_path.iterdir())

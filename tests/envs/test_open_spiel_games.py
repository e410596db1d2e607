"""Our games as OpenSpiel's, and its players in our arena."""

import dataclasses
import itertools
import pickle
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import evaluate_bots, generate_playthrough, ismcts, mcts

import agents
import rummy_env
from agents.players.adapters import openspiel as spiel_players
from rummy_env import Game, IllegalMove, InvalidInput, Setup

GAMES = [
    ("gin", {"preset": "mini"}),
    ("gin", {"preset": "oklahoma", "max_turns": 30}),
    ("gin", {"preset": "open_spiel", "max_turns": 40, "ranks": 7, "hand_size": 7}),
    ("rummy", {"players": 6, "max_turns": 50, "sorted_deals": True}),
    ("rummy", {"preset": "online", "players": 4, "recycle": "flip", "max_turns": 50}),
]
each_game = pytest.mark.parametrize(("name", "parameters"), GAMES)
TINY = {"preset": "mini", "ranks": 3, "suits": 2, "hand_size": 1, "knock_limit": 1, "max_turns": 3}


def load(name, parameters):
    rummy_env.register_open_spiel()
    return pyspiel.load_game(f"rummy_env_{name}", parameters)


def random_states(game, rng):
    state = game.new_initial_state()
    while not state.is_terminal():
        yield state
        state = state.child(rng.choice(state.legal_actions()))
    yield state


@each_game
def test_open_spiels_own_checks_pass(name, parameters):
    pyspiel.random_sim_test(load(name, parameters), num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize("text", ["rummy_env_gin(preset=mini)", "rummy_env_rummy(max_turns=1)"])
def test_open_spiel_writes_a_playthrough(text):
    rummy_env.register_open_spiel()
    assert "IsTerminal() = True" in generate_playthrough.playthrough(text, None, seed=0)


@each_game
def test_it_is_the_game_that_the_same_deck_gives(name, parameters):
    theirs, rng, draws = load(name, parameters), random.Random(0), 0
    for seed in range(5):
        state = next(s for s in random_states(theirs, rng) if not s.is_chance_node())
        deck = [word for word in str(state).split(", ") if "deals" not in word]
        options = theirs.setup.options | {"first_dealer": state.view().dealer}
        ours = Game(name, decks=[deck], seed=seed, **options)
        while not ours.is_over:
            assert (state.current_player(), state.legal_actions()) == (
                ours.to_move,
                ours.legal_actions(),
            )
            assert state.observation_tensor() == ours.view().observation.tolist()
            seat, action = ours.to_move, rng.choice(ours.legal_actions())
            held, rewards = ours.hand(seat), ours.step(action)
            state.apply_action(action)
            if state.is_chance_node():
                (card,), draws = {*ours.hand(seat)} - {*held}, draws + 1
                assert len(state.chance_outcomes()) == ours.view().stock_size + 1
                state.apply_action(ours.setup.cards.index(card))
            for seat in range(ours.setup.players):
                assert state.information_state_string(seat) == ours.information_state(seat)
        assert state.is_terminal() and state.returns() == rewards
    assert draws


@each_game
def test_a_resampled_state_differs_only_in_what_the_seat_cannot_know(name, parameters):
    game, rng, others = load(name, parameters), random.Random(1), 0
    states = [s for _ in range(3) for s in random_states(game, rng) if s.current_player() >= 0]
    for state in rng.sample(states, min(len(states), 25)):
        seat = rng.randrange(game.num_players())
        twin = state.resample_from_infostate(seat, rng.random)
        assert twin.information_state_string(seat) == state.information_state_string(seat)
        assert twin.information_state_tensor(seat) == state.information_state_tensor(seat)
        assert twin.observation_string(seat) == state.observation_string(seat)
        others += twin.history() != state.history()
    assert others > 3


def every_state(game):
    waiting = [(game.new_initial_state(), 1.0)]
    while waiting:
        state, chance = waiting.pop()
        yield state, chance
        odds = dict(state.chance_outcomes()) if state.is_chance_node() else {}
        waiting += [(state.child(a), chance * odds.get(a, 1)) for a in state.legal_actions()]


def test_tensors_tell_apart_exactly_what_strings_do():
    game = load("gin", TINY | {"observation": "planes", "suits": 1, "ranks": 5})
    states = [state for state, _ in every_state(game) if state.current_player() >= 0]
    pairs = {
        (s.information_state_string(), np.array(s.information_state_tensor()).tobytes())
        for s in states
    }
    assert len(pairs) == len(dict(pairs)) == len({tensor for _, tensor in pairs}) < len(states)


@pytest.mark.exhaustive
def test_resampling_gives_each_history_its_due():
    game, rng, text = load("gin", TINY), random.Random(0), None
    alike = []
    for state, _ in every_state(game):
        if state.current_player() == 1 and str(state).count("draw stock") == 2:
            text = text or state.information_state_string()
            alike += [state] * (state.information_state_string() == text)
    drawn = Counter(
        str(alike[0].resample_from_infostate(1, rng.random)) for _ in range(100 * len(alike))
    )
    assert drawn.keys() == set(map(str, alike)) and len(alike) > 2
    assert 60 < min(drawn.values()) <= max(drawn.values()) < 140


def test_sorted_deals_leave_every_deal_as_likely():
    game = load("gin", TINY | {"hand_size": 2, "max_turns": 1, "sorted_deals": True})
    chances = [chance for state, chance in every_state(game) if len(state.history()) == 5]
    assert chances == pytest.approx([1 / (15 * 6 * 2)] * 180)


@pytest.mark.parametrize("name", ["gin", "rummy"])
def test_every_preset_has_its_rules_and_survives_as_text(name):
    for preset in Setup(name).presets:
        game = load(name, {"preset": preset})
        assert game.setup == Setup(name, preset=preset) == pyspiel.load_game(str(game)).setup
        assert pickle.loads(pickle.dumps(game)).setup == game.setup


def test_a_rule_can_be_given_the_default_presets_value_or_none():
    given = {"preset": "mini", "gin_bonus": 25, "next_dealer": "winner", "max_turns": -1}
    assert load("gin", given).setup == Setup("gin", **given | {"max_turns": None})
    with pytest.raises(InvalidInput, match="too small"):
        load("gin", {"ranks": 3})


@pytest.mark.parametrize("name", ["gin", "rummy"])
def test_a_rule_that_is_given_holds_under_every_preset(name):
    def outcome(make, options):
        try:
            return make(name, options)
        except InvalidInput as error:
            return str(error)

    usual = dataclasses.asdict(Setup(name).rules)
    for preset, (rule, value) in itertools.product(Setup(name).presets, usual.items()):
        if isinstance(value, int):
            given = {"preset": preset, rule: value}
            loaded = outcome(lambda *terms: load(*terms).setup, given)
            assert loaded == outcome(lambda name, options: Setup(name, **options), given)


def test_a_switch_with_its_usual_value_holds_as_text_too_and_defaults_are_not_passed_back():
    game = load("gin", {"preset": "mini", "first_upcard_offer": True})
    assert game.setup.rules.first_upcard_offer and game.setup.preset == "mini"
    for text in (str(game), "rummy_env_gin(preset=mini,first_upcard_offer=True)"):
        assert pyspiel.load_game(text).setup == game.setup
    with pytest.raises(InvalidInput, match="only the parameters that you mean to set"):
        load("gin", game.get_type().parameter_specification | {"preset": "mini"})


def test_an_impossible_action_changes_nothing():
    state = load("gin", {"preset": "mini"}).new_initial_state()
    with pytest.raises(IllegalMove, match="chance cannot play 12"):
        state.apply_action(12)
    while state.is_chance_node():
        state.apply_action(state.legal_actions()[0])
    before = str(state)
    with pytest.raises(IllegalMove, match="draw stock or draw discard first"):
        state.apply_action(2)
    assert str(state) == before


@pytest.mark.exhaustive
def test_a_program_that_registers_the_games_ends_cleanly():
    code = "import pyspiel, rummy_env as r; r.register_open_spiel(); r.register_open_spiel(); "
    code += "game = pyspiel.load_game('rummy_env_gin')"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


class Spy(pyspiel.Bot):
    def __init__(self):
        pyspiel.Bot.__init__(self)
        self.states, self.told = [], []

    def restart(self):
        self.told = []

    def inform_action(self, state, player, action):
        self.told.append(action)

    def step(self, state):
        assert self.told == state.history()
        self.states.append(state)
        self.told.append(state.legal_actions()[0])
        return self.told[-1]


class Counting(pyspiel.Bot):
    """Plays at random, and counts moves as a bot that is written for `evaluate_bots` would."""

    def __init__(self):
        pyspiel.Bot.__init__(self)
        self.rng, self.steps = random.Random(0), 0

    def restart_at(self, state):
        self.own = self.opposing = 0

    def inform_action(self, state, player, action):
        self.opposing += player != pyspiel.PlayerId.CHANCE

    def step(self, state):
        movers = [each.player for each in state.full_history() if each.player >= 0]
        own = movers.count(state.current_player())
        assert (self.own, self.opposing) == (own, len(movers) - own)
        self.own, self.steps = self.own + 1, self.steps + 1
        return self.rng.choice(state.legal_actions())


class Forcible(Counting):
    def provides_force_action(self):
        return True

    def force_action(self, state, action):
        self.own += 1


class Mirroring(pyspiel.Bot):
    """Plays at random in a state of its own, which it keeps up to date."""

    def __init__(self):
        pyspiel.Bot.__init__(self)
        self.rng = random.Random(0)

    def restart_at(self, state):
        self.state = state.clone()

    def inform_action(self, state, player, action):
        assert self.state.history() == state.history()
        self.state.apply_action(action)

    def step(self, state):
        action = self.rng.choice(self.state.legal_actions())
        self.inform_action(state, state.current_player(), action)
        return action


@pytest.mark.parametrize("kind", [Counting, Forcible, Mirroring, "c++"])
def test_a_bot_that_works_in_evaluate_bots_works_in_the_arena(kind):
    game = load("gin", {"max_turns": 6})
    bots = [
        pyspiel.make_stateful_random_bot(game, seat, 0) if kind == "c++" else kind()
        for seat in (0, 1)
    ]
    evaluate_bots.evaluate_bots(game.new_initial_state(), bots, np.random.RandomState(0))
    players = [agents.load(bots, "gin"), "greedy"]
    result, _ = agents.evaluate("gin", players, hands=6, seed=0, max_turns=6, strict=True)
    assert result.n == 6 and not result.forfeits


def test_a_bot_that_can_be_forced_is_asked_once_for_each_move():
    bot, game = Forcible(), Game("rummy", seed=0, players=3, max_turns=5)
    agent = agents.load(bot, "rummy", seed=0)
    while not game.is_over:
        game.step(agent.choose(game.view()))
    assert bot.steps == len(game.moves) >= 10


class Recorder(policy.Policy):
    """Takes the first legal action, and notes what it knew."""

    def __init__(self, game):
        super().__init__(game, list(range(game.num_players())))
        self.known = []

    def action_probabilities(self, state, player_id=None):
        self.known.append(state.information_state_string())
        return {state.legal_actions()[0]: 1.0}


@pytest.mark.parametrize("recycle", ["shuffle", "flip"])
def test_a_state_is_resampled_after_the_stock_has_been_rebuilt_twice(recycle):
    game = load("rummy", {"players": 4, "stock_passes": 3, "recycle": recycle})
    state, rng, draws = game.new_initial_state(), random.Random(0), 0
    stock = 52 - 4 * game.setup.rules.hand_size - 1
    while not state.is_terminal():
        actions = state.legal_actions()
        if not state.is_chance_node():
            names = {state.action_to_string(action): action for action in actions}
            actions = [names[name] for name in names if name.startswith(("discard", "draw stock"))]
            draws += "draw stock" in names
            if draws > 2 * stock and draws % 4 == 0:
                seat = rng.randrange(4)
                twin = state.resample_from_infostate(seat, rng.random)
                assert twin.information_state_string(seat) == state.information_state_string(seat)
        state.apply_action(rng.choice(actions))
    assert draws > 2.5 * stock


@pytest.mark.exhaustive
def test_a_policy_plays_on_after_the_stock_has_been_rebuilt_twice():
    rules = {"players": 6, "stock_passes": 3}
    recorder = Recorder(load("rummy", rules))
    players = [("one", recorder), ("other", lambda view: view.legal_actions()[0])]
    result, _ = agents.evaluate("rummy", players, hands=1, seed=0, strict=True, workers=1, **rules)
    stock = 52 - 6 * recorder.game.setup.rules.hand_size - 1
    assert not result.forfeits
    assert max(text.count("draw stock") for text in recorder.known) > 2.5 * stock


def test_a_hand_may_be_longer_than_the_history_that_is_kept(monkeypatch):
    def known(history):
        monkeypatch.setattr(spiel_players._SpielAgent, "history", history)
        recorder, game = Recorder(load("gin", {"max_turns": 12})), Game("gin", seed=0, max_turns=12)
        agents.evaluate("gin", [recorder, "patient"], hands=2, seed=0, max_turns=12, strict=True)
        for _ in range(20):
            game.step(game.legal_actions()[0])
        agents.load(recorder, "gin").choose(game.view())
        return recorder.known

    assert known(12) == (whole := known(1100)) and max(text.count("\n") for text in whole) > 20


def test_the_c_plus_plus_searches_do_not_crash_the_process():
    code = """
import pyspiel, rummy_env
rummy_env.register_open_spiel()
for game in map(pyspiel.load_game, ["tic_tac_toe", "rummy_env_gin(preset=mini)"]):
    state, evaluator = game.new_initial_state(), pyspiel.RandomRolloutEvaluator(1, 0)
    while state.is_chance_node():
        state.apply_action(state.legal_actions()[0])
    bot = pyspiel.MCTSBot(game, evaluator, 10, 3, 10, False, 0, False)
    print(bot.step(state) in state.legal_actions())
pyspiel.ISMCTSBot(0, evaluator, 10, 3).step(state)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "True\nTrue\n")
    assert "ResampleFromInfostate() not implemented" in done.stderr


@pytest.mark.parametrize(
    ("name", "rules"), [("gin", {"max_turns": 6}), ("rummy", {"players": 3, "max_turns": 6})]
)
def test_a_bot_sees_its_own_hand_of_a_match_and_no_hidden_card(name, rules):
    spy = Spy()
    game = Game(name, seed=0, episode="match", max_hands=3, **rules)
    agent = agents.load(spy, name, seed=0)
    while not game.is_over:
        seat, action = game.to_move, agent.choose(game.view())
        state, rival = spy.states[-1], (game.to_move + 1) % game.setup.players
        hand_so_far = state.information_state_string().partition("\n")[2]
        assert game.information_state(seat).endswith(hand_so_far)
        assert state.view(rival).hand != game.hand(rival)
        game.step(action)


def test_its_policies_and_bots_enter_a_tournament():
    game = load("gin", {"preset": "mini", "max_hands": 3})
    entrants = [
        ("policy", policy.UniformRandomPolicy(game)),
        ("by seat", agents.load([pyspiel.make_uniform_random_bot(s, 0) for s in (0, 1)], "gin")),
        ("python", ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(), 10, 3)),
        (
            "c++",
            pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 10, 3, 10, False, 0, False),
        ),
    ]
    done = agents.tournament("gin", entrants, preset="mini", matches=2, max_hands=3, strict=True)
    assert len(done.standings) == 4 and not any(each.forfeits for each in done.standings)


def test_its_players_refuse_what_they_cannot_play():
    uniform = agents.load(policy.UniformRandomPolicy(load("gin", {"preset": "mini"})), "gin")
    with pytest.raises(InvalidInput, match="this policy is for"):
        uniform.choose(Game("gin").view())
    position = Game.from_position("rummy", hands=["7h 8h", "2c"])
    with pytest.raises(InvalidInput, match="from its deal on"):
        agents.load(Spy(), "rummy").choose(position.view())
    final, evaluator = (
        pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT,
        pyspiel.RandomRolloutEvaluator(1, 0),
    )
    with pytest.raises(InvalidInput, match="cannot resample"):
        agents.load(pyspiel.ISMCTSBot(0, evaluator, 10, 3, -1, final, False, False), "gin")

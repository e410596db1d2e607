"""This agent plays a checkpoint, and checks the rules against those of its training."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NoReturn, Self

import numpy as np

from agents.players.network.architecture import Architecture, Blueprint
from agents.players.network.checkpoint import Checkpoint, fits_table_size
from agents.players.network.forward import CompiledNetwork
from agents.players.network.metadata import TrainingTable, rule_changes
from agents.players.network.opinions import NetworkAgent, ValueUnit, points_earned
from agents.players.network.preprocessing import ObservationPreprocessor, with_inputs_of
from agents.players.network.win_probability import (
    WIN_SCALE,
    WinProbability,
    standings_of,
    win_shares,
)
from rummy_env import CannotPlay, InvalidInput, Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import POOLED, Status, at_table, departures, records_of, spec_of

Forward = Callable[[Views], tuple[Array, Array]]
"""It returns logits, which are -inf for illegal actions, and values."""

_UNKNOWN_UNIT = ValueUnit(
    "", "The value is the network's raw output. Its checkpoint gives no unit."
)


class OtherRules(CannotPlay):
    """A network was asked to play under rules that it is not known to handle."""


def check_game(name: str, trained: Setup, game: str) -> None:
    if game != trained.game:
        flags = f"--game {trained.game} --preset {trained.preset} --players {trained.players}"
        flags += "".join(f" --rule {rule}={value}" for rule, value in departures(trained).items())
        raise InvalidInput(f"{name} plays {trained.game}, not {game}; it was trained with {flags}")


def rule_differences(name: str, trained: Setup, setup: Setup) -> str:
    """Describe how the rules differ, if they do. Raise if the network cannot play them at all."""
    check_game(name, trained, setup.game)
    if not fits_table_size(trained, setup.players):
        raise InvalidInput(f"{name} plays with {trained.players} players, not {setup.players}")
    if spec_of(setup) is not spec_of(trained):
        raise InvalidInput(f"{name} plays {trained.preset} {trained.game}, not {setup.preset}")
    differences = ", ".join(
        f"{rule}={value} (not {getattr(setup.rules, rule)})"
        for rule, value in dataclasses.asdict(trained.rules).items()
        if value != getattr(setup.rules, rule)
    )
    return differences and f"{name} was trained on preset {trained.preset} with {differences}"


def refuse_rules(reason: str) -> NoReturn:
    flag = "--other-rules (other_rules=True)"
    raise OtherRules(f"{reason}; choose those rules, or allow others with {flag}")


class PPOAgent(NetworkAgent):
    """The agent refuses rules that it was not trained on, unless `other_rules` is true."""

    def __init__(
        self,
        name: str,
        checkpoint: Checkpoint,
        other_rules: bool = False,
        temperature: float = 0.0,
    ) -> None:
        super().__init__(temperature)
        self.name = name
        self.checkpoint, self._other_rules = checkpoint, other_rules
        self._networks: dict[Setup, Forward] = {}
        self._units: dict[Setup, ValueUnit] = {}

    def check_game(self, game: str) -> None:
        check_game(self.name, self.checkpoint.setup, game)

    def check(self, setup: Setup) -> None:
        reason = rule_differences(self.name, self._trained_setup(setup.players), setup)
        if reason and not self._other_rules:
            self._check_other_rules(setup, reason)

    def _check_other_rules(self, setup: Setup, reason: str) -> None:
        if not self._has_trained_under(setup):
            refuse_rules(reason)

    def _has_trained_under(self, setup: Setup) -> bool:
        if setup.rules == self._trained_setup(setup.players).rules:
            return True
        tables = [table for table in self.checkpoint.tables if table.players == setup.players]
        return any(table.rules == rule_changes(self.checkpoint.setup, setup) for table in tables)

    def _trained_setup(self, players: int) -> Setup:
        """Return the table of this size if the network trained at one, and else its main table."""
        is_known = any(t.players == players and not t.rules for t in self.checkpoint.tables)
        return at_table(self.checkpoint.setup, players) if is_known else self.checkpoint.setup

    def network_for(self, setup: Setup) -> Forward:
        """Return the network, or raise `InvalidInput` if the checkpoint is not for these rules."""
        if setup not in self._networks:
            self.check(setup)
            self._networks[setup] = self._build_network(setup)
        return self._networks[setup]

    def _build_network(self, setup: Setup) -> Forward:
        saved, setup = self.checkpoint, with_inputs_of(self.checkpoint.setup, setup)
        assert isinstance(saved.architecture, Architecture)
        network = CompiledNetwork(Blueprint(setup, saved.architecture))
        network.load_weights(saved.arrays)
        preprocessor = self._build_preprocessor(setup)
        return lambda views: network(preprocessor(views))

    def _build_preprocessor(self, setup: Setup, network: Any = None) -> ObservationPreprocessor:
        # Only the pooled observations tell a single hand from the first hand of a match.
        episodes = {setup.episode, *(table.episode for table in self.checkpoint.tables)}
        only_matches = setup.observation in POOLED and episodes == {"match"}
        return ObservationPreprocessor(setup, network, only_matches)

    def _logits_and_values(self, views: Views) -> tuple[Array, Array]:
        return self.network_for(views.setup)(views)

    def _unit_for(self, setup: Setup) -> ValueUnit:
        if setup not in self._units:
            unit = _value_unit(self.checkpoint, setup)
            if not self._has_trained_under(setup):
                meaning = f"{unit.meaning} It was trained under other rules."
                unit = unit._replace(meaning=meaning, is_for_other_rules=True)
            self._units[setup] = unit
        return self._units[setup]

    def __getstate__(self) -> dict[str, Any]:
        """Leave the caches out of a pickle. A shallow copy shares them."""
        return vars(self) | {"_networks": {}, "_units": {}}

    def __copy__(self) -> Self:
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))
        return clone


def _nearest_table(checkpoint: Checkpoint, setup: Setup) -> TrainingTable | None:
    """Return the table with this kind of episode whose rules, and then size, are most alike."""
    tables = [table for table in checkpoint.tables if table.episode == setup.episode]
    changes = rule_changes(checkpoint.setup, setup) if any(t.rules for t in tables) else {}
    return min(
        tables,
        key=lambda t: (len(changes.items() ^ t.rules.items()), t.players != setup.players),
        default=None,
    )


def _value_unit(checkpoint: Checkpoint, setup: Setup) -> ValueUnit:
    if (returns := checkpoint.returns) is None:
        return _UNKNOWN_UNIT
    if table := _nearest_table(checkpoint, setup):
        returns = dataclasses.replace(returns, episode=table.episode, reward=table.reward)
    terms = "against its opponents in training"
    if returns.gamma < 1:
        terms += f", discounted by {returns.gamma:g} a decision"
    if returns.shaping is not None:
        terms += ", minus the shaping potential"
    is_exact = returns.gamma == 1 and returns.shaping is None
    if returns.reward == "points":
        if returns.stall_penalty:
            terms += f", counting a stalled hand as -{returns.stall_penalty:g}"
        meaning = f"The network expects these zero-sum points from this hand, {terms}."
        earned = points_earned if is_exact else None
        return ValueUnit("points", meaning, returns.points_scale, earned)
    if returns.episode == "match":
        meaning = (
            "The network expects this hand to add these percentage points to its probability of "
            f"winning the match, {terms}."
        )
        model = WinProbability(setup.players)
        if table and table.rules:
            model = WinProbability(table.players, rules=table.rules)
        model.load_state_dict(checkpoint.arrays)
        gain = functools.partial(_win_probability_gain, model) if is_exact else None
        is_own = model.is_fitted and setup.players == (table or checkpoint.setup).players
        return ValueUnit("% of a match", meaning, 100 / WIN_SCALE, gain, model if is_own else None)
    return ValueUnit("wins", f"The network expects this reward, where a won hand gives 1, {terms}.")


def _win_probability_gain(model: WinProbability, before: Views, after: Views) -> Array:
    """Return the gain in percentage points. A single hand counts as the first of a match."""
    players = before.setup.players
    earlier, later = (records_of(views)["public"]["match"] for views in (before, after))
    is_over = (later["status"] != Status.PLAYING.value) & (before.setup.episode == "match")
    old, new = (model.predict(standings_of(match, players)) for match in (earlier, later))
    return 100 * (np.where(is_over[:, None], win_shares(later["winners"][:, :players]), new) - old)

"""The agent that the table and the replays use when none is named, and why it may not be `ppo`."""

from agents.players.loading import usual_agent
from agents.players.network.pretrained import NAME as PPO
from agents.players.network.pretrained import has_weights_for
from rummy_env import Setup


def default_agent(setup: Setup, other_rules: bool) -> str:
    return PPO if other_rules and has_weights_for(setup) else usual_agent(setup)


def fallback_note(setup: Setup, other_rules: bool, instead: str = "") -> str:
    """Why the default agent is not `ppo`, or "" if it is. `instead` says what happens then."""
    if (name := default_agent(setup, other_rules)) == PPO:
        return ""
    instead = instead or f"replays show the opinions of {name}"
    if not has_weights_for(setup):
        return f"There is no {PPO} for this table, so {instead}."
    return (
        f"No benchmark has shown {PPO} to be as good as {name} under these rules, so {instead}. "
        f"--other-rules brings {PPO} back."
    )

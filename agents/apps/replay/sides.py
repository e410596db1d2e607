from agents.apps.replay.steps import Viewpoint as Side  # noqa: F401

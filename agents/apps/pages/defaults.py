from agents.apps.replay.opinions import default_agent, fallback_note  # noqa: F401

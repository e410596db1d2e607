from rummy_env.display.words import by_rank  # noqa: F401

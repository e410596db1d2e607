from agents.analysis.exact.response import checked_size  # noqa: F401

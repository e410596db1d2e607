from agents.apps.table.store import SessionStore as Room  # noqa: F401

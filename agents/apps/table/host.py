from agents.apps.table.config import TableConfig as Host  # noqa: F401

"""Gin for a person at the table."""

from rummy_env._display.guide import Guide
from rummy_env.games._cards import NAMES


class GinGuide(Guide):
    def table_facts(self) -> list[str]:
        view, limit = self.view, self.view.knock_limit
        facts = [f"Knock at {limit} or less" if limit else "Knock only with gin"]
        if view.setup.rules.spade_doubles and NAMES[view._play["first_upcard"]].endswith("s"):
            facts.append("Spade: scores double")
        return facts

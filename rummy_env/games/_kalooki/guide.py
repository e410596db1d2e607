"""Jamaican kalooki for a person at the table."""

from rummy_env._display.words import counted
from rummy_env.games._tabled.guide import TabledGuide


def _in_words(threes: int, fours: int) -> list[str]:
    return [counted(count, noun) for count, noun in [(threes, "three"), (fours, "four")] if count]


class JamaicanGuide(TabledGuide):
    def table_facts(self) -> list[str]:
        return [f"Deal {self.view.deal}", "Need " + ", ".join(_in_words(*self.view.contract))]

    def seat_facts(self, seat: int) -> list[str]:
        calls, most = self.view.calls[seat], self.view.setup.rules.max_calls
        if self.view.opened[seat]:
            return ["laid down"]
        return [f"{calls} of {counted(most, 'call')}"] if calls else []

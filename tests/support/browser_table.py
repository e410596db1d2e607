"""Browser tests work the table of `rummy play` through these helpers."""


class Table:
    """Each gesture waits until the page is idle. Tests read the game only to choose and check."""

    def __init__(self, page, store):
        self.page, self.store = page, store

    @property
    def session(self):
        return self.store.find(self.page.evaluate("location.hash.slice(1)"))

    @property
    def game(self):
        return self.session._game

    @property
    def hand(self):
        held = self.page.locator("[data-held]")
        return held.evaluate_all("cards => cards.map(card => card.dataset.card)")

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]", state="attached")

    def freeze_time(self, is_frozen=True):
        """While time is frozen, the page takes each gesture to come right after the last."""
        self.page.evaluate(f"window.tick = {0 if is_frozen else 2000}")

    def wait_for_hint(self):
        """Wait for a hint, during which the page is not busy."""
        self.page.wait_for_selector("#prompt.advice")

    def pick(self, *cards):
        for card in cards:
            held = self.page.locator(f"[data-held][data-card='{card}'][aria-pressed=false]").first
            held.click(position={"x": 8, "y": 30})  # Only a card's left edge shows in a fan.
            self.settle()

    def click_place(self, place):
        corner = {"x": 6, "y": 6} if place == "melds" else None  # Melds lie on the rest of the mat.
        self.page.locator(f"[data-place='{place}'].open > .glow").click(force=True, position=corner)
        self.settle()

    def click_anywhere_on(self, place):
        """Click a place, whether or not a move goes there."""
        self.page.mouse.click(*self._spot(f"[data-place='{place}']"))
        self.settle()

    def drag(self, card, place):
        self.page.mouse.move(*self._spot(f"[data-held][data-card='{card}']"))
        self.page.mouse.down()
        self.page.mouse.move(*self._spot(f"[data-place='{place}']"), steps=3)
        self.page.mouse.up()
        self.settle()

    def _spot(self, selector):
        self.page.evaluate("Promise.allSettled(document.getAnimations().map(a => a.finished))")
        box = self.page.locator(f"#felt {selector}").first.bounding_box()
        return box["x"] + 10, box["y"] + 35

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            if key == "h":
                self.wait_for_hint()
            self.settle()

    def click_button(self, words):
        self.page.get_by_role("button", name=words).first.click()
        self.settle()

    def make(self, move):
        """Make a text move of gin or rummy, by clicks on the cards and the table."""
        match move.split():
            case ["draw", source]:
                self.click_place("stock" if source == "stock" else "pile")
            case ["discard", card]:
                self.pick(card)
                self.click_place("pile")
            case ["meld", *cards]:
                self.pick(*cards)
                self.click_place("melds")
            case ["layoff", card, number]:
                self.pick(card)
                self.click_place(f"meld:{number}")
            case _:
                self.pick(*move.split()[1:])
                self.page.locator(f"button[data-moves='{move}']").click()
                self.settle()


def sums_in_sight(page):
    """Sum each column of the score sheet, counting only the rows that scrolling the page shows."""
    rows = page.locator("#sheet tbody tr").evaluate_all(
        """rows => rows.filter(row => {
            window.scrollBy(0, row.getBoundingClientRect().y - innerHeight / 2);
            const { x, y, height } = row.getBoundingClientRect();
            return row.contains(document.elementFromPoint(x + 5, y + height / 2));
        }).map(row => [...row.cells].slice(1).map(cell => Number(cell.textContent)))"""
    )
    return list(map(sum, zip(*rows, strict=True)))

// A Felt shows the drawn table, slides its cards, and turns the pointer into picks and drops.
"use strict";

const SLIDE_MS = 280;
const DRAG_PIXELS = 8;
const RANK_WORDS = { A: "ace", T: "10", J: "jack", Q: "queen", K: "king" };
const SUIT_WORDS = { c: "clubs", d: "diamonds", h: "hearts", s: "spades" };
const REDUCED_MOTION = matchMedia("(prefers-reduced-motion: reduce)");

function cardInWords(name) {
  return name === "Jk" ? "joker" : `${RANK_WORDS[name[0]] ?? name[0]} of ${SUIT_WORDS[name[1]]}`;
}

class Felt {
  // `on` has pick(card) and lift(card), for a click on it and the start of a drag, and
  // place(name, isDrop).
  constructor(root, on) {
    this.root = root;
    this.on = on;
    this.cursor = 0;
    root.addEventListener("click", (event) => this.click(event));
    root.addEventListener("pointerdown", (event) => this.drag(event));
  }

  all(selector) {
    return [...this.root.querySelectorAll(selector)];
  }

  get held() {
    return this.all("[data-held]");
  }

  get picked() {
    return this.held.filter((card) => card.ariaPressed === "true");
  }

  // `mover` is the seat from whose hand any card that was not on show has come.
  show(svg, mover = null) {
    const hadFocus = this.root.contains(document.activeElement);
    const before = this.cardPositions();
    this.root.innerHTML = svg; // The server has escaped the names.
    this.root.firstChild.setAttribute("aria-label", "The card table");
    for (const card of this.held) {
      card.role = "button";
      card.ariaPressed = "false";
      card.ariaLabel = cardInWords(card.dataset.card);
    }
    this.moveCursor(0, hadFocus);
    if (mover !== null && !REDUCED_MOTION.matches) this.slide(before, mover);
  }

  cardPositions() {
    return this.all("[data-card]").map((card) => {
      const { seat, place } = card.closest("[data-seat], [data-place]").dataset;
      const zone = seat ?? (place.startsWith("pile") ? "pile" : place);
      return { card, zone, name: card.dataset.card, box: card.firstChild.getBoundingClientRect() };
    });
  }

  slide(before, mover) {
    const take = (fits) => {
      const index = before.findIndex(fits);
      return index < 0 ? null : before.splice(index, 1)[0].box;
    };
    const after = this.cardPositions();
    const stayed = after.map(({ name, zone }) => take((old) => old.name === name && old.zone === zone));
    after.forEach(({ card, name, zone, box }, index) => {
      const isUncovered = zone === "pile" && card.nextElementSibling?.dataset.card;
      const source = zone === String(mover) ? '[data-place="stock"]' : `[data-seat="${mover}"]`;
      const from =
        stayed[index] ??
        (isUncovered ? box : take((old) => old.name === name)) ??
        this.root.querySelector(source).getBoundingClientRect();
      const dx = from.x + from.width / 2 - box.x - box.width / 2;
      const dy = from.y + from.height / 2 - box.y - box.height / 2;
      if (Math.abs(dx) + Math.abs(dy) < 1) return;
      const scale = card.getScreenCTM().a;
      const start = { transform: `translate(${dx / scale}px, ${dy / scale}px)` };
      card.firstChild.animate([start, { transform: "none" }], { duration: SLIDE_MS, easing: "ease-out" });
    });
  }

  moveCursor(by, takesFocus = true) {
    const held = this.held;
    if (!held.length) return;
    this.cursor = (Math.min(this.cursor, held.length - 1) + by + held.length) % held.length;
    held.forEach((card, index) => card.setAttribute("tabindex", index === this.cursor ? 0 : -1));
    if (takesFocus) held[this.cursor].focus({ preventScroll: true });
  }

  markPlaces(mark, places) {
    for (const spot of this.all("[data-place]")) spot.classList.toggle(mark, places.includes(spot.dataset.place));
  }

  markCards(mark, isMarked) {
    for (const card of this.held) card.classList.toggle(mark, isMarked(card.dataset.card));
  }

  // Raise just these cards, one copy for each time that a name is given.
  pick(names) {
    const wanted = [...names];
    for (const card of this.held) {
      const index = wanted.indexOf(card.dataset.card);
      card.ariaPressed = String(index >= 0);
      if (index >= 0) wanted.splice(index, 1);
    }
  }

  click(event) {
    const card = event.target.closest("[data-held]");
    const place = event.target.closest("[data-place]");
    if (card) {
      this.cursor = this.held.indexOf(card);
      this.moveCursor(0, false);
      this.on.pick(card);
    } else if (place) {
      this.on.place(place.dataset.place);
    }
  }

  // Only a mouse drags: a finger that moves is scrolling.
  drag(down) {
    const card = down.target.closest("[data-held]");
    if (!card || down.pointerType !== "mouse" || down.button !== 0) return;
    const scale = card.getScreenCTM().a;
    const over = new AbortController();
    let carried = [];
    const follow = (event) => {
      const [dx, dy] = [event.clientX - down.clientX, event.clientY - down.clientY];
      if (!carried.length) {
        if (Math.hypot(dx, dy) < DRAG_PIXELS) return;
        if (card.ariaPressed !== "true") this.on.lift(card);
        carried = this.picked;
      }
      for (const each of carried) {
        each.classList.add("dragged");
        each.firstChild.style.translate = `${dx / scale}px ${dy / scale}px`;
      }
    };
    const release = (event) => {
      over.abort();
      for (const each of carried) {
        each.classList.remove("dragged");
        each.firstChild.style.translate = "";
      }
      const place = event.target.closest?.("[data-place]");
      if (carried.length && place) this.on.place(place.dataset.place, true);
    };
    addEventListener("pointermove", follow, over);
    addEventListener("pointerup", release, over);
  }
}

// The table and the replay show a seat's belief with these functions: a grid for each other hand.
"use strict";

const RANKS = "A 2 3 4 5 6 7 8 9 10 J Q K".split(" ");
const SUITS = { "♣": "clubs", "♦": "diamonds", "♥": "hearts", "♠": "spades" };
const CARDS = [...Object.keys(SUITS).flatMap((suit) => RANKS.map((rank) => rank + suit)), "Joker"];
const LIKELIEST_LISTED = 3;
const GRID_LEGEND = "Gold cards are known, and a blank is a card that the hand cannot hold.";

function toggleBelief() {
  const panel = byId("belief-panel");
  if (panel.toggleAttribute("open")) panel.scrollIntoView({ block: "nearest" });
}

// A cell has room for three characters.
function formatCopies(hundredths) {
  return hundredths < 100 ? (hundredths / 100).toFixed(2).slice(1) : (hundredths / 100).toFixed(1);
}

const spoken = (words) => element("span", { class: "spoken" }, words);

function shadedCopies({ name, hundredths, isKnown }, tag = "td") {
  if (hundredths === null) return element(tag, {}, spoken("none"));
  const attributes = { class: isKnown ? "shaded known" : "shaded", title: `${name} ${(hundredths / 100).toFixed(2)}` };
  const cell = element(tag, attributes, formatCopies(hundredths), isKnown ? spoken(" known") : "");
  cell.style.setProperty("--shade", Math.min(hundredths / 100, 1) ** 0.75); // Most cards are unlikely.
  return cell;
}

function rankTotal(cards, rank) {
  const possible = cards.filter(({ name, hundredths }) => name.slice(0, -1) === rank && hundredths !== null);
  const total = possible.reduce((sum, card) => sum + card.hundredths, 0);
  return element("td", {}, possible.length ? formatCopies(total) : "");
}

// Cards that tie with the first one left out are left out too, so even odds single out no card.
function likeliest(cards) {
  const ranked = cards.filter((card) => card.hundredths && !card.isKnown).sort((a, b) => b.hundredths - a.hundredths);
  if (!ranked.length) return [" no other card"];
  const cutoff = ranked[LIKELIEST_LISTED]?.hundredths ?? 0;
  if (ranked[0].hundredths === cutoff) {
    return [` ${ranked.filter((card) => card.hundredths === cutoff).length} cards tie at ${formatCopies(cutoff)}`];
  }
  const item = (card) => element("span", { class: "likely" }, ...withCards(`${card.name} ${formatCopies(card.hundredths)}`));
  return ranked.filter((card) => card.hundredths > cutoff).flatMap((card) => [" ", item(card)]);
}

function believedHand(hand, names) {
  const cards = CARDS.map((name, index) => ({ name, hundredths: hand.hundredths[index], isKnown: hand.known.includes(name) }));
  const row = (heading, attributes, cells) => element("tr", {}, element("th", { scope: "row", ...attributes }, heading), ...cells);
  const suits = Object.entries(SUITS).map(([suit, label]) => {
    const cells = cards.filter(({ name }) => name.endsWith(suit)).map((card) => shadedCopies(card));
    return row(suit, { "aria-label": label, class: "♦♥".includes(suit) && "red" }, cells);
  });
  const joker = cards.at(-1);
  const caption = element(
    "caption",
    {},
    element("b", {}, names[hand.seat]),
    `, ${hand.size} card${hand.size === 1 ? "" : "s"}`,
    joker.hundredths === null ? "" : element("span", { class: "joker" }, " Joker ", shadedCopies(joker, "span")),
  );
  const grid = element(
    "table",
    {},
    caption,
    element("thead", {}, element("tr", {}, element("td"), ...RANKS.map((rank) => element("th", { scope: "col" }, rank)))),
    element("tbody", {}, ...suits),
    element("tfoot", {}, row("all", {}, RANKS.map((rank) => rankTotal(cards, rank)))),
  );
  return element(
    "div",
    {},
    grid,
    element("p", { class: "faint" }, ...withCards(`Known: ${hand.known.join(" ") || "none"}`)),
    element("p", { class: "faint" }, "Likeliest:", ...likeliest(cards)),
  );
}

function beliefPanel(hands, names, meaning) {
  if (!hands.length) return [element("p", { class: "faint" }, "The hand is over.")];
  return [
    element("div", { class: "beliefs" }, ...hands.map((hand) => believedHand(hand, names))),
    element("p", { class: "faint" }, `${meaning} ${GRID_LEGEND}`),
  ];
}

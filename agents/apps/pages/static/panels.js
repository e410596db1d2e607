// The table and the replay share these builders. They set text, never markup, so names stay text.
"use strict";

const NARROW = matchMedia("(max-width: 640px)");
const tableShape = () => (NARROW.matches ? "narrow" : "wide");
const byId = (id) => document.getElementById(id);

const element = (name, ...rest) => populate(document.createElement(name), ...rest);
const svgElement = (name, ...rest) => populate(document.createElementNS("http://www.w3.org/2000/svg", name), ...rest);

function populate(node, attributes = {}, ...children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...children);
  return node;
}

// A mouse then leaves the focus where it was, so that Enter and Space keep their usual meaning.
function keepFocusOffButtons(within) {
  within.addEventListener("mousedown", (event) => event.target.closest("button, summary") && event.preventDefault());
}

function signed(points) {
  return points > 0 ? `+${points}` : String(points).replace("-", "−");
}

// Split a sentence into pieces, with each card in its colour.
function withCards(sentence) {
  return sentence.split(/((?:10|[2-9AJQK])[♣♦♥♠]|\bJoker\b)/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return element("span", { class: /[♦♥]/.test(piece) ? "sign red" : "sign" }, piece);
  });
}

function showdownPanel(data) {
  const row = (cell, words, points) =>
    element("tr", {}, element(cell, {}, ...words), element(cell, { class: "number" }, points));
  const sides = data.sides.map((side) =>
    element(
      "tbody",
      {},
      row("th", [side.name], signed(side.points)),
      ...side.lines.map((line) => row("td", withCards(line.words), signed(line.points))),
    ),
  );
  return element(
    "div",
    { class: "showdown" },
    element("p", { class: "headline" }, ...withCards(data.headline)),
    element("table", {}, ...sides),
    data.are_penalties ? element("p", { class: "faint" }, "Points are penalties.") : "",
  );
}

function scoreSheet(data) {
  const isCrowded = data.names.length > 4;
  const short = (label) => (isCrowded ? label.split(".")[0] : label);
  const row = (cell, label, values) =>
    element(
      "tr",
      {},
      element(cell, { title: label }, label),
      ...values.map((value) => element(cell, { class: "number" }, value)),
    );
  const totals = data.totals.map((total, seat) => (data.winners.includes(seat) ? "★" : "") + total);
  const table = element(
    "table",
    {},
    element("thead", {}, row("th", "Hand", data.names.map((name) => element("span", {}, name)))),
    element("tbody", {}, ...data.rows.map(({ label, points }) => row("td", short(label), points))),
    element("tfoot", {}, row("th", "Total", totals)),
  );
  return element(
    "div",
    { class: isCrowded ? "sheet crowded" : "sheet" },
    table,
    element("p", { class: "faint" }, data.goal),
  );
}

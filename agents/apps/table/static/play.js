// The page of `rummy play`. The server knows the rules; this shows its screens and sends picks.
"use strict";

const FRAME_MS = 620;
const OWN_FRAME_MS = 380;
const PATIENCE_MS = 300;
const PERSON = 0;

let table = null; // What never changes: the title, the names and the rules.
let game = location.hash.slice(1) || localStorage.getItem("game");
let order = localStorage.getItem("order") === "suit" ? "suit" : "rank";
let screen = null;
let offers = []; // For the cards now picked.
let asking = Promise.resolve(); // The last question about picked cards.
let isBusy = false;
let hurry = null; // Ends the wait on a frame.

const felt = new Felt(byId("felt"), { pick: togglePick, lift: pickAlone, place: clickPlace });

async function call(name, details = {}) {
  const body = { game, serial: screen?.serial, shape: tableShape(), order, ...details };
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("the table does not answer; is `rummy play` still running?");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

function say(words, tone = "") {
  byId("prompt").className = tone;
  byId("prompt").replaceChildren(...withCards(words));
}

function refuse(words) {
  say(words.charAt(0).toUpperCase() + words.slice(1), "refused");
}

function button(label, action, attributes = {}) {
  const click = (event) => isRepeated(event) || action();
  return element("button", { ...attributes, click }, ...withCards(label));
}

function showTrouble(words) {
  refuse(words);
  byId("offers").replaceChildren(button("New game", newGame, { class: "primary" }));
}

// One request that changes the screen at a time, with its frames shown first.
async function change(request) {
  if (isBusy) return;
  isBusy = true;
  document.body.ariaBusy = "true";
  const waiting = setTimeout(() => {
    say("Waiting for the others…");
    byId("offers").inert = true;
  }, PATIENCE_MS);
  try {
    const next = await request().finally(() => clearTimeout(waiting));
    await playFrames(next.frames);
    show(next);
    while (screen.shape !== tableShape()) show(await call("look"));
  } catch (error) {
    if (error.status === 409) show(await call("look"));
    (error.status === 404 ? showTrouble : refuse)(error.message);
  } finally {
    isBusy = byId("offers").inert = false;
    document.body.ariaBusy = "false";
  }
}

async function playFrames(frames) {
  if (isCalm.matches) return;
  byId("offers").inert = false;
  byId("offers").replaceChildren(frames.length > 1 ? element("button", {}, "Skip") : "");
  byId("news").replaceChildren();
  for (const frame of frames.slice(0, -1)) {
    felt.show(frame.table, frame.seat);
    say(frame.seat === PERSON ? "" : `${table.names[frame.seat]} is playing…`);
    const isHurried = await new Promise((resolve) => {
      hurry = () => resolve(true);
      setTimeout(resolve, frame.seat === PERSON ? OWN_FRAME_MS : FRAME_MS);
    });
    hurry = null;
    if (isHurried) return;
  }
}

// The click that skips must not also land on the table that it brings up.
function skipOnClick(event) {
  if (!hurry) return;
  event.stopPropagation();
  if (!isRepeated(event)) hurry();
}

function told([seat, words]) {
  return [element("b", {}, table.names[seat]), " ", ...withCards(words), ". "];
}

function show(next) {
  screen = next;
  felt.show(screen.table, screen.frames.at(-1)?.seat);
  const latest = screen.news.slice(-2 * (table.names.length - 1)); // A turn and a call each.
  byId("news").replaceChildren(...latest.map((entry) => element("span", {}, ...told(entry))));
  byId("log").replaceChildren(...screen.log.map((entry) => element("li", {}, ...told(entry))).reverse());
  byId("sheet").replaceChildren(scoreSheet(screen.sheet));
  byId("sheet").querySelector(".scrolls").scrollTop = Number.MAX_SAFE_INTEGER;
  byId("hint").disabled = !screen.is_turn;
  byId("result-panel").hidden = !screen.showdown;
  if (screen.showdown) showResult();
  else showOffers([], screen.prompt);
  if (screen.fault) showTrouble(screen.fault);
}

function showResult() {
  const saved = screen.saved_to
    ? element("p", { class: "faint" }, "Saved. To watch it: ", element("code", {}, `rummy replay ${screen.saved_to}`))
    : "";
  const verdict = screen.verdict ? element("p", { class: "verdict" }, screen.verdict) : "";
  byId("result").replaceChildren(verdict, showdownPanel(screen.showdown), saved);
  say(`${screen.showdown.headline} ${screen.verdict}`);
  const [label, action] = screen.is_over ? ["New game", newGame] : ["Next hand", () => change(() => call("deal"))];
  offers = [];
  byId("offers").replaceChildren(
    button(label, action, { class: "primary" }),
    screen.is_eliminated && !screen.is_over ? button("Skip to the end", () => change(dealToTheEnd)) : "",
    button("See the score", () => byId("result-panel").scrollIntoView(), { id: "to-score" }),
  );
}

async function dealToTheEnd() {
  while (screen.showdown && !screen.is_over) screen = await call("deal");
  return { ...screen, frames: [] };
}

function offerButton(offer, isFirst) {
  return button(offer.label, () => makeMove(offer), { class: isFirst && "primary", "data-moves": offer.moves.join("; ") });
}

function showOffers(forPicked, words) {
  const hasPicks = felt.picked.length > 0;
  offers = hasPicks ? forPicked : screen.offers;
  const listed = hasPicks && offers.length ? offers : [...screen.offers, ...(hasPicks ? [] : screen.suggested)];
  const buttons = listed.map((offer, index) => offerButton(offer, index === 0));
  if (hasPicks) buttons.push(button("Put back", () => pickOnly([]), { id: "put-back" }));
  byId("offers").replaceChildren(...buttons);
  const useful = screen.suggested.flatMap((offer) => offer.cards);
  felt.markPlaces("open", [...offers, ...screen.offers].map((offer) => offer.place));
  felt.markPlaces("advised", []);
  felt.markCards("advised", () => false);
  felt.markCards("useful", (name) => useful.includes(name));
  felt.markCards("idle", (name) => screen.playable.length > 0 && !screen.playable.includes(name));
  say(words);
}

function makeMove(offer) {
  return change(() => call("move", { moves: offer.moves }));
}

function askAboutPicks() {
  const cards = felt.picked.map((card) => card.dataset.card);
  document.body.ariaBusy = "true";
  const question = (cards.length ? call("offers", { cards }) : Promise.resolve({ offers: [] }))
    .then((answer) => {
      if (asking === question && !isBusy) showOffers(answer.offers, answer.why_not || screen.prompt);
    })
    .catch((error) => (error.status === 409 ? change(() => Promise.reject(error)) : refuse(error.message)))
    .finally(() => {
      if (asking === question && !isBusy) document.body.ariaBusy = "false";
    });
  return (asking = question);
}

function togglePick(card) {
  if (isBusy || !screen.is_turn) return;
  card.ariaPressed = String(card.ariaPressed !== "true");
  askAboutPicks();
}

function pickAlone(card) {
  felt.pick([]);
  togglePick(card);
}

function pickOnly(names) {
  felt.pick(names);
  return askAboutPicks();
}

async function clickPlace(place) {
  await asking;
  if (isBusy || !screen.is_turn) return;
  const at = (name) => [...new Set([...offers, ...screen.offers])].filter((offer) => offer.place === name);
  const there = place.startsWith("meld:") && !at(place).length ? at("melds") : at(place);
  if (there.length === 1) makeMove(there[0]);
  else if (there.length) say("That could be more than one move: choose below.");
  else refuse(`no move goes there now. ${screen.prompt}`);
}

async function showHint() {
  if (isBusy || !screen.is_turn) return;
  try {
    const waiting = setTimeout(say, PATIENCE_MS, `Asking ${table.adviser}…`);
    const hint = await call("hint").finally(() => clearTimeout(waiting));
    await pickOnly(hint.cards);
    const moves = hint.moves.join("; ");
    const buttons = byId("offers");
    const same = [...buttons.children].find((shown) => shown.dataset.moves === moves);
    const advised = same ?? offerButton(hint);
    buttons.querySelector(".primary")?.classList.remove("primary");
    advised.className = "primary advised";
    buttons.prepend(advised);
    if (document.activeElement === byId("hint")) advised.focus();
    felt.markCards("advised", (name) => hint.cards.includes(name));
    felt.markPlaces("advised", [hint.place]);
    say(`Hint from ${table.adviser}: ${hint.label}`, "advice");
  } catch (error) {
    refuse(error.message);
  }
}

function remember(key) {
  game = key;
  localStorage.setItem("game", key);
  history.replaceState(null, "", `#${key}`);
}

async function open() {
  const first = await call("open");
  remember(first.game);
  return first;
}

function newGame() {
  felt.moveCursor(0); // Or the next Enter would start yet another.
  const isUnderWay = screen && !screen.is_over && (screen.sheet.rows.length || screen.log.some(([seat]) => seat === PERSON));
  if (!isUnderWay || confirm("Leave this game? It will be saved as unfinished.")) change(() => setTable().then(open));
}

async function pressButton(number) {
  await asking;
  const shown = byId("offers").children[number];
  if (shown?.id !== "put-back") shown?.click();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("rules").open || !screen) return;
  const key = event.key.toLowerCase();
  const card = event.target.closest("[data-held]");
  if (event.target.closest("button") && (key === "enter" || key === " ")) return;
  if (hurry && key !== "tab" && !event.repeat) hurry();
  else if (key === "arrowleft") felt.moveCursor(card ? -1 : 0);
  else if (key === "arrowright") felt.moveCursor(card ? 1 : 0);
  else if (event.repeat) return; // A key held down must not play move after move.
  else if (key === " " && card) togglePick(card);
  else if (key === "enter") pressButton(0);
  else if (/^[1-9]$/.test(key)) pressButton(Number(key) - 1);
  else if (key === "s") clickPlace("stock");
  else if (key === "d") clickPlace("pile");
  else if (key === "h") showHint();
  else if (key === "escape" && screen.is_turn && !isBusy) pickOnly([]);
  else return;
  event.preventDefault();
}

// Asked anew for each game, since another `rummy play` may have taken over the port.
async function setTable() {
  table = await call("table");
  document.title = byId("title").textContent = table.title;
  byId("deck").innerHTML = table.deck;
  byId("rules-text").replaceChildren(...table.rules.map((paragraph) => element("p", {}, paragraph)));
  const row = ({ name, value, is_changed }) =>
    element("tr", { class: is_changed && "changed" }, element("td", {}, name), element("td", {}, value));
  byId("options").replaceChildren(...table.options.map(row));
}

async function resume() {
  await setTable();
  try {
    const kept = await call("look");
    remember(game);
    return kept;
  } catch (error) {
    if (error.status !== 404) throw error;
    return open();
  }
}

async function sortTheOtherWay() {
  if (isBusy) return;
  const picked = felt.picked.map((card) => card.dataset.card);
  order = order === "rank" ? "suit" : "rank";
  localStorage.setItem("order", order);
  await change(() => call("look"));
  if (picked.length && screen.is_turn) pickOnly(picked);
}

keepFocusOffButtons(document.querySelector("header"));
byId("hint").addEventListener("click", showHint);
byId("sort").addEventListener("click", sortTheOtherWay);
byId("new-game").addEventListener("click", (event) => isRepeated(event) || newGame());
byId("show-rules").addEventListener("click", () => byId("rules").showModal());
byId("close-rules").addEventListener("click", () => byId("rules").close());
addEventListener("click", skipOnClick, { capture: true });
NARROW.addEventListener("change", () => change(() => call("look")));
addEventListener("keydown", onKey);
change(resume);

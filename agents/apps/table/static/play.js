// This is the page of `rummy play`. The server knows the rules; this shows its screens and sends picks.
"use strict";

const FRAME_MS = 620;
const OWN_FRAME_MS = 380;
const WAITING_NOTICE_MS = 300;
const SHOWDOWN_MS = 1200; // For this long, no key leaves a showdown.
const HUMAN = 0;
const MAX_BUTTONS = 5; // More would push the table out of a phone's view.

let table = null; // This has what never changes: the title, the names and the rules.
let game = location.hash.slice(1);
let order = localStorage.getItem("order") === "suit" ? "suit" : "rank";
let screen = null;
let shownAt = 0;
let pendingOffers = Promise.resolve(); // This is the last request about picked cards.
let isBusy = false;
let isFollowingHint = false; // This holds from a request for a hint until the human turns to another card.
let skipFrame = null; // This ends the wait on a frame.

const felt = new Felt(byId("felt"), { pick: togglePick, lift: pickAlone, place: clickPlace });

async function call(name, details = {}) {
  const body = { game, revision: screen?.revision, shape: tableShape(), order, ...details };
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("the table does not answer; is `rummy play` still running?");
  });
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

function showPrompt(words, tone = "") {
  byId("prompt").className = tone;
  byId("prompt").replaceChildren(...withCards(words));
}

function showError(words) {
  showPrompt(words.charAt(0).toUpperCase() + words.slice(1), "refused");
}

function button(label, action, attributes = {}) {
  return element("button", { ...attributes, click: withoutRepeat(action) }, ...withCards(label));
}

function withoutRepeat(action) {
  return () => {
    forbidRepeat();
    action();
  };
}

function notify(words) {
  byId("notice").textContent = words ?? "";
}

function showFatalError(words) {
  showError(words);
  byId("offers").replaceChildren(button("New game", newGame, { class: "primary" }));
}

// Run a request that changes the screen, and show its frames first. Only one runs at a time.
async function update(request) {
  if (isBusy) return;
  isBusy = true;
  document.body.ariaBusy = "true";
  byId("values").replaceChildren();
  byId("belief").ariaBusy = "true";
  const waiting = setTimeout(() => {
    showPrompt("Waiting for the others…");
    byId("offers").inert = true;
  }, WAITING_NOTICE_MS);
  try {
    const next = await request().catch(catchUp).finally(() => clearTimeout(waiting));
    await playFrames(next.frames);
    show(next);
    while (screen.shape !== tableShape()) show({ ...(await call("look")), notice: next.notice });
    if (next.reason) showError(next.reason);
  } catch (error) {
    (error.status === 404 ? showFatalError : showError)(error.message);
  } finally {
    isBusy = byId("offers").inert = false;
    document.body.ariaBusy = "false";
    requestBelief();
  }
}

// Another tab may have moved on in this game.
async function catchUp(error) {
  if (error.status !== 409) throw error;
  return { ...(await call("look")), reason: error.message };
}

// Handle the error of a request that changes nothing, but may find this tab out of date.
function recover(error) {
  return [404, 409].includes(error.status) ? update(() => Promise.reject(error)) : showError(error.message);
}

async function playFrames(frames) {
  if (REDUCED_MOTION.matches) return;
  byId("offers").inert = false;
  byId("offers").replaceChildren(frames.length > 1 ? element("button", {}, "Skip") : "");
  byId("recent").replaceChildren();
  for (const frame of frames.slice(0, -1)) {
    felt.show(frame.table, frame.seat);
    showPrompt(frame.seat === HUMAN ? "" : `${table.names[frame.seat]} is playing…`);
    const isSkipped = await new Promise((resolve) => {
      skipFrame = withoutRepeat(() => resolve(true));
      setTimeout(resolve, frame.seat === HUMAN ? OWN_FRAME_MS : FRAME_MS);
    });
    skipFrame = null;
    if (isSkipped) return;
  }
}

// The click that skips must not also land on the table that it brings up.
function skipOnClick(event) {
  if (!skipFrame) return;
  event.stopPropagation();
  skipFrame();
}

function logEntry([seat, words]) {
  return [element("b", {}, table.names[seat]), " ", ...withCards(words), ". "];
}

function show(next) {
  screen = next;
  shownAt = Date.now();
  isFollowingHint = false;
  storeGame();
  showUnfinished(screen.unfinished ?? []);
  notify(screen.notice ?? (screen.is_stuck ? "" : screen.error));
  felt.show(screen.table, screen.frames.at(-1)?.seat);
  const latest = screen.recent.slice(-2 * (table.names.length - 1)); // Each seat may have a turn and a call.
  byId("recent").replaceChildren(...latest.map((entry) => element("span", {}, ...logEntry(entry))));
  byId("log").replaceChildren(...screen.log.map((entry) => element("li", {}, ...logEntry(entry))).reverse());
  byId("sheet").replaceChildren(scoreSheet(screen.sheet));
  byId("hint").disabled = !screen.is_turn;
  byId("scoring-panel").hidden = !screen.showdown;
  byId("show-last").hidden = Boolean(screen.showdown) || !screen.sheet.rows.length;
  if (screen.showdown) showScoring();
  else showOffers([], screen.prompt);
  if (screen.is_stuck) showFatalError(screen.error);
}

function showUnfinished(games) {
  byId("unfinished").hidden = !games.length;
  byId("saved-games").replaceChildren(...games.map(({ game, label }) => element("option", { value: game }, label)));
}

function showScoring() {
  const saved = screen.replay_command
    ? element("p", { class: "faint" }, "Saved. For a replay with every card: ", element("code", {}, screen.replay_command))
    : "";
  const result = screen.result ? element("p", { class: "result" }, screen.result) : "";
  byId("scoring").replaceChildren(result, showdownPanel(screen.showdown), saved);
  showPrompt(`${screen.showdown.headline} ${screen.result}`);
  const replay = { class: "button primary", href: `/replay/${game}`, target: "_blank", rel: "noreferrer" };
  byId("offers").replaceChildren(
    ...(screen.is_over
      ? [element("a", replay, "Watch the replay"), button("New game", newGame)]
      : [button("Next hand", () => update(() => call("deal")), { class: "primary" })]),
    screen.is_eliminated && !screen.is_over ? button("Skip to the end", () => update(dealToTheEnd)) : "",
    button("See the score", () => byId("scoring-panel").scrollIntoView(), { id: "to-score" }),
  );
}

async function showLastShowdown() {
  const last = await call("showdown");
  byId("last-table").innerHTML = last.table; // The server has escaped the names.
  byId("last-score").replaceChildren(showdownPanel(last.showdown));
  byId("last").showModal();
}

async function dealToTheEnd() {
  while (screen.showdown && !screen.is_over) screen = await call("deal");
  return { ...screen, frames: [] };
}

function offerButton(offer, isFirst) {
  return button(offer.label, () => makeMove(offer), { class: isFirst && "primary", "data-moves": offer.moves.join("; ") });
}

// Hide the buttons, and return one that shows them.
function collapse(buttons) {
  for (const each of buttons) each.hidden = true;
  const unfold = () => {
    for (const each of buttons) each.hidden = false;
    more.remove();
  };
  const more = button(`${buttons.length} more moves…`, unfold, { id: "more" });
  return more;
}

function showOffers(forPicked, words) {
  const hasPicks = felt.picked.length > 0;
  const offers = hasPicks ? forPicked : screen.offers;
  const listed = hasPicks ? offers : [...offers, ...screen.suggested];
  const buttons = listed.map((offer, index) => offerButton(offer, index === 0));
  if (buttons.length > MAX_BUTTONS) buttons.push(collapse(buttons.slice(MAX_BUTTONS - 2)));
  if (hasPicks) buttons.push(button("Put back", () => pickOnly([]), { id: "put-back" }));
  byId("offers").replaceChildren(...buttons);
  const useful = screen.suggested.flatMap((offer) => offer.cards);
  felt.markPlaces("open", offers.map((offer) => offer.place));
  felt.markPlaces("advised", []);
  felt.markCards("advised", () => false);
  felt.markCards("useful", (name) => useful.includes(name));
  felt.markCards("idle", (name) => screen.playable.length > 0 && !screen.playable.includes(name));
  showPrompt(words);
}

function makeMove(offer) {
  return update(() => call("move", { moves: offer.moves }));
}

// Return whether a request or a key press from that screen still applies.
function isCurrent(earlier) {
  return screen === earlier && !isBusy;
}

function requestOffers() {
  const cards = felt.picked.map((card) => card.dataset.card);
  const askedAt = screen;
  document.body.ariaBusy = "true";
  const request = (cards.length ? call("offers", { cards }) : Promise.resolve({ offers: [] }))
    .then((reply) => {
      if (pendingOffers === request && isCurrent(askedAt)) showOffers(reply.offers, reply.why_not || screen.prompt);
    })
    .catch((error) => isCurrent(askedAt) && recover(error))
    .finally(() => {
      if (pendingOffers === request && !isBusy) document.body.ariaBusy = "false";
    });
  return (pendingOffers = request);
}

function togglePick(card) {
  if (isBusy || !screen.is_turn) return;
  isFollowingHint = false;
  card.ariaPressed = String(card.ariaPressed !== "true");
  requestOffers();
}

function pickAlone(card) {
  felt.pick([]);
  togglePick(card);
}

function pickOnly(names) {
  isFollowingHint = false;
  felt.pick(names);
  return requestOffers();
}

// The server says what the gesture means. Only a click on the stock leaves the picked cards aside.
async function clickPlace(place, isDrop = false) {
  const clickedAt = screen;
  isFollowingHint = false;
  forbidRepeat();
  if (isBusy) return;
  await pendingOffers;
  if (!isCurrent(clickedAt) || !screen.is_turn) return;
  const cards = place === "stock" && !isDrop ? [] : felt.picked.map((card) => card.dataset.card);
  isBusy = true;
  document.body.ariaBusy = "true";
  const reply = await call("offers", { cards, place }).catch((error) => ({ error }));
  isBusy = false;
  if (reply.error) await recover(reply.error);
  else if (reply.offers.length === 1) await makeMove(reply.offers[0]);
  else if (reply.offers.length) showOffers(reply.offers, "That could be more than one move: choose below.");
  else showError(reply.why_not);
  document.body.ariaBusy = "false";
}

// A hint that comes after a move, or after the human has picked other cards, is dropped.
async function requestHint() {
  if (isBusy || !screen.is_turn) return;
  const askedAt = screen;
  let request = pendingOffers;
  const isWanted = () => isCurrent(askedAt) && pendingOffers === request;
  const waiting = setTimeout(() => isWanted() && showPrompt(`Asking ${table.hint_agent}…`), WAITING_NOTICE_MS);
  isFollowingHint = true;
  try {
    const hint = await call("hint").finally(() => clearTimeout(waiting));
    if (!isWanted()) return;
    felt.pick(hint.cards);
    await (request = requestOffers());
    if (!isWanted()) return;
    displayHint(hint);
    requestValues(askedAt);
  } catch (error) {
    if (!isWanted()) return;
    isFollowingHint = false;
    recover(error);
  }
}

function displayHint(hint) {
  const buttons = byId("offers");
  const same = [...buttons.children].find((shown) => shown.dataset.moves === hint.moves.join("; "));
  const advised = same ?? offerButton(hint);
  buttons.querySelector(".primary")?.classList.remove("primary");
  advised.className = "primary advised";
  advised.hidden = false;
  buttons.prepend(advised);
  if (document.activeElement === byId("hint")) advised.focus();
  felt.markCards("advised", (name) => hint.cards.includes(name));
  felt.markPlaces("advised", [hint.place]);
  showPrompt(`Hint from ${table.hint_agent}: ${hint.label}`, "advice");
}

// The values take longer than the hint, and stay until the table changes.
async function requestValues(askedAt) {
  const values = await call("values").catch((error) => ({ rows: [], verdict: error.message, meaning: "" }));
  if (!isCurrent(askedAt)) return;
  const row = ({ label, value, interval, is_close }) =>
    element(
      "tr",
      {},
      element("td", {}, is_close ? "≈" : ""),
      element("td", {}, ...withCards(label)),
      element("td", { class: "number" }, value),
      element("td", { class: "number faint" }, interval),
    );
  const note = element("p", { class: "faint" }, `${values.verdict} ${values.meaning}`);
  const parts = [element("h2", {}, "The best moves"), element("table", {}, ...values.rows.map(row)), note];
  byId("values").replaceChildren(...(values.verdict ? parts : []));
}

// The server works out the belief only while its panel is open.
async function requestBelief() {
  if (!byId("belief-panel").open) return byId("belief").replaceChildren();
  if (!screen) return;
  const askedAt = screen;
  const { hands, meaning, error } = await call("belief").catch((error) => ({ error }));
  if (screen !== askedAt) return;
  if (error?.status === 409) return recover(error); // Another tab, or a move on its way, is ahead.
  const parts = error ? [element("p", { class: "faint" }, error.message)] : beliefPanel(hands, table.names, meaning);
  byId("belief").replaceChildren(...parts);
  byId("belief").ariaBusy = "false";
}

// Each table has a latest game of its own, so that a visit to another table loses none.
function storeGame() {
  game = screen.game ?? game;
  localStorage.setItem(table.identity, JSON.stringify({ game, revision: screen.revision, hasBegun: screen.has_begun }));
  if (location.hash !== `#${game}`) history.replaceState(null, "", `#${game}`);
}

async function open(notice) {
  const first = await call("open");
  return { ...first, notice: first.unsaved ? `The last game stays open until the table stops. ${first.unsaved}` : notice };
}

function newGame() {
  felt.moveCursor(0); // Otherwise the next Enter would start yet another.
  update(async () => {
    await loadTable();
    const now = await call("look").catch(() => null); // Another tab may have moved on.
    const isUnderWay = now?.has_begun && !now.is_over;
    return isUnderWay && !confirm("Leave this game? It is saved, and you can resume it.") ? now : open();
  });
}

function resumeChosen() {
  felt.moveCursor(0);
  update(() => call("look", { game: byId("saved-games").value, revision: null }));
}

// The button is chosen once the picked cards' buttons have come.
async function pressButton(choose) {
  const pressedAt = screen;
  forbidRepeat();
  if (isBusy) return;
  await pendingOffers;
  if (isCurrent(pressedAt) && !(screen.showdown && Date.now() - shownAt < SHOWDOWN_MS)) choose()?.click();
}

// Enter makes only a move that the human has picked the cards for, or asked for as a hint.
function pressEnter(card) {
  const find = (selector) => () => byId("offers").querySelector(selector);
  if (screen.showdown) pressButton(find(".primary"));
  else if (isFollowingHint) pressButton(find(".advised"));
  else if (card?.ariaPressed === "false") (find(".advised")() ? pickAlone : togglePick)(card);
  else if (felt.picked.length) pressButton(find(".primary"));
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]") || !screen) return;
  const key = event.key.toLowerCase();
  const card = event.target.closest("[data-held]");
  if (event.target.closest("select") || (event.target.closest("button, a, summary") && (key === "enter" || key === " "))) return;
  if (skipFrame && key !== "tab" && !event.repeat) skipFrame();
  else if (key === "arrowleft") felt.moveCursor(card ? -1 : 0);
  else if (key === "arrowright") felt.moveCursor(card ? 1 : 0);
  else if (event.repeat) return; // A key held down must not play move after move.
  else if (card && key === " ") togglePick(card);
  else if (key === "enter") pressEnter(card);
  else if (/^[1-9]$/.test(key)) pressButton(() => byId("offers").querySelectorAll(":scope > :not([hidden], #put-back)")[key - 1]);
  else if (key === "s") clickPlace("stock");
  else if (key === "d") clickPlace("pile");
  else if (key === "h") requestHint();
  else if (key === "b") toggleBelief();
  else if (key === "escape" && screen.is_turn && !isBusy) pickOnly([]);
  else return;
  event.preventDefault();
}

// Ask again for each game, since another `rummy play` may have taken over the port.
async function loadTable() {
  table = await call("table");
  document.title = byId("title").textContent = table.title;
  byId("note").textContent = table.note;
  byId("deck").innerHTML = table.deck;
  byId("rules-text").replaceChildren(...table.rules.map((paragraph) => element("p", {}, paragraph)));
  const row = ({ name, value, is_changed }) =>
    element("tr", { class: is_changed && "changed" }, element("td", {}, name), element("td", {}, value));
  byId("options").replaceChildren(...table.options.map(row));
}

// Open the game in the address, or else this table's latest, or else a new one.
async function resume() {
  await loadTable();
  const latest = JSON.parse(localStorage.getItem(table.identity));
  let reason = "";
  for (const key of new Set([game, latest?.game].filter(Boolean))) {
    try {
      const kept = await call("look", { game: key, revision: key === latest?.game ? latest.revision : null });
      return { ...kept, notice: reason ? `This is your latest game at this table, because ${reason}.` : null };
    } catch (error) {
      if (error.status !== 404) throw error;
      if (key === game || latest.hasBegun) reason ||= error.message;
    }
  }
  return open(reason ? `This is a new game, because ${reason}.` : null);
}

async function toggleOrder() {
  if (isBusy) return;
  const picked = felt.picked.map((card) => card.dataset.card);
  order = order === "rank" ? "suit" : "rank";
  localStorage.setItem("order", order);
  await update(() => call("look"));
  if (picked.length && screen.is_turn) pickOnly(picked);
}

keepFocusOffButtons(document.querySelector("header"));
keepFocusOffButtons(document.querySelector("aside"));
keepFocusOffButtons(byId("unfinished"));
byId("hint").addEventListener("click", withoutRepeat(requestHint));
byId("sort").addEventListener("click", toggleOrder);
byId("new-game").addEventListener("click", withoutRepeat(newGame));
byId("resume").addEventListener("click", withoutRepeat(resumeChosen));
byId("belief-panel").addEventListener("toggle", requestBelief);
byId("show-rules").addEventListener("click", () => byId("rules").showModal());
byId("close-rules").addEventListener("click", () => byId("rules").close());
byId("show-last").addEventListener("click", () => showLastShowdown().catch(recover));
byId("close-last").addEventListener("click", () => byId("last").close());
byId("last").addEventListener("close", () => byId("last-table").replaceChildren());
addEventListener("click", skipOnClick, { capture: true });
NARROW.addEventListener("change", () => update(() => call("look")));
addEventListener("keydown", onKey);
addEventListener("focusin", () => (isFollowingHint = false));
update(resume).then(() => byId("turn").scrollIntoView({ block: "nearest" }));

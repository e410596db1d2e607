// The page of `rummy play`. The server knows the rules; this shows its screens and sends picks.
"use strict";

const FRAME_MS = 620;
const OWN_FRAME_MS = 380;
const PATIENCE_MS = 300;
const SHOWDOWN_MS = 1200; // For so long, no key leaves a showdown.
const PERSON = 0;
const MOST_BUTTONS = 5; // More would push the table out of a phone's view.

let table = null; // What never changes: the title, the names and the rules.
let game = location.hash.slice(1);
let order = localStorage.getItem("order") === "suit" ? "suit" : "rank";
let screen = null;
let shownAt = 0;
let asking = Promise.resolve(); // The last question about picked cards.
let isBusy = false;
let isHeedingHint = false; // From asking for a hint until the person turns to another card.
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
  return element("button", { ...attributes, click: once(action) }, ...withCards(label));
}

function once(action) {
  return () => {
    forbidRepeat();
    action();
  };
}

function notify(words) {
  byId("notice").textContent = words ?? "";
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
    const next = await request().catch(catchUp).finally(() => clearTimeout(waiting));
    await playFrames(next.frames);
    show(next);
    while (screen.shape !== tableShape()) show({ ...(await call("look")), notice: next.notice });
    if (next.refusal) refuse(next.refusal);
  } catch (error) {
    (error.status === 404 ? showTrouble : refuse)(error.message);
  } finally {
    isBusy = byId("offers").inert = false;
    document.body.ariaBusy = "false";
  }
}

// Another tab may have moved on in this game.
async function catchUp(error) {
  if (error.status !== 409) throw error;
  return { ...(await call("look")), refusal: error.message };
}

// For a question that changes nothing, but that finds this tab behind.
function recover(error) {
  return [404, 409].includes(error.status) ? change(() => Promise.reject(error)) : refuse(error.message);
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
      hurry = once(() => resolve(true));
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
  hurry();
}

function told([seat, words]) {
  return [element("b", {}, table.names[seat]), " ", ...withCards(words), ". "];
}

function show(next) {
  screen = next;
  shownAt = Date.now();
  isHeedingHint = false;
  remember();
  showUnfinished(screen.unfinished ?? []);
  notify(screen.notice ?? (screen.is_stuck ? "" : screen.fault));
  felt.show(screen.table, screen.frames.at(-1)?.seat);
  const latest = screen.news.slice(-2 * (table.names.length - 1)); // A turn and a call each.
  byId("news").replaceChildren(...latest.map((entry) => element("span", {}, ...told(entry))));
  byId("log").replaceChildren(...screen.log.map((entry) => element("li", {}, ...told(entry))).reverse());
  byId("sheet").replaceChildren(scoreSheet(screen.sheet));
  byId("hint").disabled = !screen.is_turn;
  byId("result-panel").hidden = !screen.showdown;
  byId("show-last").hidden = Boolean(screen.showdown) || !screen.sheet.rows.length;
  if (screen.showdown) showResult();
  else showOffers([], screen.prompt);
  if (screen.is_stuck) showTrouble(screen.fault);
}

function showUnfinished(games) {
  byId("unfinished").hidden = !games.length;
  byId("saved-games").replaceChildren(...games.map(({ game, label }) => element("option", { value: game }, label)));
}

function showResult() {
  const saved = screen.replay_command
    ? element("p", { class: "faint" }, "Saved. For a replay with every card: ", element("code", {}, screen.replay_command))
    : "";
  const verdict = screen.verdict ? element("p", { class: "verdict" }, screen.verdict) : "";
  byId("result").replaceChildren(verdict, showdownPanel(screen.showdown), saved);
  say(`${screen.showdown.headline} ${screen.verdict}`);
  const replay = { class: "button primary", href: `/replay/${game}`, target: "_blank", rel: "noreferrer" };
  byId("offers").replaceChildren(
    ...(screen.is_over
      ? [element("a", replay, "Watch the replay"), button("New game", newGame)]
      : [button("Next hand", () => change(() => call("deal")), { class: "primary" })]),
    screen.is_eliminated && !screen.is_over ? button("Skip to the end", () => change(dealToTheEnd)) : "",
    button("See the score", () => byId("result-panel").scrollIntoView(), { id: "to-score" }),
  );
}

async function showLastShowdown() {
  const last = await call("showdown");
  byId("last-table").innerHTML = last.table; // The server's own drawing, as on the felt.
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

// Hides the buttons, and returns one that shows them.
function folded(buttons) {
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
  if (buttons.length > MOST_BUTTONS) buttons.push(folded(buttons.slice(MOST_BUTTONS - 2)));
  if (hasPicks) buttons.push(button("Put back", () => pickOnly([]), { id: "put-back" }));
  byId("offers").replaceChildren(...buttons);
  const useful = screen.suggested.flatMap((offer) => offer.cards);
  felt.markPlaces("open", offers.map((offer) => offer.place));
  felt.markPlaces("advised", []);
  felt.markCards("advised", () => false);
  felt.markCards("useful", (name) => useful.includes(name));
  felt.markCards("idle", (name) => screen.playable.length > 0 && !screen.playable.includes(name));
  say(words);
}

function makeMove(offer) {
  return change(() => call("move", { moves: offer.moves }));
}

// Whether what was asked or pressed on that screen still applies.
function isStill(earlier) {
  return screen === earlier && !isBusy;
}

function askAboutPicks() {
  const cards = felt.picked.map((card) => card.dataset.card);
  const askedAt = screen;
  document.body.ariaBusy = "true";
  const question = (cards.length ? call("offers", { cards }) : Promise.resolve({ offers: [] }))
    .then((answer) => {
      if (asking === question && isStill(askedAt)) showOffers(answer.offers, answer.why_not || screen.prompt);
    })
    .catch((error) => isStill(askedAt) && recover(error))
    .finally(() => {
      if (asking === question && !isBusy) document.body.ariaBusy = "false";
    });
  return (asking = question);
}

function togglePick(card) {
  if (isBusy || !screen.is_turn) return;
  isHeedingHint = false;
  card.ariaPressed = String(card.ariaPressed !== "true");
  askAboutPicks();
}

function pickAlone(card) {
  felt.pick([]);
  togglePick(card);
}

function pickOnly(names) {
  isHeedingHint = false;
  felt.pick(names);
  return askAboutPicks();
}

// The server says what the gesture means. Only a click on the stock leaves the picked cards aside.
async function clickPlace(place, isDrop = false) {
  const clickedAt = screen;
  isHeedingHint = false;
  forbidRepeat();
  if (isBusy) return;
  await asking;
  if (!isStill(clickedAt) || !screen.is_turn) return;
  const cards = place === "stock" && !isDrop ? [] : felt.picked.map((card) => card.dataset.card);
  isBusy = true;
  document.body.ariaBusy = "true";
  const answer = await call("offers", { cards, place }).catch((error) => ({ error }));
  isBusy = false;
  if (answer.error) await recover(answer.error);
  else if (answer.offers.length === 1) await makeMove(answer.offers[0]);
  else if (answer.offers.length) showOffers(answer.offers, "That could be more than one move: choose below.");
  else refuse(answer.why_not);
  document.body.ariaBusy = "false";
}

// A hint that comes after a move, or after the person has picked other cards, is dropped.
async function showHint() {
  if (isBusy || !screen.is_turn) return;
  const askedAt = screen;
  let question = asking;
  const isWanted = () => isStill(askedAt) && asking === question;
  const waiting = setTimeout(() => isWanted() && say(`Asking ${table.adviser}…`), PATIENCE_MS);
  isHeedingHint = true;
  try {
    const hint = await call("hint").finally(() => clearTimeout(waiting));
    if (!isWanted()) return;
    felt.pick(hint.cards);
    await (question = askAboutPicks());
    if (isWanted()) showAdvice(hint);
  } catch (error) {
    if (!isWanted()) return;
    isHeedingHint = false;
    recover(error);
  }
}

function showAdvice(hint) {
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
  say(`Hint from ${table.adviser}: ${hint.label}`, "advice");
}

// Each table has a latest game of its own, so that a visit to another table loses none.
function remember() {
  game = screen.game ?? game;
  localStorage.setItem(table.identity, JSON.stringify({ game, serial: screen.serial, hasBegun: screen.has_begun }));
  if (location.hash !== `#${game}`) history.replaceState(null, "", `#${game}`);
}

async function open(notice) {
  const first = await call("open");
  return { ...first, notice: first.unsaved ? `The last game stays open until the table stops. ${first.unsaved}` : notice };
}

function newGame() {
  felt.moveCursor(0); // Or the next Enter would start yet another.
  change(async () => {
    await setTable();
    const now = await call("look").catch(() => null); // Another tab may have moved on.
    const isUnderWay = now?.has_begun && !now.is_over;
    return isUnderWay && !confirm("Leave this game? It is saved, and you can resume it.") ? now : open();
  });
}

function resumeChosen() {
  felt.moveCursor(0);
  change(() => call("look", { game: byId("saved-games").value, serial: null }));
}

// The button is chosen once the picked cards' buttons have come.
async function pressButton(choose) {
  const pressedAt = screen;
  forbidRepeat();
  if (isBusy) return;
  await asking;
  if (isStill(pressedAt) && !(screen.showdown && Date.now() - shownAt < SHOWDOWN_MS)) choose()?.click();
}

// Enter makes only a move that the person has picked the cards for, or asked for as a hint.
function pressEnter(card) {
  const find = (selector) => () => byId("offers").querySelector(selector);
  if (screen.showdown) pressButton(find(".primary"));
  else if (isHeedingHint) pressButton(find(".advised"));
  else if (card?.ariaPressed === "false") (find(".advised")() ? pickAlone : togglePick)(card);
  else if (felt.picked.length) pressButton(find(".primary"));
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]") || !screen) return;
  const key = event.key.toLowerCase();
  const card = event.target.closest("[data-held]");
  if (event.target.closest("select") || (event.target.closest("button, a") && (key === "enter" || key === " "))) return;
  if (hurry && key !== "tab" && !event.repeat) hurry();
  else if (key === "arrowleft") felt.moveCursor(card ? -1 : 0);
  else if (key === "arrowright") felt.moveCursor(card ? 1 : 0);
  else if (event.repeat) return; // A key held down must not play move after move.
  else if (card && key === " ") togglePick(card);
  else if (key === "enter") pressEnter(card);
  else if (/^[1-9]$/.test(key)) pressButton(() => byId("offers").querySelectorAll(":scope > :not([hidden], #put-back)")[key - 1]);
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
  byId("note").textContent = table.note;
  byId("deck").innerHTML = table.deck;
  byId("rules-text").replaceChildren(...table.rules.map((paragraph) => element("p", {}, paragraph)));
  const row = ({ name, value, is_changed }) =>
    element("tr", { class: is_changed && "changed" }, element("td", {}, name), element("td", {}, value));
  byId("options").replaceChildren(...table.options.map(row));
}

// The game in the address; or else this table's latest; or else a new one.
async function resume() {
  await setTable();
  const latest = JSON.parse(localStorage.getItem(table.identity));
  let refusal = "";
  for (const key of new Set([game, latest?.game].filter(Boolean))) {
    try {
      const kept = await call("look", { game: key, serial: key === latest?.game ? latest.serial : null });
      return { ...kept, notice: refusal ? `This is your latest game at this table, because ${refusal}.` : null };
    } catch (error) {
      if (error.status !== 404) throw error;
      if (key === game || latest.hasBegun) refusal ||= error.message;
    }
  }
  return open(refusal ? `This is a new game, because ${refusal}.` : null);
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
keepFocusOffButtons(document.querySelector("aside"));
keepFocusOffButtons(byId("unfinished"));
byId("hint").addEventListener("click", once(showHint));
byId("sort").addEventListener("click", sortTheOtherWay);
byId("new-game").addEventListener("click", once(newGame));
byId("resume").addEventListener("click", once(resumeChosen));
byId("show-rules").addEventListener("click", () => byId("rules").showModal());
byId("close-rules").addEventListener("click", () => byId("rules").close());
byId("show-last").addEventListener("click", () => showLastShowdown().catch(recover));
byId("close-last").addEventListener("click", () => byId("last").close());
byId("last").addEventListener("close", () => byId("last-table").replaceChildren());
addEventListener("click", skipOnClick, { capture: true });
NARROW.addEventListener("change", () => change(() => call("look")));
addEventListener("keydown", onKey);
addEventListener("focusin", () => (isHeedingHint = false));
change(resume).then(() => byId("turn").scrollIntoView({ block: "nearest" }));

// The page of `rummy play`. The server knows the rules; this shows its screens and sends picks.
"use strict";

const FRAME_MS = 620;
const OWN_FRAME_MS = 380;
const PATIENCE_MS = 300;
const SHOWDOWN_MS = 1200; // For so long, no key leaves a showdown.
const PERSON = 0;

let table = null; // What never changes: the title, the names and the rules.
let game = location.hash.slice(1) || localStorage.getItem("game");
let order = localStorage.getItem("order") === "suit" ? "suit" : "rank";
let screen = null;
let shownAt = 0;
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

// Another tab may have moved on in this game, or left it for a new one.
async function catchUp(error) {
  const latest = localStorage.getItem("game");
  if (error.status === 409) return { ...(await call("look")), refusal: error.message };
  if (error.status !== 404 || !latest || latest === game) throw error;
  const live = await call("look", { game: latest });
  remember(latest);
  return { ...live, notice: "This tab's game was closed, so here is your latest one." };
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
  shownAt = Date.now();
  notify(screen.notice ?? (screen.is_stuck ? "" : screen.fault));
  felt.show(screen.table, screen.frames.at(-1)?.seat);
  const latest = screen.news.slice(-2 * (table.names.length - 1)); // A turn and a call each.
  byId("news").replaceChildren(...latest.map((entry) => element("span", {}, ...told(entry))));
  byId("log").replaceChildren(...screen.log.map((entry) => element("li", {}, ...told(entry))).reverse());
  byId("sheet").replaceChildren(scoreSheet(screen.sheet));
  byId("sheet").querySelector(".scrolls").scrollTop = Number.MAX_SAFE_INTEGER;
  byId("hint").disabled = !screen.is_turn;
  byId("result-panel").hidden = !screen.showdown;
  byId("show-last").hidden = Boolean(screen.showdown) || !screen.sheet.rows.length;
  if (screen.showdown) showResult();
  else showOffers([], screen.prompt);
  if (screen.is_stuck) showTrouble(screen.fault);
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
  byId("last").scrollTop = 0;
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
  const offers = hasPicks ? forPicked : screen.offers;
  const listed = hasPicks && offers.length ? offers : [...screen.offers, ...(hasPicks ? [] : screen.suggested)];
  const buttons = listed.map((offer, index) => offerButton(offer, index === 0));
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

function askAboutPicks() {
  const cards = felt.picked.map((card) => card.dataset.card);
  document.body.ariaBusy = "true";
  const question = (cards.length ? call("offers", { cards }) : Promise.resolve({ offers: [] }))
    .then((answer) => {
      if (asking === question && !isBusy) showOffers(answer.offers, answer.why_not || screen.prompt);
    })
    .catch(recover)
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

// The server says what the gesture means. Only a click on the stock leaves the picked cards aside.
async function clickPlace(place, isDrop = false) {
  await asking;
  if (isBusy || !screen.is_turn) return;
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
    recover(error);
  }
}

function remember(key) {
  game = key;
  localStorage.setItem("game", key);
  history.replaceState(null, "", `#${key}`);
}

async function open(notice) {
  const first = await call("open");
  remember(first.game);
  return { ...first, notice: first.unsaved ? `The last game stays open until the table stops. ${first.unsaved}` : notice };
}

function newGame() {
  felt.moveCursor(0); // Or the next Enter would start yet another.
  const isUnderWay = screen && !screen.is_over && (screen.sheet.rows.length || screen.log.some(([seat]) => seat === PERSON));
  if (!isUnderWay || confirm("Leave this game? It will be saved as unfinished.")) change(() => setTable().then(() => open()));
}

async function pressButton(number) {
  await asking;
  if (screen.showdown && Date.now() - shownAt < SHOWDOWN_MS) return;
  const shown = byId("offers").children[number];
  if (shown?.id !== "put-back") shown?.click();
}

// Enter on such a card picks it, since the first button would play other cards.
function awaitsPick(card) {
  const isAdvised = byId("offers").firstElementChild?.classList.contains("advised");
  return card.ariaPressed !== "true" && screen.playable.length > 0 && !isAdvised;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]") || !screen) return;
  const key = event.key.toLowerCase();
  const card = event.target.closest("[data-held]");
  if (event.target.closest("button, a") && (key === "enter" || key === " ")) return;
  if (hurry && key !== "tab" && !event.repeat) hurry();
  else if (key === "arrowleft") felt.moveCursor(card ? -1 : 0);
  else if (key === "arrowright") felt.moveCursor(card ? 1 : 0);
  else if (event.repeat) return; // A key held down must not play move after move.
  else if (card && (key === " " || (key === "enter" && awaitsPick(card)))) togglePick(card);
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
  if (!game) return open();
  try {
    const kept = await call("look").catch(catchUp);
    remember(game);
    return kept;
  } catch (error) {
    if (error.status !== 404) throw error;
    return open(`This is a new game, because ${error.message}.`);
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
keepFocusOffButtons(document.querySelector("aside"));
byId("hint").addEventListener("click", showHint);
byId("sort").addEventListener("click", sortTheOtherWay);
byId("new-game").addEventListener("click", (event) => isRepeated(event) || newGame());
byId("show-rules").addEventListener("click", () => byId("rules").showModal());
byId("close-rules").addEventListener("click", () => byId("rules").close());
byId("show-last").addEventListener("click", () => showLastShowdown().catch(recover));
byId("close-last").addEventListener("click", () => byId("last").close());
byId("last").addEventListener("close", () => byId("last-table").replaceChildren());
addEventListener("click", skipOnClick, { capture: true });
NARROW.addEventListener("change", () => change(() => call("look")));
addEventListener("keydown", onKey);
change(resume).then(() => byId("turn").scrollIntoView({ block: "nearest" }));

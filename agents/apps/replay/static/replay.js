
// The page is a function of the replay's state, which the controls change.

const STEP_MILLISECONDS = 900;
const SCORING_MILLISECONDS = 3500;
const UNFINISHED = "The record stops here, with the game unfinished.";

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

class Replay {
  at = 0;
  viewpointIndex = 0;
  judgeIndex = 0;
  timer = null;
  listening = new AbortController();

  // A page that holds several replays gives `address`, the part of the address that names this one.
  constructor(data, address = {}) {
    Object.assign(this, data, { address });
    this.end = this.steps.length - 1;
    this.fillMenus();
    this.listen();
    this.readHash();
  }

  close() {
    this.listening.abort();
    clearTimeout(this.timer);
    clearTimeout(this.hashTimer);
  }

  get viewpoint() {
    return this.viewpoints[this.viewpointIndex];
  }

  get judge() {
    return this.judges[this.judgeIndex];
  }

  // The table's records call the human "You".
  nameInSentence(seat) {
    return this.names[seat] === "You" ? "you" : this.names[seat];
  }

  frame(at) {
    return this.frames[at][this.viewpointIndex];
  }

  // Return whether this viewpoint may see the mover's cards, and so its choices.
  isVisible(at) {
    const step = this.steps[at];
    return "played" in step && (this.viewpoint.seesAll || step.mover === this.viewpoint.seat);
  }

  opinion(at) {
    return this.isVisible(at) ? this.judge?.opinions[at] : undefined;
  }

  differs(at) {
    const moves = this.opinion(at)?.moves;
    return Boolean(moves) && moves[0].action !== this.steps[at].played.action;
  }

  disagreement(direction) {
    for (let at = this.at + direction; this.steps[at]; at += direction) {
      if (this.differs(at)) return at;
    }
    return this.at;
  }

  // Return the first and last step of a hand.
  handRange(hand = this.steps[this.at].hand) {
    const isIn = (step) => step.hand === hand;
    return [this.steps.findIndex(isIn), this.steps.findLastIndex(isIn)];
  }

  fillMenus() {
    const fill = (id, options) => {
      byId(id).replaceChildren(...options.map(([value, words]) => element("option", { value }, words)));
      byId(id).hidden = options.length < 2;
    };
    const viewpointName = (side) => (side.seesAll ? "All cards" : `As ${this.nameInSentence(side.seat)} saw it`);
    const hands = range(this.steps[0].hand, this.steps[this.end].hand);
    fill("side", this.viewpoints.map((side, number) => [number, viewpointName(side)]));
    fill("hand", hands.map((hand) => [hand, `Hand ${hand}`]));
    fill("agent", this.judges.map((judge, number) => [number, judge.name]));
    const only = this.viewpoints.length === 1 ? `${viewpointName(this.viewpoint)}. ` : "";
    byId("title").textContent = `Replay of ${this.title}`;
    byId("caption").textContent = only + this.caption;
    byId("result").textContent = this.result;
    byId("slider").max = this.end;
    byId("judge").hidden = byId("differs").hidden = byId("previous-difference").hidden = !this.judges.length;
    byId("belief-panel").hidden = !this.beliefs;
    document.querySelector("main").hidden = false;
  }

  listen() {
    const targets = {
      first: () => 0,
      back: () => this.at - 1,
      next: () => this.at + 1,
      last: () => this.end,
      differs: () => this.disagreement(1),
      "previous-difference": () => this.disagreement(-1),
    };
    const keys = {
      Home: targets.first,
      ArrowLeft: targets.back,
      ArrowRight: targets.next,
      End: targets.last,
      d: targets.differs,
      D: targets["previous-difference"],
      "[": () => this.handRange(this.steps[Math.max(this.at - 1, 0)].hand)[0],
      "]": () => this.handRange()[1] + 1,
    };
    for (const [id, target] of Object.entries(targets)) byId(id).onclick = () => this.go(target());
    byId("play").onclick = () => this.togglePlay();
    byId("belief-panel").ontoggle = () => this.showBelief();
    byId("slider").oninput = ({ target }) => this.go(Number(target.value));
    byId("hand").onchange = ({ target }) => this.go(this.handRange(Number(target.value))[0]);
    for (const [id, key] of [["side", "viewpointIndex"], ["agent", "judgeIndex"]]) {
      byId(id).onchange = ({ target }) => {
        this[key] = Number(target.value);
        this.show();
      };
    }
    const onKey = (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key in keys) this.go(keys[event.key]());
      else if (event.key.toLowerCase() === "b") toggleBelief();
      else if (event.key === " " && !event.target.closest("a, button, select, summary")) this.togglePlay();
      else return;
      event.preventDefault();
    };
    const { signal } = this.listening;
    addEventListener("keydown", onKey, { signal });
    addEventListener("hashchange", () => this.readHash(), { signal });
    NARROW.addEventListener("change", () => this.show(), { signal });
  }

  readHash() {
    const given = new URLSearchParams(location.hash.slice(1));
    const agent = Number(given.get("agent")) - 1;
    const side = this.viewpoints.findIndex((one) => this.keyOf(one) === given.get("side"));
    this.viewpointIndex = Math.max(side, 0);
    this.judgeIndex = this.judges[agent] ? agent : 0;
    this.go(given.has("step") ? parseInt(given.get("step")) - 1 || 0 : (this.opens_at ?? 0));
  }

  // Wait a moment, since browsers limit how often the address may change.
  writeHash() {
    const address = new URLSearchParams({ ...this.address, step: this.at + 1, side: this.keyOf(this.viewpoint) });
    if (this.judgeIndex) address.set("agent", this.judgeIndex + 1);
    clearTimeout(this.hashTimer);
    this.hashTimer = setTimeout(() => history.replaceState(null, "", `#${address}`), 100);
  }

  keyOf(side) {
    return side.seesAll ? "all" : String(side.seat);
  }

  go(at, isPlaying = false) {
    clearTimeout(this.timer);
    this.at = Math.min(Math.max(at, 0), this.end);
    const wait = this.steps[this.at].isScored ? SCORING_MILLISECONDS : STEP_MILLISECONDS;
    const continues = isPlaying && this.at < this.end;
    this.timer = continues ? setTimeout(() => this.go(this.at + 1, true), wait) : null;
    this.show();
  }

  togglePlay() {
    if (this.timer) this.go(this.at);
    else this.go(this.at === this.end ? 0 : this.at + 1, true);
  }

  show() {
    const step = this.steps[this.at];
    const { showdown } = this.frame(this.at);
    this.showTable();
    this.showControls();
    this.showMoves();
    if (this.judge) this.showOpinion();
    if (this.costs) this.showCosts();
    this.showBelief();
    byId("scoring").hidden = !showdown;
    byId("showdown").replaceChildren(showdown ? showdownPanel(showdown) : "");
    byId("sheet").replaceChildren(scoreSheet(this.sheets[step.hand - (step.isScored ? 0 : 1)]));
    this.writeHash();
  }

  showTable() {
    const [width, height, ...parts] = this.frame(this.at)[tableShape()];
    byId("table").setAttribute("viewBox", `0 0 ${width} ${height}`);
    byId("table").innerHTML = parts.map((part) => this.parts[part]).join("");
    const plateDot = (seat) => byId("table").querySelector(`[data-seat="${seat}"] circle`);
    this.colours = this.names.map((_, seat) => plateDot(seat).getAttribute("fill"));
    if (this.isVisible(this.at)) this.mark("played", this.steps[this.at].played);
  }

  // Highlight a move's cards and its place on the table. With no move, clear the highlights.
  mark(kind, move) {
    const table = byId("table");
    for (const marked of table.querySelectorAll(`.${kind}`)) marked.classList.remove(kind);
    if (!move) return;
    const hand = table.querySelector(`[data-seat="${this.steps[this.at].mover}"]`);
    for (const card of move.cards) {
      const copies = hand.querySelectorAll(`[data-card="${card}"]:not(.${kind})`);
      copies[copies.length - 1]?.classList.add(kind); // Loose cards come after melded ones.
    }
    if (move.place === "pile" && move.cards.length) return; // It would seem to take the top card.
    table.querySelector(`[data-place="${move.place}"]`)?.classList.add(kind);
  }

  showControls() {
    byId("now").replaceChildren(...this.situation());
    byId("count").textContent = `${this.at + 1} / ${this.end + 1}`;
    byId("slider").value = this.at;
    byId("hand").value = this.steps[this.at].hand;
    byId("side").value = this.viewpointIndex;
    byId("play").textContent = this.timer ? "Pause" : "Play";
    byId("first").disabled = byId("back").disabled = this.at === 0;
    byId("last").disabled = byId("next").disabled = this.at === this.end;
    byId("differs").disabled = this.disagreement(1) === this.at;
    byId("previous-difference").disabled = this.disagreement(-1) === this.at;
  }

  // From a seat's side, the other seats' costs would give their cards away.
  showCosts() {
    const moves = this.costs.moves.filter(({ step }) => this.isVisible(step));
    const hasHands = this.steps[0].hand < this.steps[this.end].hand;
    const item = ({ step, cost, interval, instead }) => {
      const { hand, mover, played } = this.steps[step];
      const place = [hasHands && `Hand ${hand}`, this.viewpoint.seesAll && this.names[mover]].filter(Boolean).join(", ");
      const line = (kind, words, figure) =>
        element("span", { class: kind }, element("span", {}, ...words), element("span", { class: "number" }, figure));
      const button = element(
        "button",
        { click: () => this.go(step), "aria-current": step === this.at && "step" },
        line("cost", [place && `${place}: `, ...withCards(played.label)], formatValue(-cost)),
        line("faint", ["Better: ", ...withCards(instead.label)], `${formatValue(-interval[1])} to ${formatValue(-interval[0])}`),
      );
      return element("li", {}, button);
    };
    byId("review").hidden = false;
    byId("regrets").replaceChildren(...moves.map(item));
    byId("cost-meaning").textContent = (!moves.length && this.costs.none) || this.costs.meaning;
  }

  // With all cards shown, it is the belief of the seat at the bottom of the picture.
  showBelief() {
    if (!this.beliefs || !byId("belief-panel").open) return byId("belief").replaceChildren();
    const { seat } = this.viewpoint;
    const whose = element("p", { class: "faint" }, `This uses only what ${this.nameInSentence(seat)} could see.`);
    const { seats, meaning } = this.beliefs;
    byId("belief").replaceChildren(whose, ...beliefPanel(seats[seat][this.at], this.names, meaning));
  }

  // Say what has just happened, and who is to move.
  situation() {
    const step = this.steps[this.at];
    if (step.isScored) return withCards(this.frame(this.at).showdown.headline);
    const past = this.at > this.handRange()[0] ? [...this.describeMove(this.at - 1), ". "] : [];
    const next = "mover" in step ? `To move: ${this.nameInSentence(step.mover)}.` : UNFINISHED;
    return [...past, element("span", { class: "faint" }, next)];
  }

  describeMove(at) {
    const step = this.steps[at];
    const fallback = this.isVisible(at) ? `chose “${step.played.label}”` : "began a move";
    const words = withCards(this.frame(at).description || fallback);
    return [element("b", {}, this.names[step.mover]), " ", ...words];
  }

  showMoves() {
    const list = byId("moves");
    const [first, last] = this.handRange();
    const scrolled = list.scrollTop;
    list.replaceChildren(...range(first, last).map((at) => this.moveItem(at)));
    const item = list.children[this.at - first];
    const top = item.offsetTop - scrolled; // Only the list scrolls, and never the page.
    const isInSight = top >= item.offsetHeight && top + item.offsetHeight <= list.clientHeight;
    list.scrollTop = isInSight ? scrolled : item.offsetTop - list.clientHeight / 2;
  }

  moveItem(at) {
    const step = this.steps[at];
    const dot = element("span", { class: "dot" });
    let words = [step.isScored ? "The hand is scored." : UNFINISHED];
    if ("mover" in step) {
      dot.style.background = this.colours[step.mover];
      // A move yet to come would give away a card that the seat does not know yet.
      const isKnown = this.viewpoint.seesAll || at < this.at;
      words = isKnown ? this.describeMove(at) : [element("b", {}, this.names[step.mover]), " …"];
    }
    const title = `${this.judge?.name} would have played differently`;
    const button = element(
      "button",
      { click: () => this.go(at), tabindex: -1, "aria-current": at === this.at && "step" },
      dot,
      element("span", {}, ...words),
      this.differs(at) ? element("span", { class: "differs", title }, "≠") : "",
    );
    return element("li", { class: at > this.at && "later" }, button);
  }

  showOpinion() {
    const { judge, at } = this;
    const step = this.steps[at];
    const opinion = this.opinion(at);
    const name = this.judges.length > 1 ? "" : element("span", { class: "name" }, judge.name);
    const secret = `This seat cannot see the cards held by ${this.nameInSentence(step.mover)}.`;
    const point = (move) => this.mark("pointed", move);
    byId("judge-name").replaceChildren("Opinion of ", name);
    byId("agent").value = this.judgeIndex;
    byId("judge").classList.toggle("has-policy", Boolean(judge.unit));
    byId("judge").classList.toggle("idle", !("mover" in step));
    byId("opinion").replaceChildren(
      ...(opinion
        ? opinionRows(judge, opinion, step.played, point)
        : ["mover" in step ? element("p", { class: "faint" }, secret) : ""]),
    );
    byId("chart").replaceChildren(judge.unit ? this.chart() : "");
    byId("meaning").textContent =
      judge.unit?.meaning ?? "This agent gives only its choice: it has no probabilities or value.";
  }

  chart() {
    const known = range(...this.handRange()).filter((at) => this.opinion(at));
    const lines = this.colours.map((colour, seat) => ({
      colour,
      isDashed: this.viewpoint.seesAll && this.colours.indexOf(colour) < seat, // A partner's line is dashed.
      points: known
        .filter((at) => this.steps[at].mover === seat)
        .map((at) => [at, this.opinion(at).value]),
    }));
    return valueChart(lines, this.handRange(), this.at, (at) => this.go(at));
  }
}

keepFocusOffButtons(document.body);

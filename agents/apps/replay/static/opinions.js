
// What an agent makes of one decision.

function percent(probability) {
  if (probability < 0.001) return "< 0.1%";
  return probability > 0.999 && probability < 1 ? "> 99.9%" : `${(100 * probability).toFixed(1)}%`;
}

// `point` is called with a move while the mouse is on its row, and then with nothing.
function choiceRow(move, played, remark, point) {
  const isPlayed = move.action === played.action;
  const bar = element("span", { class: "bar" });
  bar.style.width = `${100 * (move.probability ?? 0)}%`;
  return element(
    "div",
    {
      class: isPlayed ? "choice played" : "choice",
      mouseenter: () => point(move),
      mouseleave: () => point(),
    },
    bar,
    element("span", { class: "label" }, ...withCards(move.label)),
    isPlayed ? element("span", { class: "tag" }, "played") : "",
    element("span", { class: "number" }, remark),
  );
}

function thoughtRows(mind, thought, played, point) {
  if (thought.error) return [element("p", { class: "failed" }, `It failed here: ${thought.error}`)];
  if (!mind.unit) {
    const [choice] = thought.moves;
    const rows = [choiceRow(choice, played, "its choice", point)];
    return choice.action === played.action ? rows : [...rows, choiceRow(played, played, "", point)];
  }
  const value = element("b", {}, `${rounded(thought.value)} ${mind.unit.name}`.replace(" %", "%"));
  const more = `${thought.unlisted} more, each under 0.1%`;
  return [
    element("p", { class: "value" }, "Value to the mover", value),
    ...thought.moves.map((move) => choiceRow(move, played, percent(move.probability), point)),
    thought.unlisted ? element("p", { class: "faint" }, more) : "",
  ];
}


// These functions show a judge's opinion of one decision, and its values over a hand.

function percent(probability) {
  if (probability < 0.001) return "< 0.1%";
  return probability > 0.999 && probability < 1 ? "> 99.9%" : `${(100 * probability).toFixed(1)}%`;
}

// `highlight` is called with a move while the mouse is on its row, and then with nothing.
function choiceRow(move, played, remark, highlight) {
  const isPlayed = move.action === played.action;
  const bar = element("span", { class: "bar" });
  bar.style.width = `${100 * (move.probability ?? 0)}%`;
  return element(
    "div",
    {
      class: isPlayed ? "choice played" : "choice",
      mouseenter: () => highlight(move),
      mouseleave: () => highlight(),
    },
    bar,
    element("span", { class: "label" }, ...withCards(move.label)),
    isPlayed ? element("span", { class: "tag" }, "played") : "",
    element("span", { class: "number" }, remark),
  );
}

function opinionRows(judge, opinion, played, highlight) {
  if (opinion.error) return [element("p", { class: "failed" }, `It failed here: ${opinion.error}`)];
  if (!judge.unit) {
    const [choice] = opinion.moves;
    const rows = [choiceRow(choice, played, "its choice", highlight)];
    return choice.action === played.action ? rows : [...rows, choiceRow(played, played, "", highlight)];
  }
  const value = element("b", {}, `${formatValue(opinion.value)} ${judge.unit.name}`.replace(" %", "%"));
  const more = `${opinion.unlisted} more, each under 0.1%`;
  return [
    element("p", { class: "value" }, "Value to the mover", value),
    ...opinion.moves.map((move) => choiceRow(move, played, percent(move.probability), highlight)),
    opinion.unlisted ? element("p", { class: "faint" }, more) : "",
  ];
}

function formatValue(value) {
  const size = Math.abs(value);
  return signed(Number(value.toFixed(size >= 100 ? 0 : size >= 1 ? 1 : 2)));
}

// Draw a line for each seat. Each of `lines` has `colour`, `isDashed` and `points` as [step, value].
function valueChart(lines, [first, last], current, go) {
  const [width, height, left, margin] = [304, 76, 40, 7];
  const values = lines.flatMap((line) => line.points.map(([, value]) => value));
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const stride = (width - left - margin) / Math.max(last - first, 1);
  const x = (step) => left + (step - first) * stride;
  const y = (value) => margin + ((high - value) / (high - low || 1)) * (height - 2 * margin);
  const label = (value) => svgElement("text", { x: left - 6, y: y(value) + 3.5 }, formatValue(value));
  const chart = svgElement(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The value over this hand" },
    svgElement("line", { class: "zero", x1: left, x2: x(last), y1: y(0), y2: y(0) }),
    svgElement("line", { class: "cursor", x1: x(current), x2: x(current), y1: 0, y2: height }),
    ...[...new Set([low, high])].map(label),
  );
  for (const { colour, isDashed, points } of lines) {
    const path = points.map(([step, value]) => `${x(step)},${y(value)}`).join(" ");
    const dashes = isDashed ? "3 2" : "none";
    chart.append(svgElement("polyline", { points: path, stroke: colour, "stroke-dasharray": dashes }));
    for (const [step, value] of points) {
      if (step !== current && points.length > 1) continue;
      chart.append(svgElement("circle", { cx: x(step), cy: y(value), r: 3.5, fill: colour }));
    }
  }
  chart.addEventListener("click", (event) => {
    const box = chart.getBoundingClientRect();
    const step = first + (((event.clientX - box.left) * width) / box.width - left) / stride;
    go(Math.min(Math.max(Math.round(step), first), last));
  });
  return chart;
}

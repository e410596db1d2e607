
// The value that an agent gives at each decision of one hand, a line for each seat.

function shape(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

function rounded(value) {
  const size = Math.abs(value);
  return signed(Number(value.toFixed(size >= 100 ? 0 : size >= 1 ? 1 : 2)));
}

// Each of `lines` has `colour`, `isDashed` and `points` as [step, value]. A click calls `go`.
function valueChart(lines, [first, last], current, go) {
  const [width, height, left, margin] = [304, 76, 40, 7];
  const values = lines.flatMap((line) => line.points.map(([, value]) => value));
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const stride = (width - left - margin) / Math.max(last - first, 1);
  const x = (step) => left + (step - first) * stride;
  const y = (value) => margin + ((high - value) / (high - low || 1)) * (height - 2 * margin);
  const label = (value) => shape("text", { x: left - 6, y: y(value) + 3.5 }, rounded(value));
  const chart = shape(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The value over this hand" },
    shape("line", { class: "zero", x1: left, x2: x(last), y1: y(0), y2: y(0) }),
    shape("line", { class: "cursor", x1: x(current), x2: x(current), y1: 0, y2: height }),
    ...[...new Set([low, high])].map(label),
  );
  for (const { colour, isDashed, points } of lines) {
    const path = points.map(([step, value]) => `${x(step)},${y(value)}`).join(" ");
    const dashes = isDashed ? "3 2" : "none";
    chart.append(shape("polyline", { points: path, stroke: colour, "stroke-dasharray": dashes }));
    for (const [step, value] of points) {
      if (step !== current && points.length > 1) continue;
      chart.append(shape("circle", { cx: x(step), cy: y(value), r: 3.5, fill: colour }));
    }
  }
  chart.addEventListener("click", (event) => {
    const box = chart.getBoundingClientRect();
    const step = first + (((event.clientX - box.left) * width) / box.width - left) / stride;
    go(Math.min(Math.max(Math.round(step), first), last));
  });
  return chart;
}

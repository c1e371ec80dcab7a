// Line charts with a line for each seat over the game's moves. Frame 0 is the deal, and frame n follows move n.

const CHART = { width: 280, height: 128, left: 38, right: 270, top: 8, bottom: 110 };

const gameFrames = data.frames;
const LAST_FRAME = gameFrames.length - 1;
const roundStarts = [...gameFrames.keys()].filter((n) => gameFrames[n].round !== gameFrames[n - 1]?.round);
const chartX = (frame) => CHART.left + ((CHART.right - CHART.left) * frame) / Math.max(LAST_FRAME, 1);

// A round number that cuts the range into at most `most` steps.
function tickStep(range, most) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(range / most)));
  return [1, 2, 5, 10].map((times) => times * unit).find((step) => range / step <= most);
}

function chartAxes(lowest, highest, chartY, unit) {
  const nodes = [];
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor, fill: "#55626d" }, text);
  const step = tickStep(highest - lowest, 5);
  for (let value = Math.ceil(lowest / step) * step; value <= highest; value += step) {
    nodes.push(svg("path", { d: `M${CHART.left} ${chartY(value)}H${CHART.right}`, stroke: "#e3dfd3" }));
    nodes.push(label(CHART.left - 4, chartY(value) + 4, "end", `${value}${unit}`));
  }
  const every = tickStep(roundStarts.length, 6);
  for (const frame of roundStarts.filter((_, place) => place % every === 0)) {
    nodes.push(label(chartX(frame), CHART.height - 3, "middle", `R${gameFrames[frame].round}`));
  }
  return nodes;
}

// `points` are [frame, a value for each seat]; `falls` are [frame, seat]: the step of that seat's line to that frame is drawn thick.
function lineChart(id, label, points, { unit = "", top = 1, isStepped = false, falls = [] }) {
  const values = points.flatMap(([, row]) => row);
  const lowest = values.reduce((one, other) => Math.min(one, other), 0);
  const highest = values.reduce((one, other) => Math.max(one, other), top);
  const chartY = (value) => CHART.bottom - ((CHART.bottom - CHART.top) * (value - lowest)) / (highest - lowest);
  const spot = ([frame, row], seat) => [chartX(frame).toFixed(1), chartY(row[seat]).toFixed(1)];
  const lines = seats.map(({ colour, shape }, seat) => {
    const steps = points.map((point) => spot(point, seat)).map(([x, y]) => (isStepped ? `H${x}V${y}` : `L${x} ${y}`));
    const d = `M${spot(points[0], seat).join(" ")}${steps.join("")}`;
    // Markers along the line, staggered by seat, identify it without relying on colour.
    const first = (seat + 1) / (seats.length + 1) / 2;
    const markers = [first, 0.5 + first, 1].map((share) => {
      const at = spot(points[Math.round(share * (points.length - 1))], seat);
      return svg("path", { d: shape, fill: colour, transform: `translate(${at.join(" ")})scale(0.38)` });
    });
    return [svg("path", { class: "score", d, fill: "none", stroke: colour, "stroke-width": 1.7 }), ...markers];
  });
  const marked = falls.map(([frame, seat]) => {
    const [from, to] = [frame - 1, frame].map((wanted) => spot(points.find(([at]) => at === wanted), seat));
    const style = { stroke: seats[seat].colour, "stroke-width": 4.5, "stroke-linecap": "round" };
    return svg("path", { class: "fall", "data-move": frame, d: `M${from.join(" ")}L${to.join(" ")}`, ...style });
  });
  const seek = (event) => {
    if (!event.buttons) return;
    const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());
    goTo(Math.round(((x - CHART.left) / (CHART.right - CHART.left)) * LAST_FRAME));
  };
  const viewBox = `0 0 ${CHART.width} ${CHART.height}`;
  const chart = svg(
    "svg",
    { id, class: "chart", viewBox, role: "img", "aria-label": label, onpointerdown: seek, onpointermove: seek },
    chartAxes(lowest, highest, chartY, unit),
    lines,
    marked,
    svg("path", { class: "cursor", stroke: "#22303c", "stroke-dasharray": "2 2" }),
  );
  return chart;
}

function moveCursors(frame) {
  for (const cursor of document.querySelectorAll(".cursor")) {
    cursor.setAttribute("d", `M${chartX(frame)} ${CHART.top - 4}V${CHART.bottom + 3}`);
  }
}

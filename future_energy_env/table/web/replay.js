// The replay's page. Frame 0 is the deal, and frame n the position after move n.

const replay = JSON.parse($("data").textContent);
const moments = replay.frames;
const LAST = moments.length - 1;
const MOVE_MILLISECONDS = 650;
const CHART = { width: 280, height: 130, left: 26, right: 268, top: 8, bottom: 114 };

seats = replay.seats;
let shown = 0;
let runTimer = null;

const allScores = moments.flatMap(({ scores }) => scores);
const highest = allScores.reduce((one, other) => Math.max(one, other), 1);
const lowest = allScores.reduce((one, other) => Math.min(one, other), 0);
const chartX = (frame) => CHART.left + ((CHART.right - CHART.left) * frame) / Math.max(LAST, 1);
const chartY = (score) =>
  CHART.bottom - ((CHART.bottom - CHART.top) * (score - lowest)) / (highest - lowest);
const roundStarts = [...moments.keys()].filter((n) => moments[n].round !== moments[n - 1]?.round);

// A round number that cuts the range into at most `most` steps.
function tickStep(range, most) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(range / most)));
  return [1, 2, 5, 10].map((times) => times * unit).find((step) => range / step <= most);
}

function chartAxes() {
  const nodes = [];
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor, fill: "#5f6d79" }, text);
  const step = tickStep(highest - lowest, 5);
  for (let score = Math.ceil(lowest / step) * step; score <= highest; score += step) {
    const y = chartY(score);
    nodes.push(svg("path", { d: `M${CHART.left} ${y}H${CHART.right}`, stroke: "#e3dfd3" }));
    nodes.push(label(CHART.left - 4, y + 3, "end", score));
  }
  const every = tickStep(roundStarts.length, 6);
  for (const frame of roundStarts.filter((_, place) => place % every === 0)) {
    nodes.push(label(chartX(frame), CHART.height - 2, "middle", `R${moments[frame].round}`));
  }
  return nodes;
}

function scoreLine({ colour, shape }, seat) {
  const steps = moments.map(({ scores }, n) => `H${chartX(n).toFixed(1)}V${chartY(scores[seat]).toFixed(1)}`);
  const d = `M${chartX(0)} ${chartY(moments[0].scores[seat])}${steps.join("")}`;
  // Markers along the line, staggered by seat, say whose it is without its colour.
  const shares = [(seat + 1) / (seats.length + 1) / 2, 0.5 + (seat + 1) / (seats.length + 1) / 2, 1];
  const markers = shares.map((share) => {
    const frame = Math.round(share * LAST);
    const transform = `translate(${chartX(frame)} ${chartY(moments[frame].scores[seat])})scale(0.38)`;
    return svg("path", { d: shape, fill: colour, transform });
  });
  const line = svg("path", { class: "score", d, fill: "none", stroke: colour, "stroke-width": 1.7 });
  return [line, ...markers];
}

function buildChart() {
  const seek = (event) => {
    if (!event.buttons) return;
    const { x, width } = $("chart").getBoundingClientRect();
    const across = ((event.clientX - x) / width) * CHART.width;
    goTo(Math.round(((across - CHART.left) / (CHART.right - CHART.left)) * LAST));
  };
  const viewBox = `0 0 ${CHART.width} ${CHART.height}`;
  const cursor = svg("path", { id: "cursor", stroke: "#22303c", "stroke-dasharray": "2 2" });
  const chart = svg(
    "svg",
    { id: "chart", viewBox, role: "img", "aria-label": "Scores by move", onpointerdown: seek, onpointermove: seek },
    chartAxes(),
    seats.map(scoreLine),
    cursor,
  );
  $("scores").append(html("div", { id: "legend", class: "legend" }), chart);
}

const logLines = moments.map(({ log }, frame) =>
  log.map((entry) => filled(logLine(entry), { onclick: () => goTo(frame) }, [])),
);

function showFrame(frame) {
  for (const line of logLines[shown]) line.classList.remove("now");
  shown = Math.max(0, Math.min(LAST, frame));
  const { picture, marks, scores } = moments[shown];
  showPicture(picture.flatMap(([start, stop]) => replay.lines.slice(start, stop)).join("\n"), marks);
  $("slider").value = shown;
  $("place").textContent = `Move ${shown}/${LAST}`;
  $("cursor").setAttribute("d", `M${chartX(shown)} ${CHART.top - 4}V${CHART.bottom + 3}`);
  $("legend").replaceChildren(...scores.map((score, seat) => html("span", {}, seatChip(seat), ` ${score}`)));
  $("result").hidden = shown < LAST || !replay.result;
  for (const line of logLines[shown]) line.classList.add("now");
  const [first] = logLines[shown];
  if (first) $("log").scrollTop = first.offsetTop - $("log").clientHeight / 3;
}

function goTo(frame) {
  clearInterval(runTimer);
  runTimer = null;
  $("run").textContent = "Play";
  showFrame(frame);
}

function toggleRun() {
  if (runTimer) return goTo(shown);
  showFrame(shown === LAST ? 0 : shown + 1);
  $("run").textContent = "Pause";
  runTimer = setInterval(() => (shown < LAST - 1 ? showFrame : goTo)(shown + 1), MOVE_MILLISECONDS);
}

const steps = {
  first: () => goTo(0),
  back: () => goTo(shown - 1),
  run: toggleRun,
  next: () => goTo(shown + 1),
  last: () => goTo(LAST),
};
for (const [id, step] of Object.entries(steps)) $(id).addEventListener("click", step);
$("slider").max = LAST;
$("slider").addEventListener("input", () => goTo(Number($("slider").value)));
onKeys({
  Home: steps.first,
  ArrowLeft: steps.back,
  " ": steps.run,
  ArrowRight: steps.next,
  End: steps.last,
  ArrowUp: () => goTo(roundStarts.findLast((frame) => frame < shown) ?? 0),
  ArrowDown: () => goTo(roundStarts.find((frame) => frame > shown) ?? LAST),
});
followPointer(() => []);
for (const lines of logLines) $("log").append(...lines);
if (replay.result) $("result").append(...resultNodes(replay.result));
notify(replay.problem);
$("forfeits").hidden = !replay.forfeits.length;
for (const { seat, move, kind } of replay.forfeits) {
  const told = ` forfeited at move ${move} (${kind}), and comes last. A substitute played its seat.`;
  $("forfeits").append(html("p", {}, seatChip(seat), told));
}
buildChart();
showFrame(0);

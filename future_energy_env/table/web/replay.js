// The replay's page.

const MOVE_MILLISECONDS = 650;

seats = data.seats;
let shown = 0;
let compared = null; // the verdict whose two moves are drawn on the position before them
let runTimer = null;

const logLines = moments.map(({ log }, frame) =>
  log.map((entry) => filled(logLine(entry), { onclick: () => goTo(frame) })),
);

function showFrame(frame, verdict = null) {
  for (const line of logLines[shown]) line.classList.remove("now");
  if (compared) notify(data.problem);
  [shown, compared] = [clamped(frame, 0, LAST), verdict];
  const { picture: runs, marks, scores, toMove } = moments[shown];
  if (compared) showComparison(compared);
  else {
    showPicture(joined(data.lines, runs), marks, scores);
    reveal(boxesOf(marks[0]?.parts.slice(0, 1) ?? []));
  }
  $("slider").value = shown;
  $("place").textContent = compared ? `Before move ${compared.move}` : `Move ${shown}/${LAST}`;
  $("result").hidden = shown < LAST || !data.result;
  $("branch").disabled = toMove === null;
  moveCursors(shown);
  showVerdict();
  for (const line of logLines[shown]) line.classList.add("now");
  scrollLog();
}

function scrollLog() {
  const [first] = logLines[shown];
  if (first) $("log").scrollTop = first.offsetTop - $("log").clientHeight / 3;
}

function goTo(frame, verdict) {
  clearInterval(runTimer);
  runTimer = null;
  $("run").textContent = "Play";
  showFrame(frame, verdict);
}

function toggleRun() {
  if (runTimer) return goTo(shown);
  showFrame(shown === LAST ? 0 : shown + 1);
  $("run").textContent = "Pause";
  runTimer = setInterval(() => (shown < LAST - 1 ? showFrame : goTo)(shown + 1), MOVE_MILLISECONDS);
}

function showTab(name) {
  document.body.dataset.tab = name;
  for (const tab of $("tabs").children) tab.setAttribute("aria-pressed", tab.dataset.opens === name);
  scrollLog();
}

async function playOn(seat) {
  const answer = await ask("play-on", { game: data.study, move: shown, seat });
  $("seating").close();
  if (answer.error) return notify(answer.error);
  history.replaceState(null, "", `#${shown}`);
  return location.assign("/");
}

function offerSeats() {
  const { toMove } = moments[shown];
  if (toMove === null || $("branch").hidden) return;
  goTo(shown, compared);
  const command = `future-energy play --resume ${data.file} --move ${shown} --seat ${toMove}`;
  const buttons = seats.map((_, step) => {
    const seat = (toMove + step) % seats.length;
    return html("button", { "data-seat": seat, onclick: () => playOn(seat) }, "As ", seatChip(seat), step ? "" : ", to move");
  });
  $("sitting").replaceChildren(...(data.study ? buttons : [html("p", {}, "Run:"), html("code", {}, command)]));
  $("seating").showModal();
}

const steps = {
  first: () => goTo(0),
  back: () => goTo(shown - 1),
  run: toggleRun,
  next: () => goTo(shown + 1),
  last: () => goTo(LAST),
  branch: offerSeats,
};
for (const [id, step] of Object.entries(steps)) $(id).addEventListener("click", step);
for (const tab of $("tabs").children) tab.addEventListener("click", () => showTab(tab.dataset.opens));
$("slider").max = LAST;
$("slider").addEventListener("input", () => goTo(Number($("slider").value)));
$("branch").hidden = !data.study && !data.file;
onKeys({
  Home: steps.first,
  ArrowLeft: steps.back,
  " ": steps.run,
  ArrowRight: steps.next,
  End: steps.last,
  ArrowUp: () => goTo(roundStarts.findLast((frame) => frame < shown) ?? 0),
  ArrowDown: () => goTo(roundStarts.find((frame) => frame > shown) ?? LAST),
  m: nextMistake,
  p: offerSeats,
});
showTips(() => []);
for (const lines of logLines) $("log").append(...lines);
if (data.result) $("result").append(...resultNodes(data.result));
notify(data.problem);
$("forfeits").hidden = !data.forfeits.length;
for (const { seat, move, kind } of data.forfeits) {
  const told = ` forfeited at move ${move} (${kind}), and comes last. A substitute played its seat.`;
  $("forfeits").append(html("p", {}, seatChip(seat), told));
}
const scoresByMove = moments.map(({ scores }, frame) => [frame, scores]);
$("scores").append(lineChart("chart", "Points by move", scoresByMove, { isStepped: true }));
showFrame(Number.parseInt(location.hash.slice(1), 10) || 0);
const isReviewAsked = new URLSearchParams(location.search).has("review");
// The address names the game, so that a reload shows it even once another is being played.
if (data.study) history.replaceState(null, "", `?game=${data.study}${location.hash}`);
showTab(isReviewAsked || data.review ? "review" : "moves");
openReview(isReviewAsked);

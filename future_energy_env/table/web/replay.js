// The replay's page: stepping through the frames, its tabs, and playing on from one.

const MOVE_MILLISECONDS = 650;

seats = data.seats;
let shownFrame = 0;
let comparison = null; // the verdict whose two moves are drawn on the position before them
let autoplayTimer = null;

const logLines = gameFrames.map(({ log }, frame) =>
  log.map((entry) => decorate(logLine(entry), { onclick: () => goTo(frame) })),
);

// A forfeit's move is the first that the bot did not make, so the frame before shows what it faced.
const forfeitsAfter = (frame) => data.forfeits.filter(({ move }) => move === frame + 1);

function showFrame(frame, verdict = null) {
  for (const line of logLines[shownFrame]) line.classList.remove("now");
  if (comparison || forfeitsAfter(shownFrame).length) notify(data.problem);
  [shownFrame, comparison] = [clamped(frame, 0, LAST_FRAME), verdict];
  const { picture: runs, marks, toMove } = gameFrames[shownFrame];
  if (comparison) showComparison(comparison);
  else {
    showPicture(pictureFrom(data.lines, runs), marks, gameFrames[shownFrame]);
    reveal(boxesOf(marks[0]?.parts.slice(0, 1) ?? []));
  }
  const news = forfeitsAfter(shownFrame).map(({ seat, deed }) => `${seats[seat].name} ${deed} here, and forfeits.`);
  if (news.length && !comparison) notify(news.join(" "));
  $("slider").value = shownFrame;
  $("place").textContent = comparison ? `Before move ${comparison.move}` : `Move ${shownFrame}/${LAST_FRAME}`;
  $("result").hidden = shownFrame < LAST_FRAME || !data.result;
  $("branch").disabled = toMove === null;
  moveCursors(shownFrame);
  showVerdict();
  for (const line of logLines[shownFrame]) line.classList.add("now");
  scrollLog();
}

function scrollLog() {
  const [first] = logLines[shownFrame];
  if (first) $("log").scrollTop = first.offsetTop - $("log").clientHeight / 3;
}

function goTo(frame, verdict) {
  clearInterval(autoplayTimer);
  autoplayTimer = null;
  $("run").textContent = "Play";
  showFrame(frame, verdict);
}

function toggleAutoplay() {
  if (autoplayTimer) return goTo(shownFrame);
  showFrame(shownFrame === LAST_FRAME ? 0 : shownFrame + 1);
  $("run").textContent = "Pause";
  autoplayTimer = setInterval(() => {
    (shownFrame < LAST_FRAME - 1 ? showFrame : goTo)(shownFrame + 1);
    rememberPlace();
  }, MOVE_MILLISECONDS);
}

// The address holds the game, the move and the tab, for a reload: "#12/review/compare".
function rememberPlace() {
  const place = [shownFrame, document.body.dataset.tab, ...(comparison ? ["compare"] : [])].join("/");
  history.replaceState(null, "", `${data.replayId ? `?game=${data.replayId}` : location.search}#${place}`);
}

function showTab(name) {
  document.body.dataset.tab = name;
  for (const tab of $("tabs").children) tab.setAttribute("aria-pressed", tab.dataset.opens === name);
  scrollLog();
}

async function playOn(seat) {
  const answer = await callServer("play-on", { game: data.replayId, move: shownFrame, seat });
  $("seating").close();
  if (answer.error) return notify(answer.error);
  return location.assign("/");
}

function offerSeats() {
  const { toMove } = gameFrames[shownFrame];
  if (toMove === null || $("branch").hidden) return;
  goTo(shownFrame, comparison);
  const command = `future-energy play --resume ${data.file} --move ${shownFrame} --seat ${toMove}`;
  const buttons = seats.map((_, step) => {
    const seat = (toMove + step) % seats.length;
    return html("button", { "data-seat": seat, onclick: () => playOn(seat) }, "As ", seatChip(seat), step ? "" : ", to move");
  });
  $("sitting").replaceChildren(...(data.replayId ? buttons : [html("p", {}, "Run:"), html("code", {}, command)]));
  $("seating").showModal();
}

const steps = {
  first: () => goTo(0),
  back: () => goTo(shownFrame - 1),
  run: toggleAutoplay,
  next: () => goTo(shownFrame + 1),
  last: () => goTo(LAST_FRAME),
  branch: offerSeats,
};
for (const [id, step] of Object.entries(steps)) $(id).addEventListener("click", step);
for (const tab of $("tabs").children) tab.addEventListener("click", () => showTab(tab.dataset.opens));
$("slider").max = LAST_FRAME;
$("slider").addEventListener("input", () => goTo(Number($("slider").value)));
$("branch").hidden = !data.replayId && !data.file;
onKeys({
  Home: steps.first,
  ArrowLeft: steps.back,
  " ": steps.run,
  ArrowRight: steps.next,
  End: steps.last,
  ArrowUp: () => goTo(roundStarts.findLast((frame) => frame < shownFrame) ?? 0),
  ArrowDown: () => goTo(roundStarts.find((frame) => frame > shownFrame) ?? LAST_FRAME),
  m: nextMistake,
  p: offerSeats,
});
showTips(() => []);
for (const lines of logLines) $("log").append(...lines);
if (data.result) $("result").append(...resultNodes(data.result));
notify(data.problem);
$("forfeits").hidden = !data.forfeits.length;
for (const { seat, move, deed } of data.forfeits) {
  const text = ` forfeited at move ${move}: it ${deed}, and comes last. A substitute played its seat.`;
  $("forfeits").append(html("p", {}, seatChip(seat), text));
}
const scoresByMove = gameFrames.map(({ scores }, frame) => [frame, scores]);
$("scores").append(lineChart("chart", "Points by move", scoresByMove, { isStepped: true }));
const [askedFrame, askedTab, isComparing] = location.hash.slice(1).split("/");
const isReviewAsked = new URLSearchParams(location.search).has("review");
showFrame(/^\d+$/.test(askedFrame) ? Number(askedFrame) : (data.forfeits[0]?.move ?? 1) - 1);
showTab(["moves", "scores", "review"].find((tab) => tab === askedTab) ?? (isReviewAsked || data.review ? "review" : "moves"));
openReview(isReviewAsked, isComparing ? shownFrame + 1 : null);
if (data.replayId && !location.hash) rememberPlace();
// Browsers limit how often an address may change, so it follows whole gestures, and not every frame.
for (const kind of ["click", "change", "keyup"]) addEventListener(kind, rememberPlace);

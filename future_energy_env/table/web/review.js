// The replay's review: asking the server for one, its graph, and the moves that cost most.

const POLL_MILLISECONDS = 400;

let review = null;
let verdicts = new Map(); // by the number of each action of the move
let outlook = new Map(); // by the number of actions played
let resumedMove = null; // whose comparison a reload left open

const isChance = () => review.unit === "win_chance";
const inPoints = (value) => (isChance() ? 100 * value : value);
const figure = (value) => inPoints(value).toFixed(isChance() ? 0 : 1);
const bestWord = ({ isMistake }) => (isMistake ? "Better" : capitalised(review.judge));

// The cost with its unit, and the same as the graph shows it.
function costNodes({ move, seat, cost, error }) {
  if (!cost) return [html("b", {}, "no loss"), []];
  const [before, after] = [move - 1, move].map((frame) => figure(outlook.get(frame)[seat]) + (isChance() ? "%" : ""));
  const amount = html("b", {}, `−${figure(cost)} ± ${figure(error)}${isChance() ? "% to win" : " points"}`);
  return [amount, html("small", { class: "fall" }, `${isChance() ? "Chance of winning" : "Expected score"}: from ${before} to ${after}`)];
}

function verdictButton(verdict) {
  const said = (choice) => withSeats(labelOf(choice) + (choice.cost ? ` (${choice.cost})` : ""));
  const [cost, fall] = costNodes(verdict);
  const onclick = () => goTo(verdict.move - 1, verdict);
  return html(
    "button",
    { class: `verdict ${verdict.isMistake ? "mistake" : ""}`, "data-move": verdict.move, onclick },
    html("span", { class: "spread" }, html("span", {}, seatChip(verdict.seat), `, move ${verdict.move}`), cost),
    fall,
    html("small", { class: "played" }, html("b", {}, "Played: "), said(verdict.played)),
    html("small", { class: "best" }, html("b", {}, `${bestWord(verdict)}: `), said(verdict.best)),
    verdict.reason ? html("small", { class: "reason" }, html("b", {}, "Why: "), `it ${verdict.reason}.`) : [],
  );
}

const costliest = () =>
  review.costliest.map((move) => verdicts.get(move)).filter(({ seat }) => ["", `${seat}`].includes($("whose").value));

function showCostliest() {
  const [mistakes, others] = [true, false].map((is) => costliest().filter(({ isMistake }) => isMistake === is));
  const rest = html(
    "details",
    {},
    html("summary", {}, `Small, or within the noise (${others.length})`),
    html("div", { class: "choices" }, others.map(verdictButton)),
  );
  const none = html("p", {}, "No move was clearly a mistake.");
  $("costliest").replaceChildren(...(mistakes.length ? mistakes.map(verdictButton) : [none]), ...(others.length ? [rest] : []));
}

function nextMistake() {
  const mistakes = review ? costliest().filter(({ isMistake }) => isMistake) : [];
  if (!mistakes.length) return;
  const next = mistakes[(mistakes.indexOf(comparison) + 1) % mistakes.length];
  showTab("review");
  goTo(next.move - 1, next);
  $("costliest").querySelector(`[data-move="${next.move}"]`).scrollIntoView({ block: "nearest" });
}

function seatChooser(mistakes) {
  const option = (value, name, count) => html("option", { value }, `${name}: ${counted(count, "mistake")}`);
  const judged = [...new Set(review.verdicts.map(({ seat }) => seat))].sort();
  const own = judged.map((seat) => option(seat, seats[seat].name, mistakes.filter((each) => each.seat === seat).length));
  const all = option("", seats.length > 1 ? "Everyone" : seats[0].name, mistakes.length);
  return html("select", { id: "whose", "aria-label": "Whose moves", onchange: showCostliest }, all, seats.length > 1 ? own : []);
}

function showReview(found) {
  review = found;
  verdicts = new Map(review.verdicts.flatMap((each) => Array.from({ length: each.length }, (_, n) => [each.move + n, each])));
  outlook = new Map(review.outlook);
  const mistakes = review.verdicts.filter(({ isMistake }) => isMistake);
  for (const { move } of mistakes) logLines[move].find((line) => line.matches(".decision"))?.classList.add("mistake");
  const title = isChance() ? "Chance of winning" : "Expected score";
  const points = review.outlook.map(([frame, row]) => [frame, row.map(inPoints)]);
  const scale = isChance() ? { unit: "%", top: 100 } : {};
  const falls = mistakes.map(({ move, seat }) => [move, seat]);
  const unit = isChance() ? "percentage points of winning chance" : "points of score";
  const stopped = `The review was stopped after ${review.verdicts.length} decisions.`;
  $("review").replaceChildren(
    ...(review.isComplete ? [] : [html("p", { class: "warning" }, stopped), ...(data.replayId ? [startButton()] : [])]),
    html("h2", {}, title),
    ...(points.length ? [lineChart("chances", `${title} by move`, points, { ...scale, falls })] : []),
    seatChooser(mistakes),
    html("div", { id: "costliest", class: "choices" }),
    html("small", {}, "The graph also moves with luck, with the other players' moves, and with many small losses."),
    html("h2", {}, "The move on the board"),
    html("div", { id: "verdict", class: "choices" }),
    html("details", {}, html("summary", {}, "How the moves were judged"), html("small", {}, `Costs are in ${unit}, against the move of the agent ${review.judge}, with one standard error. Each move is judged on what its player knew. Thick falls on the graph are mistakes. A reason is what the better move gains on average, when both are played on for a few rounds. ${review.note}`)),
  );
  showCostliest();
  const resumed = resumedMove === shownFrame + 1 && verdicts.get(resumedMove);
  goTo(shownFrame, resumed?.best ? resumed : null);
}

// Show the verdict on the move that has just been made, or is being compared.
function showVerdict() {
  if (!review || !$("verdict")) return;
  const verdict = comparison ?? verdicts.get(shownFrame);
  const plain = !verdict ? "It was not judged." : `player_${verdict.seat} played what ${review.judge} would.`;
  const words = html("p", {}, withSeats(shownFrame ? plain : "None has been made yet."));
  $("verdict").replaceChildren(verdict?.best ? verdictButton(verdict) : words);
  for (const button of $("review").querySelectorAll(".verdict")) {
    button.setAttribute("aria-pressed", Number(button.dataset.move) === comparison?.move);
  }
}

// The position as its mover saw it, with both moves drawn.
function showComparison(verdict) {
  const { played, best } = verdict;
  showPicture(pictureFrom(review.lines, verdict.picture), [], gameFrames[shownFrame]);
  for (const part of partsNamed(partsOf(played))) part.classList.add("played");
  for (const part of partsNamed(partsOf(best))) part.classList.add("advised");
  const [anchor, ...others] = boxesOf([best.part, played.part, ...best.trail]);
  reveal(others, anchor);
  const badges = [[parts.get(best.part), bestWord(verdict), "good"], [parts.get(played.part), "Played", "bad"]];
  showBadges(badges.filter(([part]) => part));
  // A move such as passing has no place on the board.
  const unplaced = [[bestWord(verdict), best], ["Played", played]].filter(([, { part }]) => !parts.has(part));
  notify(unplaced.map(([word, choice]) => `${word}: ${labelOf(choice)}.`).join(" "), false);
}

function startButton() {
  return html("button", { id: "start", class: "primary", onclick: () => controlReview("start") }, "Review this game");
}

const controlReview = (order) => callServer(`review/${order}`, { game: data.replayId }).then((status) => order === "start" && showReviewStatus(status));
const pollReview = () => callServer(`review?game=${data.replayId}`).then(showReviewStatus);

function showReviewStatus(status) {
  if (status.review) return showReview(status.review);
  if (status.state !== "running") {
    const problem = status.error ?? status.problem;
    const about = "A search goes through the game, and finds what each move cost its player.";
    const words = problem ? html("p", { class: "warning" }, capitalised(problem)) : html("p", {}, about);
    return $("review").replaceChildren(words, startButton());
  }
  if (!$("progress")) {
    const stop = html("button", { id: "stop", onclick: () => controlReview("stop") }, "Stop");
    const bar = html("progress", { id: "progress", "aria-label": "Review" });
    $("review").replaceChildren(html("h2", { class: "thinking" }, "Reviewing"), bar, stop);
  }
  decorate($("progress"), { max: status.total, value: status.done });
  return setTimeout(pollReview, POLL_MILLISECONDS);
}

function openReview(isAsked, comparedMove) {
  resumedMove = comparedMove;
  if (data.review) showReview(data.review);
  else if (data.reviews) isAsked ? controlReview("start") : pollReview();
  else if (data.file) {
    const about = "This page works offline, so it cannot review the game. To make one with a review, run:";
    const command = `future-energy review ${data.file} --html review.html`;
    $("review").append(html("p", {}, about), html("code", {}, command));
  } else document.querySelector("[data-opens=review]").hidden = true;
}

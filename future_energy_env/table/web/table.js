// The table's page. It keeps no game state: each answer from the server has all that it shows.

const MAX_EQUAL_PRICES = 3; // with more moves of one kind and price, only the list shows that price
const TAP_SLACK = 12; // pixels by which a tap may miss

let table = null;
let byPart = new Map();
let queue = Promise.resolve();
let queuedTasks = 0;
let botTimer = null;
let botsAreStuck = false;
let seenLines = Infinity; // the log's length when the person last moved
let pressed = new Set(); // the actions already chosen in the position on the screen
let lastPressed = null;
let epoch = 0; // counts changes other than the person's consecutive moves; a change cancels queued moves
let pointerReleased = Promise.resolve();

// Requests go to the server one at a time. A click that comes while it is busy waits its turn.
function enqueue(task) {
  queuedTasks += 1;
  clearTimeout(botTimer);
  document.body.dataset.turn = "busy";
  const result = queue.then(task);
  queue = result.catch(reportError).then(() => {
    queuedTasks -= 1;
    if (queuedTasks) return;
    document.body.dataset.turn = table?.turn;
    paceBots();
  });
  return result;
}

// Whether the server's game is the one on the screen under another version, as after a restart.
const isUnchanged = (next) =>
  ["seat", "picture", "log", "choices"].every((key) => JSON.stringify(next[key]) === JSON.stringify(table[key]));

async function send(name, extra = {}) {
  const request = () => callServer(name, table ? { version: table.version, ...extra } : undefined);
  let answer = await request();
  if (answer.status === 409 && answer.table && isUnchanged(answer.table)) {
    table = answer.table;
    answer = await request();
  }
  await pointerReleased;
  // If another tab has moved the bots, there is nothing to report.
  let error = name === "advance" && answer.status === 409 ? "" : answer.error;
  if (!answer.status && table) error += ` To go on here, run: future-energy play --resume "${table.file}" --port ${location.port}`;
  if (name === "advance" || !error) botsAreStuck = Boolean(error);
  if (answer.table && answer.table.version !== table?.version) {
    if (name !== "move" || error || answer.table.turn !== "person") epoch += 1;
    show(answer.table);
  } else if (table?.turn === "bots") showDecision();
  if (error || table.saveProblem) notify(error || `not saved: ${table.saveProblem}`);
  return error ? null : answer;
}

function chooseMove(choice, event, isConfirmed = false) {
  // The second click of a double click would land on the next decision. Moves that repeat stay in place.
  const isAgain = choice.repeats && lastPressed?.repeats;
  if (!isAgain && (event.detail > 1 || pressed.has(choice.action))) {
    return notify("A double click makes one move.", false);
  }
  if (choice.warning && !isConfirmed) return askToConfirm(choice, event);
  closeMenu();
  notify("");
  lastPressed = choice;
  pressed.add(choice.action);
  const chosenIn = epoch;
  enqueue(async () => {
    const now = epoch === chosenIn && table.choices.find((other) => isSameMove(choice, other));
    if (!now) return notify(`“${labelOf(choice)}” was not played: it is no longer offered like that.`);
    seenLines = table.log.length;
    if (!(await send("move", { action: now.action, then: now.then }))) pressed.delete(choice.action);
  });
}

// Whether a queued move is still offered as it was when the person chose it.
const isSameMove = (chosen, now) =>
  now.action === chosen.action &&
  !now.refusal &&
  labelOf(now) === labelOf(chosen) &&
  now.warning === chosen.warning &&
  (now.repeats || priceOf(now) <= priceOf(chosen));

function openMenu(nodes, beside) {
  const cancel = html("button", { id: "cancel", onclick: closeMenu }, "Cancel");
  const { x, y, width, height } = beside.getBoundingClientRect();
  $("menu").replaceChildren(...nodes, cancel);
  $("tip").hidden = true;
  floatAt($("menu"), x + width / 2, y + height / 2);
}

function closeMenu() {
  $("menu").hidden = true;
  highlight([]);
}

function askToConfirm(choice, event) {
  const onclick = (again) => chooseMove(choice, again, true);
  const nodes = [
    html("p", {}, withSeats(labelOf(choice))),
    html("p", { id: "warning", class: "warning", role: "alert" }, choice.warning),
    html("button", { id: "confirm", onclick }, "Do it anyway"),
  ];
  openMenu(nodes, event.currentTarget === $("board") ? parts.get(choice.part) : event.currentTarget);
  $("cancel").focus();
}

function moveBots() {
  if (table?.turn !== "bots" || queuedTasks) return;
  if (botsAreStuck) notify("");
  enqueue(() => send("advance", { all: $("pace").value === "0" }));
}

function paceBots() {
  clearTimeout(botTimer);
  if (table?.turn === "bots" && !botsAreStuck && $("pace").value !== "step") {
    botTimer = setTimeout(moveBots, Number($("pace").value));
  }
}

function show(next) {
  if (table && next.file !== table.file) {
    if (next.finishedFile !== table.file) return location.reload(); // the server has another game now
    notify(`The finished game stays in ${table.file}. This one is in ${next.file}.`, false);
  }
  const oldLog = table?.log ?? [];
  const hadFocus = $("decision").contains(document.activeElement);
  table = next;
  seats = table.seats;
  pressed = new Set();
  byPart = groupedBy(table.choices.filter(({ part, refusal }) => part && !refusal), ({ part }) => part);
  showPrimer(table.canUndo);
  showPicture(table.picture, table.marks, table);
  revealDecision();
  showLegalParts();
  $("menu").hidden = $("advice").hidden = true;
  showDecision(hadFocus);
  showLog(oldLog);
  $("undo").disabled = !table.canUndo;
  $("redo").disabled = !table.canRedo;
  $("hint").disabled = table.turn !== "person";
  $("file").textContent = `Kept after every move in ${table.file}`;
  $("origin").hidden = !table.origin;
  $("origin").href = table.origin ?? "/";
}

// The choices, cheapest first, or else what they touch, or else the last move. At the end, the board.
function revealDecision() {
  if (table.result) return reveal([], areas()[0]);
  const choices = [...byPart.values()].map(([first]) => first).sort((one, other) => priceOf(one) - priceOf(other));
  const relevant = [choices.map(({ part }) => part), table.choices.flatMap(({ trail }) => trail), table.marks.at(-1)?.parts ?? []];
  const [anchor] = boxesOf([table.anchor]);
  reveal(relevant.slice(0, anchor ? 1 : 3).map(boxesOf).find((boxes) => boxes.length) ?? [], anchor);
}

function showLog(oldLog) {
  const log = $("log");
  let same = 0;
  while (same < oldLog.length && oldLog[same][1] === table.log[same]?.[1]) same += 1;
  while (log.children.length > same) log.lastChild.remove();
  log.append(...table.log.slice(same).map(logLine));
  [...log.children].forEach((line, place) => line.classList.toggle("now", place >= seenLines));
  log.scrollTop = log.scrollHeight;
}

// Whether the picture has this price on the card, or right below it.
function isPrinted(part, cost) {
  const box = outlineOf(part);
  if (part.tagName === "rect") box.height += 30;
  return !isLine(part) && texts().some((text) => text.words === cost && contains(padded(box, 2), text));
}

function showLegalParts(percents = new Map()) {
  const [advice, prices] = [[], []];
  const areAlike = (group) => group.length > MAX_EQUAL_PRICES && group.every(({ cost }) => cost === group[0].cost && /\d/.test(cost));
  const unpriced = new Set([...groupedBy(table.choices, ({ kind }) => kind).values()].filter(areAlike).flat());
  for (const [name, choices] of byPart) {
    const part = parts.get(name);
    if (!part) continue;
    const rated = [...percents].filter(([action]) => choices.some((choice) => choice.action === action));
    part.classList.add("legal");
    part.classList.toggle("advised", rated.length > 0);
    const costs = [...new Set(choices.map((choice) => !unpriced.has(choice) && choice.cost).filter(Boolean))];
    const cost = costs.length > 2 ? `${costs[0]}…` : costs.join("/");
    if (rated.length) advice.push([part, percentText(rated.reduce((sum, [, percent]) => sum + percent, 0)), "good"]);
    else if (cost && !isPrinted(part, cost)) prices.push([part, cost, "cost"]);
  }
  showBadges([...advice, ...prices]);
}

function showDecision(hadFocus) {
  const box = $("decision");
  const scrolled = box.scrollTop;
  box.classList.toggle("yours", table.turn === "person");
  box.replaceChildren(...{ over: endNodes, person: personNodes, bots: botNodes }[table.turn]());
  $("said").textContent = [...box.querySelectorAll("h2, .news, .prompt")].map((node) => node.textContent).join(" ");
  // Only a repeatable move keeps the focus, so that a second Enter never makes a different one.
  const again = lastPressed?.repeats && box.querySelector(`[data-action="${lastPressed.action}"]`);
  box.scrollTop = again ? scrolled : 0;
  if (again && hadFocus) again.focus({ preventScroll: true });
}

function personNodes() {
  const purse = table.purse ? html("b", { class: "purse" }, `${table.purse} in hand `) : [];
  const prompt = html("p", { class: "prompt" }, purse, seatChip(table.seat), ": ", withSeats(`${table.prompt}.`));
  const [text, section] = table.purpose;
  const purpose = text ? [html("p", { class: "purpose" }, text, " ", section ? ruleLink(section) : [])] : [];
  const news = table.news.length ? [html("p", { class: "news" }, withSeats(`${table.news.join(". ")}.`))] : [];
  return [...news, prompt, ...purpose, ...moveList(table.choices)];
}

function botNodes() {
  const isWaiting = botsAreStuck || $("pace").value === "step";
  const nodes = [html("h2", { class: isWaiting ? "" : "thinking" }, "The bots are playing")];
  const last = table.log.findLast(([kind]) => kind === "decision");
  if (last) nodes.push(html("p", { class: "prompt" }, withSeats(`${last[1]}.`)));
  if (isWaiting) {
    const label = botsAreStuck ? "Try again" : "Next move (N)";
    nodes.push(html("button", { id: "advance", class: "primary", onclick: moveBots }, label));
  }
  return nodes;
}

function endNodes() {
  const [title, ...scoring] = resultNodes(table.result);
  const address = `/replay?game=${table.replayId}`;
  const review = html("a", { id: "review-game", href: `${address}&review`, class: "button primary" }, "Review the game");
  const replay = html("a", { id: "replay", href: address, class: "button" }, "Watch the replay");
  return [title, html("div", { class: "row" }, data.reviews ? review : [], replay), ...scoring];
}

function showTab(name) {
  document.body.dataset.tab = name;
  $("show-log").setAttribute("aria-pressed", name === "log");
}

// A held key sends one request. Undo and Redo repeat, but no faster than the server answers.
const command = (isAllowed, task, mayRepeat) => (event) => {
  if (!table || (event.repeat && (queuedTasks || !mayRepeat))) return;
  notify("");
  enqueue(() => isAllowed() && task());
};

async function saveCopy() {
  const answer = await send("save");
  if (answer) notify(`Saved as ${answer.saved}`, false);
}

function undoOrRedo(direction) {
  seenLines = Infinity;
  return send(direction);
}

function choicesAt({ clientX: x, clientY: y, pointerType }) {
  const at = ([dx, dy]) => partsAt(x + dx, y + dy).flatMap((part) => byPart.get(part.dataset.part) ?? []);
  const exact = at([0, 0]);
  if (exact.length || pointerType !== "touch") return exact;
  return [...new Set([[TAP_SLACK, 0], [0, TAP_SLACK], [-TAP_SLACK, 0], [0, -TAP_SLACK]].flatMap(at))];
}

// A touch screen has no hover, so the first tap shows the move and the second makes it.
function choosePart(event) {
  if (camera.wasDragged) return;
  const choices = choicesAt(event);
  closeMenu();
  if (choices.length === 1 && event.pointerType !== "touch") return chooseMove(choices[0], event);
  if (!choices.length) return;
  const part = parts.get(choices[0].part);
  openMenu([html("p", { class: "muted" }, part.dataset.tip), ...choiceControls(choices)], part);
  $("menu").querySelector("button").focus({ preventScroll: true });
}

// A button that is replaced while it is held down would lose its click.
$("side").addEventListener("pointerdown", ({ target }) => {
  if (!target.closest("button")) return;
  pointerReleased = new Promise((resolve) => {
    const soon = () => setTimeout(resolve);
    for (const kind of ["click", "pointercancel"]) addEventListener(kind, soon, { once: true });
    setTimeout(resolve, 1000);
  });
});
showTips((event) => {
  const choices = choicesAt(event).slice(0, MAX_UNGROUPED);
  if ($("menu").hidden) highlight(choices.slice(0, 1));
  return choices.map((choice) => html("p", { class: "choice" }, choiceNodes(choice)));
});
$("board").addEventListener("pointerleave", () => $("menu").hidden && highlight([]));
$("board").addEventListener("click", choosePart);
const commands = {
  undo: command(() => table.canUndo, () => undoOrRedo("undo"), true),
  redo: command(() => table.canRedo, () => undoOrRedo("redo"), true),
  hint: command(() => table.turn === "person", askForHint),
  save: command(() => true, saveCopy),
  "show-log": () => showTab(document.body.dataset.tab === "log" ? "moves" : "log"),
};
for (const [id, handler] of Object.entries(commands)) $(id).addEventListener("click", handler);
$("pace").value = sessionStorage.getItem("pace") ?? $("pace").value;
$("pace").addEventListener("change", () => {
  sessionStorage.setItem("pace", $("pace").value);
  if (table?.turn === "bots") showDecision();
  if (!queuedTasks) paceBots();
});
onKeys({
  u: commands.undo,
  r: commands.redo,
  h: commands.hint,
  s: commands.save,
  n: moveBots,
  Escape: ({ target }) => {
    if ($("menu").hidden) closeHint();
    closeMenu();
    if (target.matches("input, select")) target.blur();
    return false;
  },
});
new ResizeObserver(() => ($("log").scrollTop = $("log").scrollHeight)).observe($("log"));
enqueue(() => send("table"));

// The table's page. It keeps nothing of the game: each answer from the server holds all it shows.

const FEW_CHOICES = 6; // up to this many are all buttons too
const HINTS_SHOWN = 5;

let table = null;
let byPart = new Map();
let queue = Promise.resolve();
let isBusy = false;
let botTimer = null;
let botsAreStuck = false;
let seenLines = Infinity; // the log's length when the person last moved

// One at a time. Undo or Save pressed while a bot thinks waits for it.
function request(name, extra = {}) {
  queue = queue.then(() => send(name, extra));
  return queue;
}

async function send(name, extra) {
  isBusy = true;
  clearTimeout(botTimer);
  document.body.dataset.turn = "busy";
  let answer, status;
  try {
    const response = await (name === "table"
      ? fetch("/api/table")
      : fetch(`/api/${name}`, {
          method: "POST",
          headers: { "Content-Type": "application/json" },
          body: JSON.stringify({ version: table.version, ...extra }),
        }));
    [answer, status] = [await response.json(), response.status];
  } catch {
    const where = table ? ` The game is in ${table.file}; go on with --resume.` : "";
    answer = { error: `the table does not answer.${where}` };
  }
  isBusy = false;
  // If another tab has moved the bots, there is nothing to report.
  const error = name === "advance" && status === 409 ? "" : answer.error;
  if (name === "advance" || !error) botsAreStuck = Boolean(error);
  if (answer.table && answer.table.version !== table?.version) show(answer.table);
  else if (table && table.turn === "bots") showDecision();
  notify(capitalised(error || (table.saveProblem && `not saved: ${table.saveProblem}`)));
  document.body.dataset.turn = table?.turn;
  paceBots();
  return error ? null : answer;
}

function play(choice, event) {
  // The second click of a double click would land on the next decision.
  if (event.detail > 1 || isBusy) return;
  seenLines = table.log.length;
  request("move", { action: choice.action });
}

function moveBots() {
  if (table?.turn === "bots" && !isBusy) request("advance");
}

function paceBots() {
  clearTimeout(botTimer);
  if (table?.turn === "bots" && !botsAreStuck && $("pace").value !== "step") {
    botTimer = setTimeout(moveBots, Number($("pace").value));
  }
}

function show(next) {
  const oldLog = table?.log ?? [];
  table = next;
  seats = table.seats;
  byPart = new Map();
  for (const choice of table.choices.filter(({ part }) => part)) {
    byPart.set(choice.part, [...(byPart.get(choice.part) ?? []), choice]);
  }
  showPicture(table.picture, table.marks);
  showLegalParts();
  $("menu").hidden = $("advice").hidden = true;
  showDecision();
  showLog(oldLog);
  $("undo").disabled = !table.canUndo;
  $("hint").disabled = table.turn !== "person";
  $("file").textContent = `Kept after every move in ${table.file}`;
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

function showLegalParts(shares = new Map()) {
  const layer = svg("g", { id: "badges" });
  $("badges")?.remove();
  $("board").firstElementChild.append(layer);
  for (const [name, choices] of byPart) {
    const part = parts.get(name);
    if (!part) continue;
    const share = choices.reduce((sum, { action }) => sum + (shares.get(action) ?? 0), 0);
    part.classList.add("legal");
    part.classList.toggle("advised", share > 0);
    filled(part, { tabindex: 0, role: "button", "aria-label": choices[0].label }, []);
    const costs = [...new Set(choices.map(({ cost }) => cost).filter(Boolean))];
    const cost = costs.length > 2 ? `${costs[0]}…` : costs.join("/");
    const slight = part.tagName === "polygon"; // a line, of which there may be a hundred
    if (share) layer.append(badge(part, percent(share), "share"));
    else if (cost) layer.prepend(badge(part, cost, slight ? "slight" : ""));
  }
}

function badge(part, text, kind) {
  const [x, y] = part.dataset.badge.split(" ").map(Number);
  const height = kind === "slight" ? 16 : 20;
  const width = text.length * (kind === "slight" ? 7.5 : 9.5) + 9;
  return svg(
    "g",
    { class: `badge ${kind}`, "data-for": part.dataset.part },
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2 }),
    svg("text", { x, y: y + 4.4 }, text),
  );
}

const percent = (share) => (share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);
const labelOf = ({ label, amount }) => (amount === null ? label : `${label} ${amount}`);
const pickerOf = (c) => (c.amount === null ? c.action : JSON.stringify([c.part, c.label]));

function light(choices) {
  for (const part of $("board").querySelectorAll(".lit")) part.classList.remove("lit");
  for (const part of partsNamed(choices.flatMap(({ part, trail }) => [part, ...trail]))) {
    part.classList.add("lit");
  }
}

function choiceButton(choice, aside = choice.cost) {
  const on = () => light([choice]);
  const off = () => light([]);
  const events = { onpointerenter: on, onfocus: on, onpointerleave: off, onblur: off };
  return html(
    "button",
    { class: "choice", "data-action": choice.action, onclick: (e) => play(choice, e), ...events },
    html("span", {}, worded(labelOf(choice))),
    html("b", {}, aside),
  );
}

function numberPicker(choices) {
  choices = [...choices].sort((one, other) => one.amount - other.amount);
  const [least, most] = [choices[0].amount, choices.at(-1).amount];
  const common = { min: least, max: most, value: least, "aria-label": choices[0].label };
  const slider = html("input", { type: "range", ...common, oninput: () => pick(slider) });
  const number = html("input", { type: "number", ...common, oninput: () => pick(number) });
  const picker = html("div", { class: "picker" }, html("button"), number, slider);
  function pick(source) {
    slider.value = source.value;
    if (source !== number) number.value = source.value;
    const choice = choices.find(({ amount }) => String(amount) === source.value);
    const refusal = html("button", { disabled: "" }, `Not allowed (${least} to ${most})`);
    picker.firstChild.replaceWith(choice ? choiceButton(choice) : refusal);
  }
  number.addEventListener("keydown", ({ key }) => key === "Enter" && picker.firstChild.click());
  pick(number);
  return picker;
}

function choiceControls(choices) {
  const groups = new Map();
  for (const choice of choices) {
    groups.set(pickerOf(choice), [...(groups.get(pickerOf(choice)) ?? []), choice]);
  }
  return [...groups.values()].map((group) =>
    group.length > 1 ? numberPicker(group) : choiceButton(group[0]),
  );
}

function showDecision() {
  const box = $("decision");
  box.classList.toggle("yours", table.turn === "person");
  if (table.turn === "over") {
    const replay = { href: "/replay", target: "_blank", class: "button primary", id: "replay" };
    box.replaceChildren(...resultNodes(table.result), html("a", replay, "Watch the replay"));
  } else {
    box.replaceChildren(...(table.turn === "person" ? personNodes() : botNodes()));
  }
}

function personNodes() {
  const isFew = new Set(table.choices.map(pickerOf)).size <= FEW_CHOICES;
  const onBoard = isFew ? [] : table.choices.filter(({ part }) => parts.has(part));
  const buttons = table.choices.filter((choice) => !onBoard.includes(choice));
  const nodes = [
    html("h2", {}, seatChip(table.seat), ", your move"),
    html("p", { class: "prompt" }, worded(`${capitalised(table.prompt)}.`)),
    html("div", { class: "choices" }, choiceControls(buttons)),
  ];
  if (onBoard.length) {
    const summary = html("summary", {}, `${onBoard.length} moves are lit on the board`);
    nodes.push(html("details", {}, summary, html("div", { class: "choices" }, choiceControls(onBoard))));
  }
  return nodes;
}

function botNodes() {
  const isWaiting = botsAreStuck || $("pace").value === "step";
  const nodes = [html("h2", { class: isWaiting ? "" : "thinking" }, "The bots are playing")];
  const last = table.log.findLast(([kind]) => kind === "decision");
  if (last) nodes.push(html("p", { class: "prompt" }, worded(`${last[1]}.`)));
  if (isWaiting) {
    const label = botsAreStuck ? "Try again" : "Next move (N)";
    nodes.push(html("button", { id: "advance", class: "primary", onclick: moveBots }, label));
  }
  return nodes;
}

async function askForHint() {
  if (isBusy || table?.turn !== "person") return;
  $("advice").hidden = false;
  $("advice").replaceChildren(html("h2", { class: "thinking" }, "Thinking"));
  const answer = await request("hint");
  $("advice").hidden = !answer;
  if (!answer) return;
  const shares = answer.hint.shares.slice(0, HINTS_SHOWN);
  const buttons = shares.map(([action, share]) => {
    const button = choiceButton(table.choices.find((c) => c.action === action), percent(share));
    return filled(button, { class: "choice rated", "--share": `${100 * share}%` }, []);
  });
  $("advice").replaceChildren(html("h2", {}, `How ${answer.hint.agent} rates your moves`), ...buttons);
  showLegalParts(new Map(shares));
}

async function saveCopy() {
  const answer = await request("save");
  if (answer) notify(`Saved as ${answer.saved}`, false);
}

function undo() {
  seenLines = Infinity;
  request("undo");
}

function choosePart(event) {
  const choices = choicesAt(event);
  $("menu").hidden = $("tip").hidden = true;
  if (choices.length === 1) play(choices[0], event);
  if (choices.length <= 1 || isBusy) return;
  const { x, y, width, height } = parts.get(choices[0].part).getBoundingClientRect();
  $("menu").replaceChildren(...choiceControls(choices));
  floatAt($("menu"), x + width / 2, y + height / 2);
  $("menu").querySelector("button").focus();
}

const choicesAt = (event) => partsUnder(event).flatMap((part) => byPart.get(part.dataset.part) ?? []);

followPointer((event) =>
  choicesAt(event)
    .slice(0, FEW_CHOICES)
    .map((c) => html("p", { class: "choice" }, html("span", {}, worded(labelOf(c))), html("b", {}, c.cost))),
);
for (const kind of ["pointerover", "focusin"]) {
  $("board").addEventListener(kind, (event) => light(choicesAt(event).slice(0, 1)));
}
$("board").addEventListener("pointerleave", () => light([]));
$("board").addEventListener("click", choosePart);
$("board").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  choosePart(event);
});
$("undo").addEventListener("click", undo);
$("hint").addEventListener("click", askForHint);
$("save").addEventListener("click", saveCopy);
$("pace").value = sessionStorage.getItem("pace") ?? $("pace").value;
$("pace").addEventListener("change", () => {
  sessionStorage.setItem("pace", $("pace").value);
  if (table?.turn === "bots") showDecision();
  paceBots();
});
onKeys({ u: undo, h: askForHint, s: saveCopy, n: moveBots, Escape: () => ($("menu").hidden = true) });
new ResizeObserver(() => ($("log").scrollTop = $("log").scrollHeight)).observe($("log"));
request("table");

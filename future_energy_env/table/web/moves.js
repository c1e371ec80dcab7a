// The list of moves: buttons, number pickers, groups, and finding one by keys.

const MAX_UNGROUPED = 6; // more of one kind are folded into a group
const MAX_OPENED = 24; // a larger group is opened only if there is nothing else to choose
const MIN_TO_FILTER = 9;

const priceOf = ({ cost }) => (cost ? Number(cost.replace(/\D/g, "") || 1) : 0);

function groupedBy(list, keyOf) {
  const groups = new Map();
  for (const entry of list) groups.set(keyOf(entry), [...(groups.get(keyOf(entry)) ?? []), entry]);
  return groups;
}

function highlight(choices) {
  for (const part of $("board").querySelectorAll(".lit")) part.classList.remove("lit");
  for (const part of partsNamed(choices.flatMap(partsOf))) part.classList.add("lit");
}

function choiceNodes(choice, aside = choice.cost) {
  const about = choice.refusal || choice.detail;
  const detail = about ? html("small", {}, about) : [];
  const warning = choice.warning ? html("small", { class: "warning" }, choice.warning) : [];
  return [html("span", {}, withSeats(labelOf(choice)), " ", detail, " ", warning), html("b", {}, aside)];
}

// `current()` gives the button's choice. A number picker's changes with its number.
function buttonFor(current, ...nodes) {
  const on = () => highlight(current() ? [current()] : []);
  const off = () => highlight([]);
  const onfocus = ({ target }) => {
    on();
    if (current() && target.matches(":focus-visible")) reveal(boxesOf([current().part]));
  };
  const onclick = (event) => current() && chooseMove(current(), event);
  return html("button", { class: "choice", onclick, onfocus, onpointerenter: on, onpointerleave: off, onblur: off }, nodes);
}

function choiceButton(choice, aside) {
  const button = decorate(buttonFor(() => choice, ...choiceNodes(choice, aside)), { "data-action": choice.action });
  button.disabled = Boolean(choice.refusal);
  return button;
}

function numberPicker(choices) {
  const amounts = choices.map(({ amount }) => amount);
  const [least, most] = [Math.min(...amounts), Math.max(...amounts)];
  const common = { min: least, max: most, value: least, "aria-label": choices[0].label };
  const slider = html("input", { type: "range", tabindex: -1, ...common, oninput: () => pick(slider.value) });
  const number = html("input", { type: "number", ...common, oninput: () => pick() });
  const chosen = () => choices.find(({ amount }) => amount === number.valueAsNumber);
  const button = buttonFor(chosen);
  function pick(value) {
    if (value !== undefined) number.value = value;
    slider.value = number.value;
    button.disabled = !chosen();
    button.dataset.action = chosen()?.action;
    button.replaceChildren(...(chosen() ? choiceNodes(chosen()) : [`From ${least} to ${most}`]));
  }
  const stepBy = (step) => pick(clamped(Math.round(number.valueAsNumber || least) + step, least, most));
  const stepper = (step, sign, name) =>
    html("button", { class: "step", tabindex: -1, "aria-label": name, onclick: () => stepBy(step) }, sign);
  number.addEventListener("keydown", ({ key, repeat }) => key === "Enter" && !repeat && button.click());
  button.addEventListener("keydown", ({ key, shiftKey }) => {
    if (/^\d$/.test(key)) {
      number.focus();
      number.select();
    } else if (!shiftKey && (key === "ArrowLeft" || key === "ArrowRight")) stepBy(key === "ArrowLeft" ? -1 : 1);
  });
  pick();
  return html("div", { class: "picker" }, button, stepper(-1, "−", "Less"), number, stepper(1, "+", "More"), slider);
}

function choiceControls(choices) {
  const pickers = groupedBy(choices, (c) => (c.amount === null ? c.action : JSON.stringify([c.part, c.label])));
  return [...pickers.values()].map((group) => (group.length > 1 ? numberPicker(group) : choiceButton(group[0])));
}

function groupNode(choices, isOpen) {
  const { label, cost } = choices[0];
  const words = label.split(" ");
  const differs = words.findIndex((word, n) => choices.some((other) => other.label.split(" ")[n] !== word));
  const title = `${words.slice(0, Math.max(1, differs)).join(" ")}… (${choices.length})`;
  const price = choices.every((other) => other.cost === cost) ? cost : "";
  const cheapestFirst = [...choices].sort((one, other) => priceOf(one) - priceOf(other) || other.is_near - one.is_near);
  const group = html(
    "details",
    {},
    html("summary", {}, title, html("b", {}, price)),
    html("div", { class: "choices" }, choiceControls(cheapestFirst)),
  );
  group.open = isOpen;
  return group;
}

// Whether an earlier move of another kind takes the same route at the same cost, as a single step may.
function isDuplicate(choice, offered) {
  const route = (each) => partsOf(each).sort().join();
  const isSame = (other) => other.action < choice.action && other.kind !== choice.kind && other.cost === choice.cost && route(other) === route(choice);
  return Boolean(choice.part && choice.trail.length) && offered.some(isSame);
}

function moveList(offered) {
  // An action that only starts longer moves is not listed, since those moves are.
  const begun = new Set(offered.filter(({ then }) => then.length).map(({ action }) => action));
  const choices = offered.filter((choice) => (choice.then.length || !begun.has(choice.action)) && !isDuplicate(choice, offered));
  choices.sort((one, other) => one.action - other.action); // a disabled move keeps its place
  const kinds = groupedBy(choices.filter(({ amount }) => amount === null), ({ kind }) => kind);
  const many = [...kinds.values()].filter((group) => group.length > MAX_UNGROUPED);
  const rest = choices.filter((choice) => !many.some((group) => group.includes(choice)));
  // Moves that cannot be clicked on the board come first.
  rest.sort((one, other) => Boolean(one.part) - Boolean(other.part));
  const singles = choiceControls(rest);
  // With little else to choose, the first group is opened, and put last so that it hides nothing.
  const isMain = !singles.length || (singles.length <= 2 && many[0]?.length <= MAX_OPENED);
  const main = isMain ? many.splice(0, 1).map((group) => groupNode(group, true)) : [];
  // A lone group is opened too where all that it pushes down can also be chosen on the board.
  const isOpen = many.length === 1 && many[0].length <= MAX_OPENED && rest.every(({ part }) => part);
  const list = html("div", { class: "choices" }, many.map((group) => groupNode(group, isOpen)), singles, main);
  // The list is one stop for Tab, and the arrows lead through it.
  [...list.querySelectorAll(".choice, summary")].forEach((node, place) => (node.tabIndex = place ? -1 : 0));
  return list.querySelectorAll(".choice").length < MIN_TO_FILTER ? [list] : [filterFor(list), list];
}

function filterFor(list) {
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const oninput = () => {
    const words = plain(field.value).split(/\s+/);
    for (const button of list.querySelectorAll(".choice")) {
      button.hidden = !words.every((word) => plain(button.textContent).includes(word));
    }
    for (const group of list.querySelectorAll("details")) {
      group.hidden = !group.querySelector(".choice:not([hidden])");
      group.open = true;
    }
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    const found = [...list.querySelectorAll(field.value ? ".choice" : ".choice, summary")].filter(isShown);
    found[0]?.focus();
    if (event.key === "Enter" && !event.repeat && found.length === 1) found[0].click();
  };
  const field = html("input", { id: "filter", type: "search", autocomplete: "off", oninput, onkeydown });
  return decorate(field, { placeholder: "Find a move (/)", "aria-label": "Find a move" });
}

const isShown = (node) => node.checkVisibility() && !node.disabled;

function stepFocus(step, { target }) {
  if (target.matches("#log")) return false;
  const within = $("menu").hidden ? $("moves") : $("menu");
  const stops = [...within.querySelectorAll("button:not(.step, .dismiss), summary, a.button")].filter(isShown);
  const place = stops.indexOf(document.activeElement);
  return stops.at(place < 0 ? Math.min(0, step) : (place + step) % stops.length)?.focus();
}

onKeys({
  ArrowDown: (event) => stepFocus(1, event),
  ArrowUp: (event) => stepFocus(-1, event),
  "/": () => $("filter")?.focus(),
});
// A held Enter would go on to make moves that nobody has seen.
document.addEventListener("keydown", (event) => event.key === "Enter" && event.repeat && event.preventDefault());

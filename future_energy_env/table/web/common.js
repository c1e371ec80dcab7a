"use strict";
// Shared by the table and the replay. Text goes into the page only as text nodes; the only markup
// is pictures, which the drawing kit has escaped.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
let seats = [];

function decorate(node, attributes, children = []) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) node.style.setProperty(key, value);
    else node.setAttribute(key, value);
  }
  node.append(...children.flat(2));
  return node;
}

function html(tag, attributes = {}, ...children) {
  return decorate(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return decorate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function seatChip(seat, withName = true) {
  const { name, colour, shape } = seats[seat];
  const marker = svg("svg", { viewBox: "-12 -12 24 24", "aria-hidden": true }, svg("path", { d: shape }));
  const label = withName ? name : html("span", { class: "unseen" }, name);
  return html("span", { class: "seat", title: name, "--colour": colour }, marker, label);
}

// Nodes for the text, with each "player_0" replaced by that seat's marker and name.
function withSeats(text) {
  return text.split(/\b(player_\d\b(?:'s)?)/).map((piece, place) => {
    const [, seat, ending] = place % 2 ? piece.match(/(\d)(.*)/) : [];
    return seats[seat] ? decorate(seatChip(seat), {}, [ending]) : piece;
  });
}

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const clamped = (value, least, most) => Math.max(least, Math.min(most, value));
const logLine = ([kind, text]) => html("li", { class: /^Round \d/.test(text) ? "round" : kind }, withSeats(text));
const counted = (number, thing) => `${number} ${thing}${Math.abs(number) === 1 ? "" : "s"}`;
const labelOf = ({ label, amount, suffix }) => [label, amount ?? "", suffix].filter((word) => word !== "").join(" ");
const partsOf = ({ part, trail }) => [part, ...trail];

function notify(text, isProblem = true) {
  $("notice").hidden = !text;
  $("notice").className = isProblem ? "problem" : "";
  $("notice").textContent = seats.some(({ name }) => text.startsWith(`${name} `)) ? text : capitalised(text);
}

// The server's answer with its `status`, or only an `error`.
async function callServer(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  try {
    const response = await fetch(`/api/${path}`, body && post);
    return { ...(await response.json()), status: response.status };
  } catch {
    return { error: "the server does not answer." };
  }
}

// Show a floating box beside a point, inside the window.
function floatAt(box, x, y) {
  box.hidden = false;
  box.style.left = box.style.top = "0";
  const { offsetWidth: width, offsetHeight: height } = box;
  box.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - width - 4))}px`;
  box.style.top = `${Math.max(4, y + 20 + height < innerHeight ? y + 20 : y - height - 14)}px`;
}

// A handler that returns false leaves the key to the browser.
function onKeys(handlers) {
  document.addEventListener("keydown", (event) => {
    const key = event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key;
    const handler = handlers[key] ?? handlers[key.toLowerCase()];
    if (!handler || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (document.querySelector("dialog[open]")) return;
    if (key === " " && event.target.matches("button, summary")) return;
    if (key !== "Escape" && event.target.matches("input:not([type=range]), select")) return;
    if (handler(event) !== false) event.preventDefault();
  });
}

function showKey() {
  const icons = data.key.map(([picture, label]) => {
    const entry = html("li");
    entry.innerHTML = picture;
    entry.firstChild.setAttribute("aria-hidden", true);
    return decorate(entry, {}, [label]);
  });
  const markers = seats.map(({ name }, seat) => html("li", {}, seatChip(seat, false), `Belongs to ${name}`));
  $("icons").replaceChildren(...icons, ...markers);
  $("key").showModal();
  $("key").scrollTop = 0;
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").addEventListener("click", () => dialog.close());
}
$("explain").addEventListener("click", showKey);
$("notice").addEventListener("click", () => notify(""));
onKeys({ "?": showKey });

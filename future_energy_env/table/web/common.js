"use strict";
// Shared by the table and the replay. Text goes into the page only as text nodes; the one piece of
// markup is the picture, which the drawing kit has escaped.

const $ = (id) => document.getElementById(id);
let seats = [];
let parts = new Map();

function filled(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) node.style.setProperty(key, value);
    else node.setAttribute(key, value);
  }
  node.append(...children.flat(2));
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function seatChip(seat, withName = true) {
  const { name, colour, shape } = seats[seat];
  const marker = svg("svg", { viewBox: "-12 -12 24 24" }, svg("path", { d: shape }));
  return html("span", { class: "seat", title: name, "--colour": colour }, marker, withName ? name : "");
}

// The text, with a marker and a name wherever it says "player_0".
function worded(text) {
  return text.split(/\bplayer_(\d)\b/).map((piece, place) => {
    if (place % 2 === 0) return piece;
    return seats[piece] ? seatChip(piece) : `player_${piece}`;
  });
}

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const logLine = ([kind, text]) => html("li", { class: kind }, worded(text));

function notify(text, isProblem = true) {
  $("notice").hidden = !text;
  $("notice").className = isProblem ? "problem" : "";
  $("notice").textContent = text;
}

function showPicture(picture, marks) {
  $("board").innerHTML = picture;
  $("tip").hidden = true;
  parts = new Map();
  for (const part of $("board").querySelectorAll("[data-part]")) {
    parts.set(part.dataset.part, part);
    // The page's own tip comes at once; the browser's would appear on top of it.
    part.dataset.tip = part.textContent;
    part.replaceChildren();
  }
  marks.forEach(({ seat, parts: names }, place) => {
    for (const part of partsNamed(names)) {
      part.classList.add("marked");
      part.classList.toggle("latest", place === marks.length - 1);
      part.style.setProperty("--colour", seats[seat].colour);
    }
  });
}

const partsNamed = (names) => names.map((name) => parts.get(name)).filter(Boolean);

// Uppermost first; parts may overlap. A badge counts as its part.
function partsUnder(event) {
  const isByPointer = event.clientX || event.clientY;
  const nodes = isByPointer ? document.elementsFromPoint(event.clientX, event.clientY) : [event.target];
  const names = nodes.map((node) => node.dataset.part ?? node.closest("[data-for]")?.dataset.for);
  return partsNamed([...new Set(names)]);
}

// Show a floating box beside a point, inside the window.
function floatAt(box, x, y) {
  box.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = box;
  box.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - width - 4))}px`;
  box.style.top = `${Math.max(4, y + 20 + height < innerHeight ? y + 20 : y - height - 14)}px`;
}

// `moreFor(event)` gives lines to put above a part's tip.
function followPointer(moreFor) {
  $("board").addEventListener("pointerleave", () => ($("tip").hidden = true));
  $("board").addEventListener("pointermove", (event) => {
    const [part] = partsUnder(event);
    const lines = moreFor(event);
    if (part?.dataset.tip) lines.push(html("p", { class: "muted" }, part.dataset.tip));
    $("tip").replaceChildren(...lines);
    if (lines.length) floatAt($("tip"), event.clientX, event.clientY);
    else $("tip").hidden = true;
  });
}

function resultNodes({ items, scores, winners, cause }) {
  const names = winners.map((seat) => `player_${seat}`).join(" and ");
  const tied = scores.filter((score) => score === scores[winners[0]]).length > winners.length;
  let headline = `${names} ${winners.length > 1 ? "share the win" : "wins"}`;
  if (tied) headline += " on the tie-break";
  if (!winners.length) headline = "Every player forfeited";
  else if (seats.length === 1) headline = `${scores[0]} points`;
  const row = (label, cells, attributes = {}) =>
    html("tr", attributes, html("th", {}, label), cells.map((cell) => html("td", {}, cell)));
  const table = html(
    "table",
    { id: "scoring" },
    html("tr", {}, html("th"), seats.map((_, seat) => html("th", {}, seatChip(seat, false)))),
    items.map(([label, points]) => row(label, points)),
    row("Total", scores, { class: "total" }),
  );
  return [html("h2", {}, worded(headline)), html("p", { class: "muted" }, `Ended by: ${cause}`), table];
}

function onKeys(handlers) {
  document.addEventListener("keydown", (event) => {
    const handler = handlers[event.key] ?? handlers[event.key.toLowerCase()];
    if (!handler || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (event.key === " " && event.target.matches("button, summary")) return;
    if (event.target.matches("input[type=number]")) return;
    event.preventDefault();
    handler();
  });
}

// The picture of the board: its clickable parts, their marks and badges, and their tooltips.

const BADGE_HEIGHT = 18;
const BADGE_TEXT_SIZE = 13;
const BADGE_GAPS = [1, 7, 15, 25, 38]; // distances from a part to its badge, tried in this order
// Directions to try, in steps of 22.5° clockwise from the right. The upper right comes first.
const BADGE_ANGLES = [14, 12, 0, 2, 10, 4, 8, 6, 13, 15, 1, 3, 5, 7, 9, 11].map((n) => (n * Math.PI) / 8);

let parts = new Map();
let badges = [];

const partsNamed = (names) => names.map((name) => parts.get(name)).filter(Boolean);
const boxesOf = (names) => partsNamed(names).map((part) => part.getBBox());
const isLine = (part) => part.tagName === "polygon";
const areasNamed = (name) => [...picture().querySelectorAll("[data-area]")].filter((a) => a.dataset.area === name);
const pictureFrom = (lines, runs) => runs.flatMap(([start, stop]) => lines.slice(start, stop)).join("\n");

function showPicture(markup, marks, { scores, clock }) {
  badges = [];
  $("clock").textContent = clock;
  $("board").innerHTML = markup;
  $("tip").hidden = true;
  measurePicture();
  $("caption").textContent = picture().querySelector("desc").textContent;
  decorate(picture(), { role: "img", "aria-label": `The board. ${$("caption").textContent}` });
  parts = new Map();
  for (const part of $("board").querySelectorAll("[data-part]")) {
    parts.set(part.dataset.part, part);
    // Remove the SVG title, or the browser's slow tooltip would appear on top of ours.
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
  showViews(scores);
}

// An area that is too wide for a phone comes in pieces, and each press of its button shows the next.
function viewButton(name, ...label) {
  let presses = 0;
  const onclick = () => {
    const pieces = areasNamed(name).map((area) => area.getBBox());
    const fits = pieces.length && scaleToFit(boundsOf(pieces)) >= MIN_PANEL_SCALE;
    lookAt(fits ? boundsOf(pieces) : (pieces[presses % pieces.length] ?? fullBox));
    presses += 1;
  };
  return html("button", { onclick }, label);
}

function showViews(scores) {
  if (!$("legend").children.length) {
    const names = new Set([...picture().querySelectorAll("[data-area]:not([data-area^=seat-])")].map((area) => area.dataset.area));
    $("areas").append(...[...names].map((name) => viewButton(name, name, areasNamed(name).length > 1 ? " ›" : "")));
    $("legend").append(...seats.map((_, seat) => viewButton(`seat-${seat}`, html("span"), html("b"))));
  }
  [...$("legend").children].forEach(({ firstChild, lastChild }, seat) => {
    if (firstChild.title !== seats[seat].name) firstChild.replaceWith(seatChip(seat));
    lastChild.textContent = ` ${scores[seat]}`;
  });
}

function covers(box, thing) {
  if (!thing.isRound) return overlap(box, thing);
  const [x, y] = centreOf(thing);
  const gap = Math.hypot(clamped(x, box.x, box.x + box.width) - x, clamped(y, box.y, box.y + box.height) - y);
  return gap < thing.width / 2;
}

function outlineOf(part) {
  const { x, y, width, height } = part.getBBox();
  return { x, y, width, height, isRound: part.tagName === "circle" };
}

// Candidate boxes for a badge of that size, best first, each with its anchor point on the part.
function* badgePlaces(part, width, height) {
  const outline = outlineOf(part);
  const [x, y] = centreOf(outline);
  const boxAt = (a, b) => ({ x: a - width / 2, y: b - height / 2, width, height });
  const [across, down] = isLine(part) ? [0, 0] : [outline.width / 2, outline.height / 2];
  if (isLine(part)) yield [boxAt(x, y), [x, y]];
  for (const gap of BADGE_GAPS) {
    for (const angle of BADGE_ANGLES) {
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      const [right, below] = [clamped(cos * 2.7, -1, 1), clamped(sin * 2.7, -1, 1)];
      const reach = outline.isRound ? 1 : 1 / Math.max(Math.abs(cos), Math.abs(sin));
      const edge = [x + cos * reach * across, y + sin * reach * down];
      yield [boxAt(edge[0] + cos * gap + (right * width) / 2, edge[1] + sin * gap + (below * height) / 2), edge];
    }
  }
}

// Each badge is [part, text, class], the most important first. A badge is left out if every
// candidate place would cover a text or a piece.
function showBadges(wanted) {
  badges = wanted;
  $("badges")?.remove();
  if (!badges.length) return;
  const [layer, view] = [svg("g", { id: "badges" }), visibleBox()];
  const zoom = enlargement(BADGE_TEXT_SIZE);
  const taken = [...texts().flatMap(({ shown }) => shown ?? []), ...[...parts.values()].filter((part) => !isLine(part)).map(outlineOf)];
  for (const [part, text, kind] of badges) {
    const [width, height] = [(text.length * 9.5 + 10) * zoom, BADGE_HEIGHT * zoom];
    const reach = padded(outlineOf(part), width + 2 * BADGE_GAPS.at(-1));
    const near = taken.filter((thing) => overlap(reach, thing));
    const isFree = ([box]) => contains(fullBox, box) && !near.some((thing) => covers(box, thing));
    const places = [...badgePlaces(part, width, height)];
    const isUncut = ([box]) => (overlap(view, outlineOf(part)) ? contains(view, box) : !overlap(view, box));
    const place = places.find((each) => isUncut(each) && isFree(each));
    if (!place) continue;
    const [box, [x1, y1]] = place;
    const [x2, y2] = centreOf(box);
    const ground = svg("rect", { ...box, rx: height / 2 });
    const words = svg("text", { x: x2, y: y2 + 4.6 * zoom, "font-size": BADGE_TEXT_SIZE * zoom }, text);
    const nodes = [svg("line", { x1, y1, x2, y2 }), ground, words];
    layer.append(svg("g", { class: `badge ${kind}`, "data-for": part.dataset.part }, nodes));
    taken.push(box);
  }
  picture().append(layer);
}

$("board").addEventListener("framed", () => showBadges(badges));

// The parts at a screen position, topmost first. A badge counts as its part.
function partsAt(x, y) {
  const nodes = document.elementsFromPoint(x, y);
  const names = nodes.map((node) => node.dataset.part ?? node.closest("[data-for]")?.dataset.for);
  return partsNamed([...new Set(names)]);
}

// `moreFor(event)` gives lines to put above a part's tip.
function showTips(moreFor) {
  const showTip = (event) => {
    const [part] = partsAt(event.clientX, event.clientY);
    const lines = moreFor(event);
    if (part?.dataset.tip) lines.push(html("p", { class: "muted" }, part.dataset.tip));
    $("tip").replaceChildren(...lines);
    if (lines.length) floatAt($("tip"), event.clientX, event.clientY);
    else $("tip").hidden = true;
  };
  const hide = () => ($("tip").hidden = true);
  const isMouse = (event) => event.pointerType === "mouse";
  document.addEventListener("pointerdown", hide);
  $("board").addEventListener("pointerleave", (event) => isMouse(event) && hide());
  $("board").addEventListener("pointermove", (event) => isMouse(event) && !event.buttons && showTip(event));
  $("board").addEventListener("pointerup", (event) => !isMouse(event) && !camera.wasDragged && showTip(event));
}

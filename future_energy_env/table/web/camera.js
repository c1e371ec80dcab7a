// Panning and zooming: which part of the picture is on the screen. Boxes are in the picture's own units.

const READING_SCALE = 0.925;
const MIN_WHOLE_SCALE = 0.66; // a page opens on the whole picture if that fits at this scale
const MIN_REPLAY_SCALE = 0.5; // the same for a replay, whose viewer follows every player
const MIN_PANEL_SCALE = 0.6; // an area that fits at this scale is always shown whole
const MAX_SCALE = 3;
const MARGIN = 30; // around what is revealed, for its labels
const DRAG_THRESHOLD = 7; // pixels

// Modes: "whole" fits the picture, "reading" fits the play and keeps text legible, "free" is the person's zoom.
const camera = { x: 0, y: 0, scale: 1, mode: null, wasDragged: false };
let fullBox = null;
let lastAim = null; // repeated when the board's size changes

const picture = () => $("board").firstElementChild;
const centreOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2];
const distance = (a, b) => Math.hypot(centreOf(a)[0] - centreOf(b)[0], centreOf(a)[1] - centreOf(b)[1]);
const padded = ({ x, y, width, height }, by) => ({ x: x - by, y: y - by, width: width + 2 * by, height: height + 2 * by });
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const contains = (a, b) => a.x <= b.x && a.y <= b.y && b.x + b.width <= a.x + a.width && b.y + b.height <= a.y + a.height;
const areas = () => [...picture().querySelectorAll("[data-area]")].map((area) => area.getBBox());
const scaleToFit = (box) => Math.min($("board").clientWidth / box.width, $("board").clientHeight / box.height);

function boundsOf(boxes) {
  const [x, y] = [Math.min(...boxes.map((b) => b.x)), Math.min(...boxes.map((b) => b.y))];
  const width = Math.max(...boxes.map((b) => b.x + b.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((b) => b.y + b.height)) - y };
}

function visibleBox() {
  const [width, height] = [$("board").clientWidth / camera.scale, $("board").clientHeight / camera.scale];
  return { x: camera.x - width / 2, y: camera.y - height / 2, width, height };
}

function keepInside() {
  const least = scaleToFit(fullBox);
  camera.scale = camera.mode === "whole" ? least : clamped(camera.scale, least, Math.max(least, MAX_SCALE));
  const { width, height } = visibleBox();
  camera.x = width >= fullBox.width ? fullBox.width / 2 : clamped(camera.x, width / 2, fullBox.width - width / 2);
  // When zoomed in, skip the picture's own header: the page's header shows the same text.
  const top = camera.mode === "reading" ? data.headerHeight : clamped(fullBox.height - height, 0, data.headerHeight);
  camera.y = height >= fullBox.height ? fullBox.height / 2 : clamped(camera.y, top + height / 2, fullBox.height - height / 2);
}

function applyCamera() {
  keepInside();
  const { x, y, width, height } = visibleBox();
  picture().setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
  document.body.classList.toggle("zoomed", camera.scale > scaleToFit(fullBox) * 1.001);
  $("whole").setAttribute("aria-pressed", camera.mode === "whole");
  fitTexts();
}

// Let `aim` position the camera. Whatever depends on the view then hears "framed".
function frameView(aim = null) {
  lastAim = aim;
  aim?.();
  applyCamera();
  $("board").dispatchEvent(new Event("framed"));
}

// Show these boxes, the most important first. If they lie far apart, show the first.
// An anchor is always shown, with all the boxes in its area, however far the camera must zoom out.
// A game that is only text or one image has no parts, and its whole table is the anchor.
function reveal(boxes, anchor = picture().querySelector("[data-area=Table]")?.getBBox()) {
  const home = anchor && areas().find((area) => contains(area, anchor));
  const held = anchor ? [anchor, ...boxes.filter((box) => home && overlap(home, box))] : boxes;
  frameView(() => {
    if (camera.mode === "reading") camera.scale = READING_SCALE;
    if (!held.length || camera.mode === "whole") return;
    favourTextsNear(held);
    const target = frameFor(held);
    const fit = scaleToFit(target);
    if (camera.mode === "reading" && (anchor || fit >= MIN_PANEL_SCALE)) camera.scale = Math.min(READING_SCALE, fit);
    if (fit >= camera.scale) panTo(target);
    else panTo(frameFor(held.slice(0, 1)));
  });
}

// The panel that holds these boxes or, if there is none, the boxes with a margin.
function frameFor(boxes) {
  const bounds = boundsOf(boxes);
  const panel = areas().find((area) => contains(area, bounds) && scaleToFit(area) >= MIN_PANEL_SCALE);
  return panel ? padded(panel, 4) : padded(bounds, MARGIN);
}

function panTo(target) {
  if (!contains(visibleBox(), target)) [camera.x, camera.y] = centreOf(target);
}

function lookAt(area) {
  frameView(() => {
    camera.scale = Math.min(scaleToFit(padded(area, 4)), 1.4);
    camera.mode = camera.scale > READING_SCALE * 1.2 ? "free" : "reading";
    [camera.x, camera.y] = centreOf(area);
    favourTextsNear([area]);
  });
}

// Call it with each new picture, and then `reveal`.
function measurePicture() {
  const { width, height } = picture().viewBox.baseVal;
  fullBox = { x: 0, y: 0, width, height };
  measuredTexts = null;
  if (camera.mode) return;
  camera.mode = scaleToFit(fullBox) >= (data.frames ? MIN_REPLAY_SCALE : MIN_WHOLE_SCALE) ? "whole" : "reading";
  [camera.x, camera.y] = centreOf(areas()[0] ?? fullBox);
}

// Zoom about the screen position `at`, by default the centre.
function zoomBy(factor, at) {
  if (!fullBox) return;
  const [x, y] = centreOf($("board").getBoundingClientRect());
  const [dx, dy] = at ? [at[0] - x, at[1] - y] : [0, 0];
  const [before, wasReading] = [camera.scale, camera.mode === "reading"];
  camera.scale = Math.min(MAX_SCALE, before * factor);
  camera.mode = camera.scale <= scaleToFit(fullBox) ? "whole" : "free";
  camera.x += dx / before - dx / camera.scale;
  camera.y += dy / before - dy / camera.scale;
  lastAim = null;
  if (wasReading) frameView();
  else applyCamera();
}

function panBy(dx, dy) {
  if (!fullBox) return;
  camera.x += dx / camera.scale;
  camera.y += dy / camera.scale;
  lastAim = null;
  applyCamera();
}

function toggleWhole() {
  if (!fullBox) return;
  camera.mode = camera.mode === "whole" ? "reading" : "whole";
  camera.scale = READING_SCALE;
  frameView(lastAim);
}

function enablePanAndZoom() {
  const [board, fingers] = [$("board"), new Map()];
  const pinch = () => {
    const [one, other = one] = fingers.values();
    return [(one[0] + other[0]) / 2, (one[1] + other[1]) / 2, Math.hypot(one[0] - other[0], one[1] - other[1])];
  };
  board.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    camera.wasDragged = fingers.size > 0;
    fingers.set(event.pointerId, [event.clientX, event.clientY]);
    board.setPointerCapture(event.pointerId); // so a click still fires if the picture is replaced meanwhile
  });
  board.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (!fingers.has(pointerId)) return;
    const [fromX, fromY] = fingers.get(pointerId);
    if (!camera.wasDragged && Math.hypot(clientX - fromX, clientY - fromY) < DRAG_THRESHOLD) return;
    camera.wasDragged = true;
    const [x, y, gap] = pinch();
    fingers.set(pointerId, [clientX, clientY]);
    const [toX, toY, toGap] = pinch();
    panBy(x - toX, y - toY);
    if (gap && toGap) zoomBy(toGap / gap, [toX, toY]);
  });
  for (const kind of ["pointerup", "pointercancel"]) {
    board.addEventListener(kind, ({ pointerId }) => fingers.delete(pointerId));
  }
  const scroll = (event) => {
    event.preventDefault();
    zoomBy(1.002 ** -clamped(event.deltaY * (event.deltaMode ? 30 : 1), -150, 150), [event.clientX, event.clientY]);
  };
  board.addEventListener("wheel", scroll, { passive: false });
}

enablePanAndZoom();
$("zoom-in").addEventListener("click", () => zoomBy(1.3));
$("zoom-out").addEventListener("click", () => zoomBy(1 / 1.3));
$("whole").addEventListener("click", toggleWhole);
new ResizeObserver(() => fullBox && frameView(lastAim)).observe($("board"));
onKeys({
  "+": () => zoomBy(1.3),
  "=": () => zoomBy(1.3),
  "-": () => zoomBy(1 / 1.3),
  0: (event) => (event.target.closest(".picker") ? false : toggleWhole()),
  "Shift+ArrowLeft": () => panBy(-90, 0),
  "Shift+ArrowRight": () => panBy(90, 0),
  "Shift+ArrowUp": () => panBy(0, -90),
  "Shift+ArrowDown": () => panBy(0, 90),
});

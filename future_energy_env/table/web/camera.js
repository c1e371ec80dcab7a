// Panning and zooming: which part of the picture is on the screen. Boxes are in the picture's own units.

const MIN_TEXT_SIZE = 11.05; // pixels; the camera zooms in until no text in view is smaller
const READING_SCALE = 0.925;
const MIN_WHOLE_SCALE = 0.66; // a page opens on the whole picture if that fits at this scale
const MAX_SCALE = 3;
const PANEL_RATIO = 1.6; // an area up to this many times the view's size is framed as one panel
const DRAG_THRESHOLD = 7; // pixels

// Modes: "whole" fits the picture, "reading" keeps all text in view legible, "free" is the person's zoom.
const camera = { x: 0, y: 0, scale: 1, mode: null, wasDragged: false };
let fullBox = null;
let measuredTexts = null;

const picture = () => $("board").firstElementChild;
const centreOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2];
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

// The box, size and words of each text in the picture.
function texts() {
  if (measuredTexts) return measuredTexts;
  const toPicture = picture().getCTM().inverse();
  measuredTexts = [...picture().querySelectorAll("text")].map((text) => {
    const { a: scale, e, f } = toPicture.multiply(text.getCTM());
    const { x, y, width, height } = text.getBBox();
    const box = { x: e + x * scale, y: f + y * scale, width: width * scale, height: height * scale };
    return { ...box, size: scale * (text.getAttribute("font-size") ?? 13), words: text.textContent };
  });
  return measuredTexts;
}

function keepInside() {
  const least = scaleToFit(fullBox);
  camera.scale = camera.mode === "whole" ? least : clamped(camera.scale, least, Math.max(least, MAX_SCALE));
  const { width, height } = visibleBox();
  camera.x = width >= fullBox.width ? fullBox.width / 2 : clamped(camera.x, width / 2, fullBox.width - width / 2);
  // When zoomed in, skip the picture's own header: the page's header shows the same text.
  const top = clamped(fullBox.height - height, 0, data.headerHeight);
  camera.y = height >= fullBox.height ? fullBox.height / 2 : clamped(camera.y, top + height / 2, fullBox.height - height / 2);
}

function applyCamera() {
  keepInside();
  const { x, y, width, height } = visibleBox();
  picture().setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
  document.body.classList.toggle("zoomed", camera.scale > scaleToFit(fullBox) * 1.001);
  $("whole").setAttribute("aria-pressed", camera.mode === "whole");
}

// Let `aim` position the camera. While the view has too small a text, zoom in and aim again.
function frameView(aim = () => {}) {
  let needed = camera.mode === "reading" ? READING_SCALE : camera.scale;
  do {
    camera.scale = needed;
    keepInside();
    aim(visibleBox());
    keepInside();
    if (camera.mode !== "reading") break;
    const view = visibleBox();
    const sizes = texts().flatMap((text) => (overlap(text, view) ? [text.size] : []));
    needed = Math.min(MAX_SCALE, MIN_TEXT_SIZE / Math.min(...sizes));
  } while (needed > camera.scale);
  applyCamera();
}

// Pan no further than it takes to show these boxes or, if they lie far apart, one of them.
function reveal(boxes) {
  frameView((view) => {
    if (!boxes.length) return;
    let target = padded(boundsOf(boxes), 14);
    if (target.width > view.width || target.height > view.height) {
      if (boxes.some((box) => contains(view, box))) return;
      const away = (box) => Math.hypot(centreOf(box)[0] - camera.x, centreOf(box)[1] - camera.y);
      [camera.x, camera.y] = centreOf(boxes.reduce((one, other) => (away(other) < away(one) ? other : one)));
    } else if (!contains(view, target)) {
      const panel = areas().find((area) => contains(area, boundsOf(boxes)) && area.width < PANEL_RATIO * view.width);
      if (panel) centreOn(panel, view);
      else target = padded(target, Math.min(60, (view.width - target.width) / 2, (view.height - target.height) / 2));
      camera.x = clamped(camera.x, target.x + target.width - view.width / 2, target.x + view.width / 2);
      camera.y = clamped(camera.y, target.y + target.height - view.height / 2, target.y + view.height / 2);
    }
  });
}

// An area that is only a little too large is shown from its start, where its title is.
function centreOn(area, view) {
  const { x, y, width, height } = padded(area, 4);
  const along = (start, length, room) => start + (length > room && length < PANEL_RATIO * room ? room : length) / 2;
  [camera.x, camera.y] = [along(x, width, view.width), along(y, height, view.height)];
}

function lookAt(area) {
  camera.scale = Math.min(scaleToFit(padded(area, 4)), 1.4);
  camera.mode = camera.scale > READING_SCALE * 1.2 ? "free" : "reading";
  frameView((view) => centreOn(area, view));
}

// Call it with each new picture, and then `reveal`.
function measurePicture() {
  const { width, height } = picture().viewBox.baseVal;
  fullBox = { x: 0, y: 0, width, height };
  measuredTexts = null;
  if (camera.mode) return;
  camera.mode = scaleToFit(fullBox) >= MIN_WHOLE_SCALE ? "whole" : "reading";
  [camera.x, camera.y] = centreOf(areas()[0] ?? fullBox);
}

// Zoom about the screen position `at`, by default the centre.
function zoomBy(factor, at) {
  if (!fullBox) return;
  const [x, y] = centreOf($("board").getBoundingClientRect());
  const [dx, dy] = at ? [at[0] - x, at[1] - y] : [0, 0];
  const before = camera.scale;
  camera.scale = Math.min(MAX_SCALE, before * factor);
  camera.mode = camera.scale <= scaleToFit(fullBox) ? "whole" : "free";
  camera.x += dx / before - dx / camera.scale;
  camera.y += dy / before - dy / camera.scale;
  applyCamera();
}

function panBy(dx, dy) {
  if (!fullBox) return;
  camera.x += dx / camera.scale;
  camera.y += dy / camera.scale;
  applyCamera();
}

function toggleWhole() {
  if (!fullBox) return;
  camera.mode = camera.mode === "whole" ? "reading" : "whole";
  frameView();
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
new ResizeObserver(() => fullBox && frameView()).observe($("board"));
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

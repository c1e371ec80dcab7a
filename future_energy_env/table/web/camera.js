// Which piece of the picture is on the screen. Boxes are in the picture's own units.

const LEAST_TEXT = 11.05; // pixels, in all that the camera chooses to show
const READING_SCALE = 0.925;
const WHOLE_FROM = 0.66; // a screen on which the whole picture has this scale opens with it
const MOST_SCALE = 3;
const NEARLY = 1.6; // times the view's size, up to which an area is taken for a panel
const DRAG_FROM = 7; // pixels

// In the mode "reading" the scale follows the smallest text in view; in "free" the person set it.
const camera = { x: 0, y: 0, scale: 1, mode: null, wasDragged: false };
let world = null;
let measuredTexts = null;

const picture = () => $("board").firstElementChild;
const middleOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2];
const grown = ({ x, y, width, height }, by) => ({ x: x - by, y: y - by, width: width + 2 * by, height: height + 2 * by });
const meet = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const holds = (a, b) => a.x <= b.x && a.y <= b.y && b.x + b.width <= a.x + a.width && b.y + b.height <= a.y + a.height;
const areas = () => [...picture().querySelectorAll("[data-area]")].map((area) => area.getBBox());
const scaleToFit = (box) => Math.min($("board").clientWidth / box.width, $("board").clientHeight / box.height);

function around(boxes) {
  const [x, y] = [Math.min(...boxes.map((b) => b.x)), Math.min(...boxes.map((b) => b.y))];
  const width = Math.max(...boxes.map((b) => b.x + b.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((b) => b.y + b.height)) - y };
}

function inView() {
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
  const least = scaleToFit(world);
  camera.scale = camera.mode === "whole" ? least : clamped(camera.scale, least, Math.max(least, MOST_SCALE));
  const { width, height } = inView();
  camera.x = width >= world.width ? world.width / 2 : clamped(camera.x, width / 2, world.width - width / 2);
  // A piece of the picture's own header would only take room; the page has one for this.
  const top = clamped(world.height - height, 0, data.headerHeight);
  camera.y = height >= world.height ? world.height / 2 : clamped(camera.y, top + height / 2, world.height - height / 2);
}

function applyCamera() {
  keepInside();
  const { x, y, width, height } = inView();
  picture().setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
  document.body.classList.toggle("zoomed", camera.scale > scaleToFit(world) * 1.001);
  $("whole").setAttribute("aria-pressed", camera.mode === "whole");
}

// `aim` moves the camera. It is called again whenever small text has made the camera go closer.
function shoot(aim = () => {}) {
  let needed = camera.mode === "reading" ? READING_SCALE : camera.scale;
  do {
    camera.scale = needed;
    keepInside();
    aim(inView());
    keepInside();
    if (camera.mode !== "reading") break;
    const view = inView();
    const sizes = texts().flatMap((text) => (meet(text, view) ? [text.size] : []));
    needed = Math.min(MOST_SCALE, LEAST_TEXT / Math.min(...sizes));
  } while (needed > camera.scale);
  applyCamera();
}

// Pan no further than it takes to show these boxes or, if they lie far apart, one of them.
function reveal(boxes) {
  shoot((view) => {
    if (!boxes.length) return;
    let target = grown(around(boxes), 14);
    if (target.width > view.width || target.height > view.height) {
      if (boxes.some((box) => holds(view, box))) return;
      const away = (box) => Math.hypot(middleOf(box)[0] - camera.x, middleOf(box)[1] - camera.y);
      [camera.x, camera.y] = middleOf(boxes.reduce((one, other) => (away(other) < away(one) ? other : one)));
    } else if (!holds(view, target)) {
      const panel = areas().find((area) => holds(area, around(boxes)) && area.width < NEARLY * view.width);
      if (panel) face(panel, view);
      else target = grown(target, Math.min(60, (view.width - target.width) / 2, (view.height - target.height) / 2));
      camera.x = clamped(camera.x, target.x + target.width - view.width / 2, target.x + view.width / 2);
      camera.y = clamped(camera.y, target.y + target.height - view.height / 2, target.y + view.height / 2);
    }
  });
}

// An area that is only a little too large is shown from its start, where its title is.
function face(area, view) {
  const { x, y, width, height } = grown(area, 4);
  const along = (start, length, room) => start + (length > room && length < NEARLY * room ? room : length) / 2;
  [camera.x, camera.y] = [along(x, width, view.width), along(y, height, view.height)];
}

function lookAt(area) {
  camera.scale = Math.min(scaleToFit(grown(area, 4)), 1.4);
  camera.mode = camera.scale > READING_SCALE * 1.2 ? "free" : "reading";
  shoot((view) => face(area, view));
}

// Call it with each new picture, and then `reveal`.
function takePicture() {
  const { width, height } = picture().viewBox.baseVal;
  world = { x: 0, y: 0, width, height };
  measuredTexts = null;
  if (camera.mode) return;
  camera.mode = scaleToFit(world) >= WHOLE_FROM ? "whole" : "reading";
  [camera.x, camera.y] = middleOf(areas()[0] ?? world);
}

// The point of the picture that is at `at` on the screen stays there.
function zoomBy(factor, at) {
  if (!world) return;
  const [x, y] = middleOf($("board").getBoundingClientRect());
  const [dx, dy] = at ? [at[0] - x, at[1] - y] : [0, 0];
  const before = camera.scale;
  camera.scale = Math.min(MOST_SCALE, before * factor);
  camera.mode = camera.scale <= scaleToFit(world) ? "whole" : "free";
  camera.x += dx / before - dx / camera.scale;
  camera.y += dy / before - dy / camera.scale;
  applyCamera();
}

function panBy(dx, dy) {
  if (!world) return;
  camera.x += dx / camera.scale;
  camera.y += dy / camera.scale;
  applyCamera();
}

function toggleWhole() {
  if (!world) return;
  camera.mode = camera.mode === "whole" ? "reading" : "whole";
  shoot();
}

function followFingers() {
  const [board, fingers] = [$("board"), new Map()];
  const spread = () => {
    const [one, other = one] = fingers.values();
    return [(one[0] + other[0]) / 2, (one[1] + other[1]) / 2, Math.hypot(one[0] - other[0], one[1] - other[1])];
  };
  board.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    camera.wasDragged = fingers.size > 0;
    fingers.set(event.pointerId, [event.clientX, event.clientY]);
    board.setPointerCapture(event.pointerId); // a click then outlives the picture that it began on
  });
  board.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (!fingers.has(pointerId)) return;
    const [fromX, fromY] = fingers.get(pointerId);
    if (!camera.wasDragged && Math.hypot(clientX - fromX, clientY - fromY) < DRAG_FROM) return;
    camera.wasDragged = true;
    const [x, y, gap] = spread();
    fingers.set(pointerId, [clientX, clientY]);
    const [toX, toY, toGap] = spread();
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

followFingers();
$("zoom-in").addEventListener("click", () => zoomBy(1.3));
$("zoom-out").addEventListener("click", () => zoomBy(1 / 1.3));
$("whole").addEventListener("click", toggleWhole);
new ResizeObserver(() => world && shoot()).observe($("board"));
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

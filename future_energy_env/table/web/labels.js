// The picture's texts under the camera. As on a map, they stay legible when it zooms out: they grow
// taller first, then wider, and one that has no room or that the view's edge would cut is left out.

const MIN_TEXT_SIZE = 11.05; // pixels
const MAX_CONDENSING = 1.4; // how much taller a text may grow without growing wider
const MAX_ENLARGEMENT = 2.6; // beyond it, texts would hide the picture
const BESIDE = 35; // between the centres of a piece and what stands on it
const ANCHORS = { middle: 0.5, end: 1 };

let measuredTexts = null;

// Each text as it was drawn: its node, box, size and words. `shown` is its box now, or null.
// A block in a font of its own is a game's whole table as text, and is left alone.
function texts() {
  if (measuredTexts) return measuredTexts;
  const toPicture = picture().getCTM().inverse();
  const pieces = [...picture().querySelectorAll("circle[data-part]")].map((piece) => piece.getBBox());
  measuredTexts = [...picture().querySelectorAll("text:not(.badge *, [font-family])")].map((node) => {
    const { a: scale, e, f } = toPicture.multiply(node.getCTM());
    const { x, y, width, height } = node.getBBox();
    const box = { x: e + x * scale, y: f + y * scale, width: width * scale, height: height * scale };
    const piece = pieces.find((each) => overlap(padded(each, 6), box));
    return { ...box, node, scale, piece, size: scale * node.getAttribute("font-size"), words: node.textContent, shown: box };
  });
  return measuredTexts;
}

// Where texts compete for room, the first box's name wins, then the larger, then the one nearest to these boxes.
function favourTextsNear(boxes) {
  const away = (text) => Math.min(...boxes.map((box) => distance(text, box))) + distance(text, boxes[0]) / 10;
  const namesFirst = ({ piece }) => piece && distance(piece, boxes[0]) < BESIDE;
  const ranks = new Map(texts().map((text) => [text, namesFirst(text) ? -1e6 : away(text) - 100 * text.size]));
  texts().sort((one, other) => ranks.get(one) - ranks.get(other));
}

// How much a text of that size must grow. A person's own zoom leaves the picture as it is.
const enlargement = (size) => (camera.mode === "reading" ? Math.max(1, MIN_TEXT_SIZE / camera.scale / size) : 1);

function fitTexts() {
  if (camera.mode === "whole" && !measuredTexts) return;
  const [view, kept] = [padded(visibleBox(), 1), []];
  const letters = ({ x, y, width, height }) => ({ x, y: y + height / 8, width, height: height * 0.75 });
  for (const text of texts()) {
    const { node, scale, size, width, height } = text;
    const taller = enlargement(size);
    const wider = Math.max(1, taller / MAX_CONDENSING);
    const [moreWidth, moreHeight] = [width * (wider - 1), height * (taller - 1)];
    // A name grows away from the piece that it stands beside.
    const away = (axis, length) => (text.piece ? clamped((centreOf(text)[axis] - centreOf(text.piece)[axis]) / length, -0.5, 0.5) : 0);
    const [dx, dy] = [away(0, width) * moreWidth, (away(1, 4 * height) * moreHeight) / 2];
    const x = text.x + dx - moreWidth * (ANCHORS[node.getAttribute("text-anchor")] ?? 0);
    const box = { x, y: text.y + dy - moreHeight / 2, width: width + moreWidth, height: height + moreHeight };
    // White text stands on a small piece, which it must not outgrow.
    const mayWiden = () =>
      taller <= MAX_ENLARGEMENT && node.getAttribute("fill") !== "#ffffff" && !kept.some((other) => overlap(letters(box), other));
    const hasRoom = contains(view, letters(box)) && (wider === 1 || mayWiden());
    text.shown = hasRoom ? box : null;
    node.classList.toggle("left-out", !hasRoom);
    if (!hasRoom) continue;
    kept.push(letters(box));
    const grown = { "font-size": (size * taller) / scale, dx: dx / scale, dy: (dy + 0.36 * size * (taller - 1)) / scale };
    decorate(node, { ...grown, textLength: box.width / scale, lengthAdjust: "spacingAndGlyphs" });
  }
}

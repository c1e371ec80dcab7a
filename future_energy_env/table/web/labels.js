// The picture's texts under the camera. As on a map, they stay legible when it zooms out: they grow
// taller first, then wider. A name that has no room moves round its piece, and any other text that
// has none, or that the view's edge would cut, is left out.

const MIN_TEXT_SIZE = 11.05; // pixels
const MAX_CONDENSING = 1.4; // how much taller a text may grow without growing wider
const MAX_ENLARGEMENT = 2.6; // beyond it, texts would hide the picture
const BESIDE = 35; // between the centres of a piece and what stands on it
const ANCHORS = { middle: 0.5, end: 1 };
const SIDES = [[0, 1], [0, -1], [1, 0], [-1, 0], [1, 1], [-1, 1], [1, -1], [-1, -1]]; // of a piece, the best first

let measuredTexts = null;

const roundParts = () => [...picture().querySelectorAll("circle[data-part]")];
const letters = ({ x, y, width, height }) => ({ x, y: y + height / 8, width, height: height * 0.75 });

// Each text as it was drawn: its node, box, size and words. `shown` is its box now, or null.
// A block in a font of its own is a game's whole table as text, and is left alone.
function texts() {
  if (measuredTexts) return measuredTexts;
  const toPicture = picture().getCTM().inverse();
  const pieces = roundParts().map((part) => ({ ...outlineOf(part), tip: part.dataset.tip }));
  measuredTexts = [...picture().querySelectorAll("text:not(.badge *, [font-family])")].map((node) => {
    const { a: scale, e, f } = toPicture.multiply(node.getCTM());
    const { x, y, width, height } = node.getBBox();
    const box = { x: e + x * scale, y: f + y * scale, width: width * scale, height: height * scale };
    const [words, near] = [node.textContent, pieces.filter((each) => overlap(padded(each, 6), box))];
    const named = near.find(({ tip }) => tip.startsWith(words));
    const size = scale * node.getAttribute("font-size");
    return { ...box, node, scale, size, words, piece: named ?? near[0], isName: Boolean(named), shown: box };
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

// The box on each side of the piece, and then a little further out, slid into the view.
function* placesAround(piece, { width, height }, view) {
  const [x, y] = centreOf(piece);
  for (const radius of [piece.width / 2, piece.width / 2 + height * 0.85]) {
    for (const [right, down] of SIDES) {
      const reach = radius / Math.hypot(right, down);
      const left = clamped(x + right * (reach + width / 2) - width / 2, view.x + 2, view.x + view.width - width - 2);
      yield { x: left, y: y + down * (reach + height * 0.4) - height / 2, width, height };
    }
  }
}

// Stretch the text to fill the box or, without one, leave it out.
function showText(text, box) {
  const { node, scale, size } = text;
  text.shown = box;
  node.classList.toggle("left-out", !box);
  if (!box) return;
  const taller = enlargement(size);
  const dx = box.x - text.x + (box.width - text.width) * (ANCHORS[node.getAttribute("text-anchor")] ?? 0);
  const dy = centreOf(box)[1] - centreOf(text)[1] + 0.36 * size * (taller - 1);
  const grown = { "font-size": (size * taller) / scale, dx: dx / scale, dy: dy / scale };
  decorate(node, { ...grown, textLength: box.width / scale, lengthAdjust: "spacingAndGlyphs" });
}

function fitTexts() {
  if (camera.mode === "whole" && !measuredTexts) return;
  const [view, kept, crowdedOut] = [padded(visibleBox(), 1), [], []];
  const isFree = (box) => !kept.some((other) => overlap(letters(box), other));
  for (const text of texts()) {
    const { node, size, width, height } = text;
    const taller = enlargement(size);
    const wider = Math.max(1, taller / MAX_CONDENSING);
    const [moreWidth, moreHeight] = [width * (wider - 1), height * (taller - 1)];
    // A name grows away from the piece that it stands beside.
    const away = (axis, length) => (text.piece ? clamped((centreOf(text)[axis] - centreOf(text.piece)[axis]) / length, -0.5, 0.5) : 0);
    const [dx, dy] = [away(0, width) * moreWidth, (away(1, 4 * height) * moreHeight) / 2];
    const x = text.x + dx - moreWidth * (ANCHORS[node.getAttribute("text-anchor")] ?? 0);
    const box = { x, y: text.y + dy - moreHeight / 2, width: width + moreWidth, height: height + moreHeight };
    // White text stands on a small piece, which it must not outgrow.
    const mayWiden = taller <= MAX_ENLARGEMENT && node.getAttribute("fill") !== "#ffffff";
    const hasRoom = contains(view, letters(box)) && (wider === 1 || (mayWiden && isFree(box)));
    showText(text, hasRoom ? box : null);
    if (hasRoom) kept.push(letters(box));
    else if (text.isName && mayWiden && contains(view, text.piece)) crowdedOut.push([text, box]);
  }
  const pieces = crowdedOut.length ? roundParts().map(outlineOf) : [];
  for (const [text, wanted] of crowdedOut) {
    const isClear = (box) => contains(view, letters(box)) && !pieces.some((piece) => covers(padded(letters(box), -4), piece));
    const isNearest = (box) => pieces.every((piece) => distance(piece, box) >= distance(text.piece, box));
    const places = [...placesAround(text.piece, wanted, view)].filter((box) => isFree(box) && isClear(box));
    // Beside the piece, or else where no other piece could be taken for it.
    const box = places.find((each) => overlap(padded(text.piece, 2), each)) ?? places.find(isNearest);
    showText(text, box ?? null);
    if (box) kept.push(letters(box));
  }
}

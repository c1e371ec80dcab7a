// The end of a game: who won, and the score sheet.

const MAX_NAME_LETTERS = 18; // of all names together; with more, they stand upright above their columns

function headline({ scores, winners, wonBy, rating }) {
  if (!winners.length) return "Every player forfeited";
  if (seats.length === 1) return counted(scores[0], "point") + (rating ? `: ${rating}` : "");
  const names = winners.map((seat) => `player_${seat}`).join(" and ");
  if (winners.length > 1) return `${names} share the win`;
  return `Won by ${names}${wonBy ? ` on the tie-break: ${wonBy.toLowerCase()}` : ""}`;
}

function scoreRow(label, cells, attributes = {}) {
  return html("tr", attributes, html("th", { scope: "row" }, label), cells.map((cell) => html("td", {}, cell ?? "")));
}

// A row's numbers and, below them, what each seat had and the rule that scores it.
function explainedRows([label, points], { counts, rule }, ruleAbove) {
  const lines = counts.map((count, seat) => html("p", {}, seatChip(seat, false), `${count}: ${counted(points[seat], "point")}`));
  if (rule && rule !== ruleAbove) lines.push(html("p", { class: "muted" }, rule));
  const why = html("tr", { class: "why" }, html("td", { colspan: seats.length + 1 }, lines));
  return [scoreRow(label, points, { class: "item" }), ...(lines.length ? [why] : [])];
}

function resultNodes(result) {
  const { explanations } = result;
  const items = result.items.length > 1 || explanations[0]?.rule ? result.items : []; // a lone row would repeat the total
  const isCrowded = seats.length > 3 || seats.map(({ name }) => name).join("").length > MAX_NAME_LETTERS;
  const table = html(
    "table",
    { id: "scoring", class: isCrowded ? "crowded" : "" },
    html("tr", { class: "names" }, html("td"), seats.map((_, seat) => html("th", { scope: "col" }, seatChip(seat)))),
    seats.length > 1 ? scoreRow("Place", result.places, { class: "places" }) : [],
    scoreRow("Total", result.scores, { class: "total" }),
    result.tieBreaks.map(([label, values]) => scoreRow(`Tie-break: ${label.toLowerCase()}`, values)),
    items.map((item, row) => explainedRows(item, explanations[row], explanations[row - 1]?.rule)),
  );
  return [html("h2", {}, withSeats(headline(result))), table];
}

// The rules: the whole rulebook in a dialog, links into it, and the few lines that a first game opens with.

const paragraphs = (lines) =>
  lines.map((line) => html("p", { class: line.startsWith("- ") ? "entry" : "" }, withSeats(line.replace(/^- /, ""))));

// Open the rulebook at the section with that title, or at its start.
function showRules(wanted) {
  const brief = data.primer.length ? [["In brief", data.primer.join("\n")]] : [];
  const sections = [...brief, ...data.rulebook].map(([title, text]) =>
    html("section", { class: title === wanted ? "wanted" : "" }, html("h2", {}, title), paragraphs(text.split("\n"))),
  );
  $("rulebook").replaceChildren(...sections);
  $("rules").showModal();
  ($("rulebook").querySelector(".wanted") ?? sections[0]).scrollIntoView();
}

function ruleLink(title) {
  const onclick = (event) => {
    event.preventDefault();
    showRules(title);
  };
  return html("a", { class: "rule", href: "#", tabindex: -1, onclick }, `Rule: ${title.toLowerCase()}`);
}

// The primer stays until the person closes it or makes a move. Then this browser skips it for that game.
function showPrimer(hasMoved) {
  const [box, key] = [$("primer"), `knows ${data.game}`];
  const close = () => {
    localStorage.setItem(key, "yes");
    box.hidden = true;
  };
  if (hasMoved) return close();
  if (!data.primer.length || localStorage.getItem(key) || !box.hidden) return;
  const buttons = [html("button", { onclick: () => showRules() }, "All the rules"), html("button", { class: "primary", onclick: close }, "Got it")];
  box.replaceChildren(html("h2", {}, "How to play"), ...paragraphs(data.primer), html("div", { class: "row" }, buttons));
  box.hidden = false;
}

$("show-rules").addEventListener("click", () => showRules());
onKeys({ i: () => showRules() });

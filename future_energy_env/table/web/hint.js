// The hint: how an agent rates the person's moves, in a list and on the board.

const percentText = (percent) => (percent ? `${percent}%` : "<1%");

async function askForHint() {
  showTab("moves");
  $("advice").hidden = false;
  $("advice").replaceChildren(html("h2", { class: "thinking" }, "Thinking"));
  const answer = await send("hint");
  $("advice").hidden = !answer;
  if (!answer) return;
  const { agent, percents } = answer.hint;
  const rated = percents.map(([action]) => table.choices.find((choice) => choice.action === action));
  const buttons = percents.map(([, percent], place) =>
    decorate(choiceButton(rated[place], percentText(percent)), { class: "choice rated", "--share": `${percent}%` }),
  );
  const close = html("button", { class: "dismiss", onclick: closeHint }, "Close");
  $("advice").replaceChildren(html("div", { class: "spread" }, html("h2", {}, `How ${agent} rates your moves`), close), ...buttons);
  reveal(boxesOf([rated[0].part]), boxesOf([table.anchor])[0]);
  showLegalParts(new Map(percents));
}

function closeHint() {
  if ($("advice").hidden || queuedTasks) return;
  $("advice").hidden = true;
  showLegalParts();
}

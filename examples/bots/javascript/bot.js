// A starter bot that needs only Node. It plays at random: make `choose` cleverer.
const readline = require("node:readline");

let player = 0;
let stream = 1;

// Math.random cannot be seeded, and games would then differ from run to run.
function randomBelow(limit) {
  stream = (stream * 48271) % 2147483647;
  return stream % limit;
}

function choose({ legal, position, events }) {
  return legal[randomBelow(legal.length)];
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "start") {
    player = message.player;
    stream = (message.seed % 2147483646) + 1;
    console.log("{}");
  } else if (message.type === "act") {
    console.log(JSON.stringify({ action: choose(message) }));
  } else if (message.type === "end") {
    // Standard output is for answers only; standard error is the log.
    console.error(`I scored ${message.scores[player]}`);
  }
});

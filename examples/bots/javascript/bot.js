// A starter bot that needs only Node. It searches with `simulate`: it tries each legal move in a few
// guesses at the hidden cards and the dice to come, lets `greedy` finish those games, and plays the
// move that led to the best margin. This is flat Monte Carlo search.
const fs = require("node:fs");
const readline = require("node:readline");

const ROLLOUTS = 64; // for each decision, shared among its moves

// In a debugger, name a transcript from `future-energy check --out`: node bot.js game-0.in.jsonl
const input = process.argv[2] ? fs.createReadStream(process.argv[2]) : process.stdin;
const lines = readline.createInterface({ input })[Symbol.asyncIterator]();

async function receive() {
  const { value, done } = await lines.next();
  return done ? null : JSON.parse(value);
}

function send(message) {
  console.log(JSON.stringify(message));
}

async function simulate(rollouts) {
  send({ simulate: rollouts });
  const answer = await receive();
  if (answer.type === "error") throw new Error(answer.error);
  return answer.results;
}

// The player's lead over its best rival, or in solo play its score.
function margin(scores, player) {
  const rivals = scores.filter((_, seat) => seat !== player);
  return scores[player] - (rivals.length ? Math.max(...rivals) : 0);
}

let firstWorld = 0; // each decision gets new worlds

async function choose({ legal, position, events }, player) {
  // Every move meets the same worlds, so that luck does not decide between them.
  const worlds = Math.max(1, Math.floor(ROLLOUTS / legal.length));
  const rollouts = legal.flatMap((move) =>
    Array.from({ length: worlds }, (_, n) => ({ moves: [move], world: firstWorld + n, then: "greedy" })),
  );
  firstWorld += worlds;
  const totals = legal.map(() => 0);
  (await simulate(rollouts)).forEach(({ scores }, index) => {
    totals[Math.floor(index / worlds)] += margin(scores, player);
  });
  return legal[totals.indexOf(Math.max(...totals))];
}

async function main() {
  let player = 0;
  for (let message; (message = await receive()); ) {
    if (message.type === "start") {
      player = message.player;
      send({});
    } else if (message.type === "act") {
      send({ action: await choose(message, player) });
    } else if (message.type === "end") {
      // Standard output is for answers only; standard error is the log.
      console.error(`I scored ${message.scores[player]}`);
    }
  }
}

main();

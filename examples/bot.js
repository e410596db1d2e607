// A gin bot in JavaScript. Try it with: rummy evaluate "exec:node examples/bot.js" random greedy
const readline = require("node:readline");

const rank = (card) => "A23456789TJQK".indexOf(card[0]);

// Count the cards that could share a meld with this one: its rank, or its neighbors in its suit.
function partners(card, hand) {
  const fits = (other) =>
    other[0] === card[0] || (other[1] === card[1] && Math.abs(rank(other) - rank(card)) === 1);
  return hand.filter((other) => other !== card && fits(other)).length;
}

function choose({ hand, upcard }, moves) {
  const finish = moves.find((move) => /^(big gin|knock|declare|out)/.test(move));
  if (finish) return finish;
  if (moves.includes("draw discard") && partners(upcard, hand) >= 2) return "draw discard";
  const worth = (card) => 20 * partners(card, hand) - rank(card);
  const discards = hand.filter((card) => moves.includes(`discard ${card}`));
  discards.sort((a, b) => worth(a) - worth(b));
  if (discards.length > 0) return `discard ${discards[0]}`;
  return ["pass", "draw stock"].find((move) => moves.includes(move)) ?? moves[0];
}

// Only a turn needs an answer. The bot remembers nothing, so it can ignore the events.
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "turn") {
    console.log(JSON.stringify({ id: message.id, move: choose(message.view, message.moves) }));
  }
});

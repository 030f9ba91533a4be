// The report that a scored round must hold. Format 1's is that of a showdown with no steps.

import { DEALER } from "./format.js";

export function reportOf({ players, hands, steps }, dealt, { winners, gains, pots = [] }) {
  const takes = ([player, chips]) => `P${player} takes ${chips}`;
  const signed = ([player, gain]) => `P${player} ${gain < 0 ? "" : "+"}${gain}`;
  return [
    cardLines(dealt),
    handLines(hands, hands.has(DEALER) ? [...players, DEALER] : players),
    steps.map(({ player, word, cost }) => `P${player} ${word}${cost ? ` ${cost}` : ""}`),
    pots.map(
      ({ chips, paid }, at) => `Pot ${at + 1}: ${chips} (${[...paid].map(takes).join(", ")})`,
    ),
    gains ? `Chips: ${[...gains].map(signed).join(", ")}` : [],
    resultLine(winners, players, Boolean(gains)),
  ]
    .flat()
    .join("\n");
}

function cardLines(dealt) {
  return dealt.map(({ player, card }) => `${player === DEALER ? "D" : `P${player}`} <- ${card}`);
}

function handLines(hands, players) {
  return players.map((player) => {
    const { cards, category } = hands.get(player);
    return `${player === DEALER ? "Dealer" : `Player ${player}`}: ${cards.join(" ")} (${category})`;
  });
}

function resultLine(winners, players, withChips) {
  if (!winners.length) return "Result: no player wins";
  if (winners.length === 1) return `Result: player ${winners[0]} wins`;
  if (!withChips && winners.length === players.length) return "Result: draw";
  const list = `${winners.slice(0, -1).join(", ")} and ${winners.at(-1)}`;
  return `Result: players ${list} ${withChips ? "win" : "split"}`;
}

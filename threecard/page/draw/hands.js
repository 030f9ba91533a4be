// Hands in words, and why one beat another. A hand is what `Ranking.judge` gives.

import { rankOf } from "../proof/ranking.js";

const RANK_NAMES = { A: "ace", J: "jack", Q: "queen", K: "king" };
const named = (rank) => RANK_NAMES[rank] ?? rank;

/** The ranks that count, highest first. */
function ranksOf({ counted }, rules) {
  const ranks = counted.map(({ card }) => rankOf(card));
  return ranks.sort((one, other) => rules.ranks.indexOf(other) - rules.ranks.indexOf(one));
}

export function handInWords(hand, rules) {
  const [high, middle, low] = ranksOf(hand, rules);
  const isAceLow = rules.ranks.indexOf(high) > rules.ranks.indexOf(middle) + 1;
  const run = (isAceLow ? [high, low, middle] : [low, middle, high]).join("-");
  return {
    "high card": `${named(high)} high`,
    pair: `a pair of ${named(middle)}s`,
    "three of a kind": `three ${named(middle)}s`,
    flush: `a flush (${named(high)} high)`,
    straight: `a straight (${run})`,
    "straight flush": `a straight flush (${run})`,
  }[hand.category];
}

/** Why the strongest of two or more hands wins. */
export function comparisonInWords(hands, rules) {
  const [best, second] = hands.toSorted((one, other) => other.strength - one.strength);
  const [ours, theirs] = [best, second].map((hand) => handInWords(hand, rules));
  if (best.strength === second.strength) return `${ours} ties, as suits never count`;
  const lead = rules.lowest_wins ? "lowest wins: " : "";
  if (ours !== theirs) return `${lead}${ours} beat${ours.startsWith("three") ? "" : "s"} ${theirs}`;
  const [above, below] = [best, second].map((hand) => ranksOf(hand, rules));
  const [won, lost] =
    best.category === "pair" ? [above, below].map(kicker) : differing(above, below);
  return `${lead}${ours} against the same; then ${named(won)} beats ${named(lost)}`;
}

function kicker([high, middle, low]) {
  return high === middle ? low : high;
}

function differing(ranks, others) {
  const place = ranks.findIndex((rank, at) => rank !== others[at]);
  return [ranks[place], others[place]];
}

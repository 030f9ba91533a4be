// How to play the game at a table, in that table's own figures.

import { element, hint } from "../lib/dom.js";
import { figure, listed } from "../lib/words.js";
import { aceLowInWords, categoryName } from "../narration/hands.js";
import { RANKS } from "../proof/format.js";

const EXAMPLES = {
  "three of a kind": "9♣ 9♦ 9♠",
  "straight flush": "7♥ 8♥ 9♥",
  straight: "7♣ 8♥ 9♠",
  flush: "2♠ 8♠ K♠",
  pair: "9♣ 9♦ 4♠",
  "high card": "K♦ 8♣ 3♥",
};

export function guide(state, rules) {
  const { settings } = state;
  const terms = state.isPotGame
    ? potGame(settings)
    : state.hasDealer
      ? dealerGame(settings)
      : SHOWDOWN;
  const term = ([name, meaning]) => element("li", {}, element("strong", {}, name), " ", meaning);
  return [element("ul", { class: "terms" }, terms.map(term)), ranking(settings, rules)];
}

const SHOWDOWN = [["Deal", "adds your share to the shuffle. The best hand wins the round."]];

function potGame({ play, boot, pot_limit: limit }) {
  return [
    [
      "Deal",
      `puts the boot of ${figure(boot)} in the pot, each round until you sit out. The last one in takes it, or else the best hand.`,
    ],
    ["Look", "at any time, for free. Until then you are blind; once seen, you pay double."],
    ["Bet", "pays the stake to stay in."],
    ["Raise", "pays twice that, and doubles the stake."],
    ["Fold", "gives up the round."],
    [
      "Show,",
      "when two are left, compares hands. A tie goes against whoever paid. A seen player cannot ask it of a blind one.",
    ],
    play === "teen-patti" && [
      "Sideshow,",
      "when all have looked, asks the player before you to compare in private. The weaker folds.",
    ],
    [`At ${figure(limit)}`, "in the pot, all who are left compare hands."],
  ].filter(Boolean);
}

function dealerGame({ play, pays, rules }) {
  const odds = (table) =>
    rules.categories
      .filter((it) => table[it])
      .map((it) => `${categoryName(it, rules, play)} ${table[it]}×`)
      .join(", ");
  return [
    ["Deal", "stakes your ante and any Pair Plus, each round until you change them or sit out."],
    ["Fold", "loses both."],
    ["Play", "stakes the ante again. If you beat the dealer, both stakes win as much again."],
    ["The dealer", "needs queen high. With less, your ante wins and your play is returned."],
    ["A bonus", `is paid on the ante, win or lose: ${odds(pays.ante_bonus)}.`],
    ["Pair Plus", `pays: ${odds(pays.pair_plus)}.`],
  ];
}

function ranking({ play, hand_size: handSize, jokers }, rules) {
  const { categories, ranks, wild, lowest_wins: lowestWins } = rules;
  const { ace_low_straight: aceLow, top_triple: topTriple } = rules;
  const row = (category) =>
    element("li", {}, categoryName(category, rules, play), element("span", {}, EXAMPLES[category]));
  const wilds = [...(jokers ? ["Jokers"] : []), ...wild.map((rank) => `${rank}s`)];
  const notes = [
    lowestWins && "The lowest hand wins.",
    ranks.join() === RANKS.join() ? "Aces are high." : `Ranks, lowest first: ${ranks.join(" ")}.`,
    aceLow !== "none" && `${aceLowInWords(rules, play)}.`,
    topTriple && `Three ${topTriple}s are the highest three of a kind.`,
    handSize > 3 && `The best three of your ${handSize} cards count.`,
    wilds.length > 0 && `${listed(wilds, 14)} are wild.`,
  ];
  return [
    element("h3", {}, "Best hand first"),
    element(
      "ol",
      { class: "ranking" },
      (lowestWins ? categories.toReversed() : categories).map(row),
    ),
    hint(notes.filter(Boolean).join(" ")),
  ];
}

// Hands as players speak of them, and why one beat another. A hand is what `Ranking.judge` gives,
// with its `cards`. The words are those of the rules' game, else of the play, else poker's.

import { listed } from "../lib/words.js";
import { JOKER, RANKS } from "../proof/format.js";
import { Ranking, rankOf } from "../proof/ranking.js";

const RANK_NAMES = { A: "ace", J: "jack", Q: "queen", K: "king" };
const SUIT_NAMES = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const TRIPLE = "three of a kind";
const TEEN_PATTI = {
  [TRIPLE]: "trail",
  "straight flush": "pure sequence",
  straight: "sequence",
  flush: "colour",
};
const OWN_NAMES = new Map([
  ...["teen-patti", "muflis", "ak47"].map((name) => [name, TEEN_PATTI]),
  ["brag", { [TRIPLE]: "prial", "straight flush": "running flush", straight: "run" }],
]);
const EVERY_CATEGORY = new Ranking({
  categories: ["straight flush", TRIPLE, "straight", "flush", "pair", "high card"],
  ...{ ranks: RANKS, ace_low_straight: "lowest", wild: [] },
});

const named = (rank) => RANK_NAMES[rank] ?? rank;
const aRank = (rank) => `${["8", "A"].includes(rank) ? "an" : "a"} ${named(rank)}`;
const aceLow = ({ ranks }) => `${ranks.at(-1)}-${ranks[0]}-${ranks[1]}`;

export function cardInWords(card) {
  return card === JOKER ? "a joker" : `the ${named(rankOf(card))} of ${SUIT_NAMES[card.at(-1)]}`;
}

export function categoryName(category, rules, play) {
  return (OWN_NAMES.get(rules.name) ?? OWN_NAMES.get(play))?.[category] ?? category;
}

export function aceLowInWords(rules, play) {
  const place = rules.ace_low_straight === "second" ? "second highest" : rules.ace_low_straight;
  return `${aceLow(rules)} is the ${place} ${categoryName("straight", rules, play)}`;
}

/** Any rules may bear any name, even a preset's, so what they say is shown too. */
export function rulesInWords(rules, play) {
  const { categories, ranks, top_triple: top, wild, lowest_wins: isLow } = rules;
  const name = (category) => categoryName(category, rules, play);
  const order = (isLow ? categories.toReversed() : categories).map(name).join(" > ");
  return [
    isLow ? `lowest wins: ${order}` : order,
    `${ranks}` !== `${RANKS}` && `ranks, lowest first: ${ranks.join(" ")}`,
    rules.ace_low_straight !== "none" && aceLowInWords(rules, play),
    top && `three ${named(top)}s are the highest ${name(TRIPLE)}`,
    wild.length > 0 && `wild: ${wild.join(" ")}`,
  ]
    .filter(Boolean)
    .join("; ");
}

/** The ranks that count, in the order in which they are compared. */
function ranksOf({ counted, category }, rules) {
  const ranks = counted.map(({ card }) => rankOf(card));
  ranks.sort((one, other) => rules.ranks.indexOf(other) - rules.ranks.indexOf(one));
  return category === "pair" ? [ranks[1], ranks.find((rank) => rank !== ranks[1])] : ranks;
}

export function handInWords(hand, rules, play) {
  const [[high, middle, low], { category }] = [ranksOf(hand, rules), hand];
  const name = categoryName(category, rules, play);
  if (category === "high card") return `${named(high)} high`;
  if (category === "flush") return `${aRank(high)}-high ${name}`;
  if (name === TRIPLE) return `three ${named(high)}s`;
  if (!category.startsWith("straight")) return `a ${name} of ${named(high)}s`;
  const isAceLow = rules.ranks.indexOf(high) > rules.ranks.indexOf(middle) + 1;
  return `a ${name} (${isAceLow ? aceLow(rules) : [low, middle, high].join("-")})`;
}

/** `Ann's pair of 5s`. */
export function owned(owner, hand, rules, play) {
  return `${owner}'s ${handInWords(hand, rules, play).replace(/^an? /, "")}`;
}

/** The hand in words, and whatever about it cannot be seen from the cards. */
export function described(hand, rules, play) {
  const { cards, counted, category } = hand;
  const three = counted.map(({ place }) => cards[place]);
  const isWild = (card) => card === JOKER || rules.wild.includes(rankOf(card));
  const wilds = counted.filter(({ place }) => isWild(cards[place]));
  const changed = wilds.filter(({ place, card }) => cards[place] !== card);
  const standIns = changed.map(({ place, card }) => {
    const wild = cards[place] === JOKER ? "a joker" : `the wild ${cards[place]}`;
    const meant = category.endsWith("flush") ? cardInWords(card) : aRank(rankOf(card));
    return `${wild} stands for ${meant}`;
  });
  const usual = category === "high card" && !wilds.length && EVERY_CATEGORY.judge(three).category;
  const lacks = usual && !rules.categories.includes(usual) && categoryName(usual, rules, play);
  const notes = [cards.length > 3 && `${three.join(" ")} count`, ...standIns];
  return [handInWords(hand, rules, play), ...notes, lacks && `these rules have no ${lacks}`]
    .filter(Boolean)
    .join("; ");
}

/** Why the best of two or more hands wins. Each is [its owner's name, the hand]. */
export function comparisonInWords(hands, rules, play) {
  const ranked = hands.toSorted(([, one], [, other]) => other.strength - one.strength);
  const [[winner, best], [rival, second]] = ranked;
  const phrase = handInWords(best, rules, play);
  if (best.strength === second.strength) {
    const equal = ranked.filter(([, hand]) => hand.strength === best.strength).map(([it]) => it);
    const have = `${listed(equal, Infinity)} ${equal.length === 2 ? "both" : "all"} have ${phrase}`;
    return `${have}, equal in every rank; suits never break a tie`;
  }
  const rule = surprise(best, second, rules);
  if (phrase !== handInWords(second, rules, play)) {
    const verb = phrase.startsWith("three ") ? "beat" : "beats";
    return `${owned(winner, best, rules, play)} ${verb} ${owned(rival, second, rules, play)}${rule}`;
  }
  const [ours, theirs] = [best, second].map((hand) => ranksOf(hand, rules));
  const at = ours.findIndex((rank, place) => rank !== theirs[place]);
  const decider = best.category === "pair" ? "kicker" : at === 1 ? "second card" : "third card";
  const beats = `${winner}'s ${decider}, ${aRank(ours[at])}, beats ${rival}'s ${named(theirs[at])}`;
  return `${winner} and ${rival} both have ${phrase}; ${beats}${rule}`;
}

/** The rule by which a hand that looks lower wins, or one that looks higher loses. */
function surprise(best, second, rules) {
  if (rules.lowest_wins) return ", as the lowest hand wins";
  if (best.category !== second.category) return "";
  if (best.category === TRIPLE && ranksOf(best, rules)[0] === rules.top_triple)
    return `, as these rules put three ${named(rules.top_triple)}s highest`;
  const isAceLow = [best, second].some((it) => handInWords(it, rules).includes(aceLow(rules)));
  return isAceLow ? `, as these rules put ${aceLow(rules)} ${rules.ace_low_straight}` : "";
}

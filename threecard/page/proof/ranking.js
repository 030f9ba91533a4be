// How strong a hand is under a game's rules, which three cards count, and what each wild became.

import { JOKER, PACK } from "./format.js";

export const rankOf = (card) => card.slice(0, -1);

// An ordinary straight is worth twice the place of its top rank, so 24 at most.
const ACE_LOW_WORTH = { lowest: 1, second: 23, highest: 25 };

function* choices(items, count, from = 0) {
  if (!count) return yield [];
  for (let at = from; at <= items.length - count; at++) {
    for (const rest of choices(items, count - 1, at + 1)) yield [items[at], ...rest];
  }
}

export class Ranking {
  #rules;
  #completions = new Map();

  constructor(rules) {
    this.#rules = rules;
  }

  /**
   * {category, strength, counted}. The greater `strength` wins, under `lowest_wins` too. `counted`
   * has {place, card} for each of the three that count: its place, and what it plays as.
   */
  judge(hand) {
    let top = null;
    for (const places of choices([...hand.keys()], 3)) {
      const plain = places.map((place) => hand[place]).filter((card) => !this.#isWild(card));
      const three = this.#complete(plain);
      if (!top || three.strength > top.strength) top = { ...three, places };
    }
    return { category: top.category, strength: top.strength, counted: this.#cast(hand, top) };
  }

  #isWild(card) {
    return card === JOKER || this.#rules.wild.includes(rankOf(card));
  }

  /** The best that wild cards can make of up to three plain ones. */
  #complete(plain) {
    if (plain.length === 3) return { ...this.#weigh(plain), standIns: [] };
    const key = plain.sort().join();
    if (!this.#completions.has(key)) {
      let top = null;
      const others = PACK.filter((card) => !plain.includes(card));
      for (const standIns of choices(others, 3 - plain.length)) {
        const three = this.#weigh([...plain, ...standIns]);
        if (!top || three.strength > top.strength) top = { ...three, standIns };
      }
      this.#completions.set(key, top);
    }
    return this.#completions.get(key);
  }

  /** Wild cards are shown as themselves where that is as good. */
  #cast(hand, { places, standIns, strength }) {
    const three = places.map((place) => hand[place]);
    const canStay = !three.includes(JOKER) && new Set(three).size === 3;
    const stays = canStay && this.#weigh(three).strength === strength;
    const unused = [...standIns];
    const playsAs = (card) => (this.#isWild(card) && !stays ? unused.pop() : card);
    return places.map((place) => ({ place, card: playsAs(hand[place]) }));
  }

  #weigh(three) {
    const { categories, ranks, top_triple: topTriple, lowest_wins: lowestWins } = this.#rules;
    const [high, middle, low] = three
      .map((card) => ranks.indexOf(rankOf(card)))
      .sort((a, b) => b - a);
    const oneSuit = three.every((card) => card.at(-1) === three[0].at(-1));
    const byRanks = 1 + (high * 13 + middle) * 13 + low;
    const straight = this.#straight(high, middle, low);
    // Each is a worth from 1 to 13^3 within the category, or falsy if the cards do not match it.
    const worths = {
      "straight flush": oneSuit && straight,
      "three of a kind": high === low && (ranks[high] === topTriple ? 14 : 1 + high),
      straight,
      flush: oneSuit && byRanks,
      pair: (high === middle) !== (middle === low) && 1 + middle * 13 + (high + low - middle),
      "high card": byRanks,
    };
    const place = categories.findIndex((category) => worths[category]);
    const strength = (categories.length - place) * 13 ** 3 + worths[categories[place]];
    return { category: categories[place], strength: lowestWins ? -strength : strength };
  }

  #straight(high, middle, low) {
    if (high === middle + 1 && middle === low + 1) return 2 * high;
    return high === 12 && middle === 1 && low === 0 && ACE_LOW_WORTH[this.#rules.ace_low_straight];
  }
}

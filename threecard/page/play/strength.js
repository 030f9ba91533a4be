// How a hand compares with one dealt at random under a game's settings.

import { freshDeck } from "../proof/format.js";
import { Ranking } from "../proof/ranking.js";

// Enough to be within about two in a hundred. A hand of seven has 35 threes to weigh.
const SAMPLES = { 3: 4000, 4: 2000, 5: 1200, 6: 800, 7: 600 };

export class Strength {
  #settings;
  #ranking;
  #samples = null;

  constructor(settings, rules) {
    this.rules = rules;
    this.#settings = settings;
    this.#ranking = new Ranking(rules);
  }

  judge(cards) {
    return { cards, ...this.#ranking.judge(cards) };
  }

  /** The share of hands that this one beats, from 0 to 1. */
  shareBeaten({ strength }) {
    this.#samples ??= this.#sample();
    return this.#samples.filter((other) => other < strength).length / this.#samples.length;
  }

  #sample() {
    const { hand_size: handSize } = this.#settings;
    const deck = freshDeck(this.#settings);
    return Array.from({ length: SAMPLES[handSize] }, () => {
      for (let place = 0; place < handSize; place++) {
        const other = place + Math.floor(Math.random() * (deck.length - place));
        [deck[place], deck[other]] = [deck[other], deck[place]];
      }
      return this.#ranking.judge(deck.slice(0, handSize)).strength;
    });
  }
}

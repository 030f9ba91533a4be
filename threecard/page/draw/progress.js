// A line that says that a game is being checked. If that takes a while, it gains a bar.

import { element, refill } from "../lib/dom.js";

export class Progress {
  #words = element("span", {}, "Checking the game…");
  #bar = element("progress", { hidden: true });
  node = element("label", { class: "progress detail" }, this.#words, this.#bar);
  #signal;

  /** Aborting `signal` stops the work that reports here. */
  constructor(signal) {
    this.#signal = signal;
  }

  /** For `inSlices`. */
  report = (what, share) => {
    this.#signal.throwIfAborted();
    refill(this.#words, `Checking ${what}…`);
    Object.assign(this.#bar, { hidden: false, value: share });
  };
}

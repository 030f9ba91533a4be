// Holds the server to what it has shown before. An event's hash covers all the events before it,
// so remembering one hash is enough to notice any change to them.

import { listed } from "../lib/words.js";

export class Witness {
  #memory;
  #seenHere = null; // A watcher's witness stores nothing.
  #seenBeforeReading = null;
  #change = null;

  constructor(memory) {
    this.#memory = memory;
  }

  get #seen() {
    const stored = this.#memory.get("seen");
    return stored && stored.seq >= (this.#seenHere?.seq ?? 0) ? stored : this.#seenHere;
  }

  get hasSeenAnything() {
    return Boolean(this.#seen);
  }

  /** Call before asking for all the events. Another tab may see newer ones in the meantime. */
  beginReading() {
    this.#seenBeforeReading = this.#seen;
  }

  /** What is wrong with these events, in words, or null. */
  objection(events, game) {
    // A server that goes back to its first story has still told two.
    this.#change ??=
      this.#memory.get("changed") ??
      this.#changedHistory(events, this.#seenBeforeReading) ??
      (this.isBehind(events) ? null : this.#changedHistory(events, this.#seen));
    if (this.#change && this.#memory.seats.length) this.#memory.set("changed", this.#change);
    return this.#change ?? this.#foreignCommitment(events) ?? this.#droppedReveal(game);
  }

  /** Whether another tab has seen more, and may have put this round's seeds away. */
  isBehind(events) {
    return events.length < (this.#seen?.seq ?? 0);
  }

  /** Remember events that the checks and `objection` have found sound. */
  accept(events, game) {
    const { seats } = this.#memory;
    // Until a seat's number is known, commitments made in its name cannot be recognised.
    if (this.isBehind(events) || !seats.every((seat) => seat.token)) return;
    this.#seenHere = { seq: events.length, hash: events.at(-1).hash, firstHash: events[0].hash };
    if (!seats.length) return;
    this.#memory.set("seen", this.#seenHere);
    this.#memory.forgetSeedsBefore(game.status === "open" ? game.round : Infinity);
  }

  #changedHistory(events, seen) {
    if (!seen || events[seen.seq - 1]?.hash === seen.hash) return null;
    if (events[0]?.hash !== seen.firstHash) {
      return (
        "This browser remembers a game of this number that the server no longer shows. " +
        "The server has either changed history or been started on a new store."
      );
    }
    const now =
      events.length < seen.seq
        ? `only ${events.length} were shown`
        : `that event had the hash ${events[seen.seq - 1].hash}`;
    return (
      `The server has changed history. This browser saw ${seen.seq} events, the last with the ` +
      `hash ${seen.hash}, and later ${now}.`
    );
  }

  #foreignCommitment(events) {
    const ours = new Set(this.#memory.seats.map((seat) => seat.player));
    const accepted = this.#seen?.seq ?? 0;
    let round = 1;
    for (const { type, data, seq } of events) {
      if (type === "RoundScored") round++;
      if (type !== "SeedCommitted" || seq <= accepted || !data?.player) continue;
      if (ours.has(data.player) && !this.#memory.seedBehind(round, data.player, data.commitment)) {
        return `Event ${seq} is a commitment for seat ${data.player} that this browser never made.`;
      }
    }
    return null;
  }

  #droppedReveal(game) {
    const sent = game.blamed.filter((seat) => this.#memory.get(`revealed/${seat}`) === game.round);
    if (!sent.length) return null;
    return (
      `The server blames ${listed(sent.map((seat) => game.nameOf(seat)))} for not revealing, but ` +
      `this browser sent that reveal in round ${game.round}. Either it did not arrive in time, ` +
      "or the house saw the deck and dropped it."
    );
  }
}

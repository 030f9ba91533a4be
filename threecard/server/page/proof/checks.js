// The checks that the browser makes for itself. Each follows a game's events until one is at fault.
//
// An outcome is {title, state, detail}, with `seq` for a fault. Its state is "passed" only if
// something was computed and compared; otherwise it is "failed" or "not run".

import { counted } from "../lib/words.js";
import * as format from "./format.js";
import { hex } from "./sha256.js";

class Fault extends Error {}

function insist(holds, otherwise) {
  if (!holds) throw new Fault(otherwise);
}

const passed = (detail) => ({ state: "passed", detail });
const notRun = (detail) => ({ state: "not run", detail });
const shown = (value) => String(JSON.stringify(value)).slice(0, 80);
const who = (player) => (player === format.HOUSE ? "the house" : `player ${shown(player)}`);

class Chain {
  static title = "Hash chain";
  head = format.GENESIS;
  length = 0;

  constructor(id) {
    this.id = id;
  }

  follow(event) {
    insist(event.seq === ++this.length, `it is missing; the next is numbered ${shown(event.seq)}`);
    insist(event.game === this.id, "it belongs to another game");
    insist(format.isObject(event.data), "its data is not a canonical JSON object");
    try {
      this.head = format.hashOf(event, this.head);
    } catch {
      throw new Fault("its data cannot be written as canonical JSON");
    }
    insist(event.hash === hex(this.head), "its hash does not follow from its record");
  }

  outcome() {
    if (!this.length) return notRun("The game has no events.");
    return passed(`Computed the hashes of ${counted(this.length, "event")} again.`);
  }
}

class Commitments {
  static title = "Commitments";
  commitments = new Map();
  revealed = new Set();
  matched = 0;

  constructor(settings) {
    this.settings = settings;
  }

  follow({ type, data }) {
    const { table, players } = this.settings;
    if (!table) return;
    if (type === "SeedCommitted") {
      insist(format.isWithin(data.player, format.HOUSE, players), "it names no seat");
      insist(!this.commitments.has(data.player), `${who(data.player)} has committed already`);
      this.commitments.set(data.player, data.commitment);
    } else if (type === "SeedRevealed") {
      insist(format.isWithin(data.player, 1, players), "it names no seat");
      insist(this.commitments.size > players, "a seed is revealed before all have committed");
      this.compare(data.player, data.seed);
      this.revealed.add(data.player);
    } else if (type === "DeckShuffled") {
      insist(this.revealed.size === players, "the deck is shuffled before all have revealed");
      this.compare(format.HOUSE, data.seed);
      this.commitments.clear();
      this.revealed.clear();
    } else if (type === "GameAbandoned" && data.seed !== null) {
      this.compare(format.HOUSE, data.seed);
    }
  }

  compare(player, seed) {
    const fits = format.isSeed(seed) && format.commitmentTo(seed) === this.commitments.get(player);
    insist(fits, `the seed does not match the commitment of ${who(player)}`);
    this.matched++;
  }

  outcome() {
    if (!this.settings.table) return notRun("Only a game at a table has commitments.");
    if (!this.matched) return notRun("No seed has been revealed yet.");
    return passed(`Matched ${counted(this.matched, "seed")} with what was committed beforehand.`);
  }
}

const DECKS_NOT_CHECKED = new Map([
  ["mt19937", "The seed was chosen (mt19937), and this page does not repeat that shuffle."],
  ["stacked", "The deck was stacked, so there is no shuffle to repeat."],
]);

class Shuffle {
  static title = "Shuffle and cards";
  playersSeeds = new Map();
  algorithm = null;
  undealt = []; // The cards that the latest shuffle has yet to give, next one last.
  compared = 0;
  rounds = 0;

  constructor(settings) {
    this.settings = settings;
    this.cardsPerRound = settings.players * settings.hand_size;
  }

  follow({ type, data }) {
    if (type === "SeedRevealed" && this.settings.table) {
      this.playersSeeds.set(data.player, data.seed);
    } else if (type === "DeckShuffled" || type === "DeckStacked") {
      this.takeDeck(type === "DeckStacked" ? "stacked" : data.algorithm, data.seed);
    } else if (DECKS_NOT_CHECKED.has(this.algorithm)) {
      return;
    } else if (type === "CardDealt") {
      this.compare(data);
    } else if (type === "RoundScored") {
      insist(this.compared === ++this.rounds * this.cardsPerRound, "the round is not fully dealt");
    }
  }

  takeDeck(algorithm, seed) {
    const { table, reshuffle } = this.settings;
    this.algorithm ??= !table && DECKS_NOT_CHECKED.has(algorithm) ? algorithm : "sha256-v1";
    insist(algorithm === this.algorithm, `this game's decks must come from ${this.algorithm}`);
    if (DECKS_NOT_CHECKED.has(algorithm)) return;
    insist(!this.undealt.length, "the deck is shuffled again before it is used up");
    const bySeat = [...this.playersSeeds].sort(([one], [other]) => one - other);
    const seeds = [seed, ...bySeat.map(([, each]) => each)];
    insist(seeds.every(format.isSeed), "a seed is not 64 hex digits");
    const deck = format.shuffled(format.freshDeck(this.settings), seeds);
    const rounds = reshuffle ? 1 : Math.floor(deck.length / this.cardsPerRound);
    this.undealt = deck.slice(0, rounds * this.cardsPerRound).reverse();
    this.playersSeeds.clear();
  }

  compare({ player, card }) {
    insist(this.undealt.length, "a card is dealt with no shuffle to give it");
    const [due, seat] = [this.undealt.pop(), (this.compared++ % this.settings.players) + 1];
    insist(card === due, `the card is ${shown(card)}, but the seeds give ${shown(due)}`);
    insist(player === seat, `the card goes to ${who(player)}, but is due to ${who(seat)}`);
  }

  outcome() {
    if (DECKS_NOT_CHECKED.has(this.algorithm)) return notRun(DECKS_NOT_CHECKED.get(this.algorithm));
    if (!this.compared) return notRun("No card has been dealt yet.");
    return passed(
      `Shuffled again from the seeds, and got the same ${counted(this.compared, "card")}.`,
    );
  }
}

const UNREADABLE = notRun("This page cannot read the game's settings.");

export class Checks {
  #running = new Map();
  #faults = new Map();
  #seq = 0;

  constructor(id) {
    this.#running.set(Chain, new Chain(id));
  }

  add(event) {
    const seq = ++this.#seq;
    const settings = seq === 1 && format.settingsOf(event);
    if (settings) {
      for (const kind of [Commitments, Shuffle]) this.#running.set(kind, new kind(settings));
    }
    for (const [kind, check] of this.#running) {
      if (this.#faults.has(kind)) continue;
      try {
        insist(kind === Chain || format.isObject(event.data), "its data cannot be read");
        check.follow(event);
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        this.#faults.set(kind, { state: "failed", seq, detail: `Event ${seq}: ${error.message}.` });
      }
    }
  }

  get outcomes() {
    return [Chain, Commitments, Shuffle].map((kind) => ({
      title: kind.title,
      ...(this.#faults.get(kind) ?? this.#running.get(kind)?.outcome() ?? UNREADABLE),
    }));
  }

  /** The earliest fault, if there is one. */
  get fault() {
    return this.#faults.values().next().value;
  }
}

// Holds the server to what it has shown, said and accepted before. An event's hash covers all the
// events before it, so remembering one hash is enough to notice any change to them.
//
// An objection is something that no honest server does. A doubt may have an innocent cause.

import { HANDS } from "../proof/faults.js";
import { isObject } from "../proof/format.js";
import { identityOf, isMove } from "./moves.js";

export const NOTES_ARRIVE_WITHIN = 3000;

const MOVE_NAMES = { SeedCommitted: "commitment", SeedRevealed: "reveal", PlayerLeft: "leaving" };
const nameOfMove = ({ type, data }) => MOVE_NAMES[type] ?? `move “${data.action}”`;

export class Watchdog {
  #memory;
  #seenHere = null; // A watcher's watchdog stores nothing.
  #seenBeforeReading = new WeakMap(); // By list of events.
  #change = null;
  #index = new EventIndex([]);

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

  /**
   * Call before asking for all the events, and give them to the function that it returns. They
   * must have all that was seen by then. Other lists need not, since another tab may be ahead.
   */
  beginReading() {
    const seen = this.#seen;
    return (events) => this.#seenBeforeReading.set(events, seen);
  }

  /** Whether the game that is remembered is not this one at all, as on a new store. */
  remembersAnother(events) {
    return Boolean(this.#seen) && events[0]?.hash !== this.#seen.firstHash;
  }

  /** Whether another tab has seen more, and may have put this round's seeds away. */
  isBehind(events) {
    return events.length < (this.#seen?.seq ?? 0);
  }

  /** What is wrong with these events, in words, or null. */
  objection(events, state) {
    if (this.remembersAnother(events)) return null;
    this.#follow(events);
    // A server that goes back to its first story has still told two.
    this.#change ??=
      this.#memory.get("changed") ??
      changedHistory(events, this.#seenBeforeReading.get(events)) ??
      (this.isBehind(events) ? null : changedHistory(events, this.#seen));
    if (this.#change && this.#memory.seats.length) this.#memory.set("changed", this.#change);
    return (
      this.#change ??
      this.#alteredSeat() ??
      this.#foreignMove() ??
      this.#ignoredMove(state) ??
      this.#falseHand(state)
    );
  }

  /** Whether an objection rests on the lack of a note, which another tab may just have written. */
  mayBeExplained(objection) {
    return Boolean(objection) && objection === this.#foreignMove();
  }

  /** What this browser cannot account for, in words that accuse no one, or null. */
  doubt(events, state) {
    if (this.remembersAnother(events)) {
      return (
        "This browser remembers a game of this number that the server no longer shows. That is " +
        "what happens when a server is started on a new store; from here it cannot be told from " +
        "one that has replaced the game."
      );
    }
    this.#follow(events);
    const [, move] = this.#lateMoves.at(-1) ?? [];
    if (!move) return null;
    const { player, round } = move.data;
    const what = `This browser sent a ${nameOfMove(move)} for ${state.nameOf(player)} in round ${round}`;
    return move.fate === "refused"
      ? `${what}, but the server refused it, and the log has a missed deadline. A slow or lost ` +
          "connection does this."
      : `${what}, but no answer came before the deadline. A lost connection looks like this, and ` +
          "nothing shows that the server received it.";
  }

  /** Forget what the doubt was about. */
  dropDoubt(events) {
    if (this.remembersAnother(events)) this.#memory.forgetAll();
    for (const [key] of this.#lateMoves) this.#memory.remove(key);
  }

  /** Remember events that the checks and `objection` have found sound. */
  accept(events, state) {
    const memory = this.#memory;
    const { seats } = memory;
    // Until a seat's number is known, moves made in its name cannot be recognised.
    if (this.isBehind(events) || !seats.every((seat) => seat.token)) return;
    this.#seenHere = { seq: events.length, hash: events.at(-1).hash, firstHash: events[0].hash };
    if (!seats.length) return;
    memory.set("seen", this.#seenHere);
    const round = state.status === "open" ? state.round : Infinity;
    memory.forgetSeedsBefore(round);
    if (state.ending) memory.forgetBots();
    const late = new Set(this.#lateMoves.map(([key]) => key));
    for (const [key, { type, data }] of memory.entries("move/")) {
      if (data.round < round && !late.has(key) && type !== "PlayerLeft") memory.remove(key);
    }
    for (const [key, hand] of memory.entries("hand/")) {
      if (hand.round >= round) continue;
      memory.remove(key);
      if (this.#index.scoredHand(hand.round, hand.player)) memory.set("matched", hand.round);
    }
  }

  /** How the comparison of told cards with dealt ones stands, in the form of the checks' outcomes. */
  get handsOutcome() {
    const round = this.#memory.get("matched");
    const [state, detail] = this.falseHands.length
      ? ["failed", "They are not the cards that the disclosed deck gives."]
      : round
        ? ["passed", `They are the cards that the disclosed decks give, up to round ${round}.`]
        : ["not run", "They are compared with the deck once their round is scored."];
    return { title: HANDS, state, detail };
  }

  /** The hands that the house told this browser, and then did not deal. */
  get falseHands() {
    const hands = this.#memory.entries("hand/").map(([, hand]) => hand);
    return hands.filter(({ round, player, cards }) => {
      const dealt = this.#index.scoredHand(round, player);
      return dealt && dealt.join() !== cards.join();
    });
  }

  #follow(events) {
    if (this.#index.events !== events) this.#index = new EventIndex(events);
    this.#index.catchUp();
  }

  get #unlogged() {
    const moves = this.#memory.entries("move/");
    return moves.filter(([, { type, data }]) => !this.#index.moves.has(identityOf(type, data)));
  }

  get #lateMoves() {
    return this.#unlogged.filter(([, { data }]) => this.#index.blames(data.round, data.player));
  }

  // A seat logged without its key would let the house move for it.
  #alteredSeat() {
    for (const { player, request } of this.#memory.seats) {
      const joining = this.#index.joinings.get(player);
      if (joining && request && joining.data.key !== request.key) {
        return `Event ${joining.seq} does not give seat ${player} the key that this browser sent.`;
      }
    }
    return null;
  }

  // Signatures speak for the other moves of a seat that has a key.
  #foreignMove() {
    const memory = this.#memory;
    const ours = new Map(memory.seats.map((seat) => [seat.player, seat]));
    for (const { type, data, seq } of this.#index.movesAfter(this.#seen?.seq ?? 0)) {
      const seat = ours.get(data.player);
      if (!seat?.token) continue;
      const isOurs =
        (type === "SeedRevealed" ||
          seat.request?.key ||
          memory.get(`move/${identityOf(type, data)}`)) ??
        (data.ante === undefined && memory.seedBehind(data.round, data.player, data.commitment));
      if (isOurs) continue;
      const what = `a ${nameOfMove({ type, data })} for seat ${data.player}`;
      return `Event ${seq} is ${what} that this browser never made.`;
    }
    return null;
  }

  #ignoredMove(state) {
    for (const [, move] of this.#unlogged) {
      const { player, round, turn } = move.data;
      // Another tab may be rounds ahead, and turns count from 1 in each.
      const isTurnPast = state.round === round && turn > 0 && state.turn > turn;
      const isPast = state.status !== "open" || state.round > round || isTurnPast;
      if (move.fate !== "accepted" || move.type === "PlayerLeft" || !isPast) continue;
      return (
        `The server accepted a ${nameOfMove(move)} for ${state.nameOf(player)} in round ${round}, ` +
        "and then left it out of the log."
      );
    }
    return null;
  }

  #falseHand(state) {
    const [hand] = this.falseHands;
    if (!hand) return null;
    const { round, player, cards } = hand;
    return (
      `In round ${round} the house said that ${state.nameOf(player)} held ${cards.join(" ")}, but ` +
      `the deck that it disclosed gives ${this.#index.scoredHand(round, player).join(" ")}.`
    );
  }
}

function changedHistory(events, seen) {
  if (!seen || events[seen.seq - 1]?.hash === seen.hash) return null;
  const now =
    events.length < seen.seq
      ? `only ${events.length} were shown`
      : `that event had the hash ${events[seen.seq - 1].hash}`;
  return (
    `The server has changed history. This browser saw ${seen.seq} events, the last with the ` +
    `hash ${seen.hash}, and later ${now}.`
  );
}

/** What the watchdog looks up in a growing list of events. Format 1's do not say their round. */
class EventIndex {
  moves = new Map();
  joinings = new Map();
  #inOrder = [];
  #hands = new Map();
  #blamed = new Set();
  #round = 1;
  #read = 0;

  constructor(events) {
    this.events = events;
  }

  catchUp() {
    for (const event of this.events.slice(this.#read)) if (isObject(event.data)) this.#add(event);
    this.#read = this.events.length;
  }

  #add(event) {
    const { type, data, seq } = event;
    if (isMove(type)) {
      const move = { type, seq, data: { ...data, round: this.#round } };
      this.moves.set(identityOf(type, move.data), move);
      this.#inOrder.push(move);
    } else if (type === "PlayerJoined") {
      this.joinings.set(data.player, event);
    } else if (type === "CardDealt") {
      const hand = `${this.#round}/${data.player}`;
      this.#hands.set(hand, [...(this.#hands.get(hand) ?? []), data.card]);
    } else if (type === "DeadlineMissed" || type === "GameAbandoned") {
      for (const seat of [data.waiting_for].flat()) this.#blamed.add(`${this.#round}/${seat}`);
    } else if (type === "RoundScored" || type === "RoundCalledOff") {
      this.#round++;
    }
  }

  movesAfter(seq) {
    return this.#inOrder.slice(this.#inOrder.findLastIndex((move) => move.seq <= seq) + 1);
  }

  scoredHand(round, player) {
    return round < this.#round ? this.#hands.get(`${round}/${player}`) : undefined;
  }

  blames(round, player) {
    return this.#blamed.has(`${round}/${player}`);
  }
}

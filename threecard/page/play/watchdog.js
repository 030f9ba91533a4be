// Holds the server to what it has shown, said and accepted before. An event's hash covers all the
// events before it, so remembering one hash is enough to notice any change to them.
//
// An objection is something that no honest server does. A doubt may have an innocent cause.

import { counted } from "../lib/words.js";
import { HANDS } from "../proof/faults.js";
import { isObject } from "../proof/format.js";
import { falseSideshow } from "../proof/plays.js";
import { identityOf, ROUTES } from "./moves.js";

// The moves that a deadline waits for.
const TIMED = { SeedCommitted: "commitment", SeedRevealed: "reveal", PlayerActed: "move" };
const nameOfMove = ({ type, data }) =>
  data.action ? `move “${data.action}”` : (TIMED[type] ?? `“${ROUTES[type]}”`);

const ANOTHER_GAME =
  "This browser remembers a game of this number that the server no longer shows. That is what " +
  "happens when a server is started on a new store; from here it cannot be told from one that " +
  "has replaced the game.";
const WITHHOLDING =
  "Other seats have held back their part of the shuffle far more often than sleeping phones " +
  "would. A house with seats of its own could pick decks that way, so you are no longer dealt in.";

export function hasMissed(events, player) {
  const blames = ({ type, data }) => type === "DeadlineMissed" && [data?.waiting_for].flat();
  return events.some((event) => (blames(event) || []).includes(player));
}

export class Watchdog {
  #memory;
  #seenHere = null; // A watcher's watchdog stores nothing.
  #change = null;
  #events = [];
  #account = null;

  constructor(memory) {
    this.#memory = memory;
  }

  /** {seq, hash, firstHash, proof} of the last event that any tab found sound. */
  get seen() {
    const stored = this.#memory.get("seen");
    return stored && stored.seq >= (this.#seenHere?.seq ?? 0) ? stored : this.#seenHere;
  }

  /**
   * Watch a game that has been read from its start; `events` may grow. They must hold what had been
   * `seen` before they were asked for. They need not hold more, since another tab may be ahead.
   */
  watch(events, account, seenBefore) {
    [this.#events, this.#account] = [events, account];
    if (!this.remembersAnother) this.#change ??= changedHistory(events, seenBefore);
  }

  /** Whether the game that is remembered is not this one at all, as on a new store. */
  get remembersAnother() {
    return Boolean(this.#account && this.seen) && this.#events[0]?.hash !== this.seen.firstHash;
  }

  /** Whether another tab has seen more, and may have put this round's seed away. */
  get isBehind() {
    return this.#events.length < (this.seen?.seq ?? 0);
  }

  /** What is wrong with the events, in words, or null. */
  objection(state) {
    if (this.remembersAnother) return null;
    // A server that goes back to its first story has still told two.
    this.#change ??=
      this.#memory.get("changed") ??
      (this.isBehind ? null : changedHistory(this.#events, this.seen));
    if (this.#change && this.#memory.seat) this.#memory.set("changed", this.#change);
    return (
      this.#change ?? this.#alteredSeat() ?? this.#ignoredMove(state) ?? this.#falseHand(state)
    );
  }

  /** What this browser cannot account for, in words that accuse no one, or null. */
  doubt(state) {
    if (this.remembersAnother) return ANOTHER_GAME;
    if (this.suspectsWithholding) return WITHHOLDING;
    const [, move] = this.#lateMoves.at(-1) ?? [];
    if (!move) return null;
    const fate = move.fate === "sent" ? "got no answer before" : "was refused, and missed";
    const what = `Your ${nameOfMove(move)} in round ${move.data.round}`;
    return `${what} ${fate} the deadline. A slow or lost connection does this.`;
  }

  /** Forget what the doubt was about. */
  dropDoubt() {
    if (this.suspectsWithholding) this.#memory.offer("excused", this.#account.rounds.length);
    else for (const [key] of this.#lateMoves) this.#memory.remove(key);
  }

  /** Remember events that the checks and `objection` have found sound, and the last one's proof. */
  accept(state, proof) {
    const memory = this.#memory;
    if (this.isBehind || !this.#events.length) return;
    const { seq, hash } = this.#events.at(-1);
    this.#seenHere = { seq, hash, firstHash: this.#events[0].hash, proof };
    if (!memory.seat?.token) return;
    memory.set("seen", this.#seenHere);
    const round = state.status === "open" ? state.round : Infinity;
    for (const key of memory.keys("seed/")) if (key.split("/")[1] < round) memory.remove(key);
    const late = new Set(this.#lateMoves.map(([key]) => key));
    for (const [key, { data }] of memory.entries("move/")) {
      if (data.round < round && !late.has(key)) memory.remove(key);
    }
    for (const [key, hand] of memory.entries("hand/")) {
      if (!this.#account.rounds[hand.round - 1]?.scoredAt) continue;
      memory.remove(key);
      memory.set("matched", Math.max(hand.round, memory.get("matched")));
    }
  }

  /** How the comparison of told cards with dealt ones stands, in the form of the checks' outcomes. */
  get handsOutcome() {
    const round = this.#memory.get("matched");
    const [state, detail] = this.#falseHands.length
      ? ["failed", "They are not the cards that the house showed later."]
      : round
        ? ["passed", `They are the cards that the disclosed decks give, up to round ${round}.`]
        : ["not run", "They are compared with their round's deck once that is disclosed."];
    return { title: HANDS, state, detail };
  }

  /**
   * A running log-likelihood ratio of "withheld on purpose" to "a phone slept", over this seat's
   * rounds. A seat that never reveals picks nothing, so it alone does not count against a table.
   */
  get suspectsWithholding() {
    const own = this.#memory.seat?.player;
    const [hasRevealed, since] = [new Set(), this.#memory.get("excused") ?? 0];
    let [score, lastRevealers] = [0, null];
    for (const { number, players, revealed, withheld, result } of this.#account?.rounds ?? []) {
      if (!result || !players.includes(own)) continue;
      const revealers = players.filter((it) => it !== own && revealed.has(it));
      const withholders = withheld.filter((it) => it !== own);
      const isChoice = withholders.some((it) => hasRevealed.has(it));
      const counts = withholders.length > 0 && (isChoice || `${revealers}` !== lastRevealers);
      const bySleep = 1 - 0.95 ** (players.length - 1);
      const weight = Math.log(counts ? 1 + (0.4 * (1 - bySleep)) / bySleep : 0.6);
      if (number >= since) score = Math.max(0, score + weight);
      if (score >= 7) return true;
      for (const player of revealers) hasRevealed.add(player);
      lastRevealers = `${revealers}`;
    }
    return false;
  }

  #eventsOf(round) {
    const { rounds } = this.#account;
    if (!rounds[round - 1]) return [];
    return this.#events.slice(rounds[round - 1].seq - 1, rounds[round]?.seq);
  }

  /** [key, move] for each move that was sent and is not in the log. */
  get #unlogged() {
    const isLogged = (move) =>
      this.#eventsOf(move.data.round).some(
        (event) => isObject(event.data) && identityOf(event) === identityOf(move),
      );
    return this.#memory.entries("move/").filter(([, move]) => !isLogged(move));
  }

  get #lateMoves() {
    const isLate = ({ type, data }) =>
      type in TIMED && hasMissed(this.#eventsOf(data.round), data.player);
    return this.#unlogged.filter(([, move]) => isLate(move));
  }

  // A seat logged without its key would let the house move for it.
  #alteredSeat() {
    const { player, request } = this.#memory.seat ?? {};
    const seat = player && this.#account.seat(player);
    if (!seat || seat.key === request.key) return null;
    return `Event ${seat.seq} does not give seat ${player} the key that this browser sent.`;
  }

  #ignoredMove(state) {
    for (const [, move] of this.#unlogged) {
      const { player, round, turn } = move.data;
      const what = `a ${nameOfMove(move)} for ${state.nameOf(player)} in round ${round}`;
      const isWithheld = this.#account.rounds[round - 1]?.withheld.includes(player);
      if (move.fate === "refused in time" && isWithheld && hasMissed(this.#eventsOf(round), player))
        return `The server refused ${what} well before the deadline, and logged it as withheld.`;
      // Another tab may be rounds ahead, and turns count from 1 in each.
      const isTurnPast = state.round === round && turn > 0 && state.turn > turn;
      const isRevealPast = move.type === "SeedRevealed" && isWithheld;
      const isPast = state.status !== "open" || state.round > round || isTurnPast || isRevealPast;
      if (move.fate === "accepted" && isPast)
        return `The server accepted ${what}, and then left it out of the log.`;
    }
    return null;
  }

  /** The hands that the house told this browser, each with the other cards that it showed later. */
  get #falseHands() {
    return this.#memory.values("hand/").flatMap((hand) => {
      const later = this.#account.rounds[hand.round - 1]?.hands.get(hand.player)?.cards ?? [];
      const differs = later.some((card, place) => card !== hand.cards[place]);
      return differs ? [{ ...hand, later }] : [];
    });
  }

  #falseHand(state) {
    const [{ round, player, cards, later } = {}] = this.#falseHands;
    if (!round) {
      const lie = falseSideshow(this.#account, this.#memory.values("hand/"));
      return lie && `The house has cheated: ${lie}.`;
    }
    return (
      `In round ${round} the house said that ${state.nameOf(player)} held ${cards.join(" ")}, but ` +
      `it later showed ${later.join(" ")}.`
    );
  }
}

function changedHistory(events, seen) {
  if (!seen || events[seen.seq - 1]?.hash === seen.hash) return null;
  const now =
    events.length < seen.seq ? `only ${events.length} were shown` : "they were not the same";
  const saw = `This browser saw ${counted(seen.seq, "event")} of this game`;
  return `The server has changed history. ${saw}, and later ${now}.`;
}

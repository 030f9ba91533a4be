// The moves that this browser makes when their time comes: commitments for a player who is in,
// reveals, and what the player asked for earlier, such as chips once the round is over.

import { commitmentTo, newSecret } from "../proof/format.js";
import { atChosenPace } from "./memory.js";
import { ROUTES } from "./moves.js";
import { hasMissed } from "./watchdog.js";

const TIME_TO_READ = 5000;

export class Autoplay {
  #client;
  #reading = null; // The pause before this round's commitment.

  constructor(client) {
    this.#client = client;
  }

  /** Whether rounds are dealt without asking. A missed deadline or too few chips for the wager
   * ends that, so that nothing is staked for someone who has gone, or that they did not choose. */
  get isIn() {
    const { memory, events, own, state } = this.#client;
    const { since, wager } = memory.get("in") ?? {};
    const seat = state.seat(own);
    if (!since || !seat || seat.gone || hasMissed(events.slice(since), own)) return false;
    return !wager || state.isInRound(own) || 2 * wager.ante + wager.pair_plus <= seat.chips;
  }

  dealIn(wager) {
    const { memory, state } = this.#client;
    memory.remove("wish/sit-out");
    memory.set("in", { since: state.seq, wager });
    if (!state.isInRound(this.#client.own) && !state.isBetting) this.#beginReading().isOver = true;
  }

  stopDealing() {
    this.#client.memory.remove("in");
  }

  /** `route` is "buy", "sit-out", "return" or "leave". */
  wish(route) {
    if (route !== "buy") this.stopDealing();
    this.#client.memory.set(`wish/${route}`, true);
  }

  wishes(route) {
    return Boolean(this.#client.memory.get(`wish/${route}`));
  }

  makeMoves() {
    const { state, own } = this.#client;
    const seat = state.seat(own);
    if (!seat) return;
    if (state.awaits(own, "reveal")) this.#reveal();
    this.#grantWishes(seat);
    if (state.waiting.step === "commit" && this.#isReadyToCommit(seat)) this.#commit();
  }

  #grantWishes({ player, gone, sittingOut, chips }) {
    const { state, memory, moves } = this.#client;
    const amount = state.settings.chips - chips;
    const isStillWanted = {
      PlayerLeft: !gone,
      PlayerReturned: gone && state.present.length < state.settings.players,
      PlayerSatOut: !gone && !sittingOut,
      ChipsBought: !gone && amount > 0,
    };
    for (const [type, isWanted] of Object.entries(isStillWanted)) {
      if (!this.wishes(ROUTES[type])) continue;
      if (!isWanted) memory.remove(`wish/${ROUTES[type]}`);
      else if (type !== "ChipsBought") moves.send(type);
      else if (!state.isInRound(player)) moves.send(type, { amount });
    }
  }

  #isReadyToCommit({ canPay, committed, sittingOut }) {
    const { state, seating } = this.#client;
    // A commitment could start the round before the host's bots are seated.
    if (!this.isIn || !canPay || committed || state.isPaused || seating.isUnderWay) return false;
    // The table does not wait for a seat that sits out, so that cannot stop to read.
    return sittingOut || this.#beginReading().isOver;
  }

  /** There is a pause after each result, and another if the host changes the rules. */
  #beginReading() {
    const { state, own, lag } = this.#client;
    const { round, nextRules: rules } = state;
    if (this.#reading?.round === round && this.#reading.rules === rules) return this.#reading;
    const reading = (this.#reading = { round, rules, isOver: false });
    const othersWait = state.present.some(({ player, bot }) => player !== own && !bot);
    const longest = othersWait ? (state.settings.deal_timeout * 1000) / 2 : Infinity;
    const end = () => {
      reading.isOver = true;
      this.#client.review();
    };
    setTimeout(end, Math.min(lag() + atChosenPace(TIME_TO_READ), longest));
    return reading;
  }

  #commit() {
    const { state, memory, moves } = this.#client;
    const seed = memory.values(`seed/${state.round}/`)[0] ?? newSecret();
    const commitment = commitmentTo(seed);
    memory.set(`seed/${state.round}/${commitment}`, seed);
    moves.send("SeedCommitted", { commitment, ...memory.get("in")?.wager });
  }

  #reveal() {
    const { state, memory, moves, events, own } = this.#client;
    const { commitment } = events[state.current.committed.get(own) - 1].data;
    const seed = memory.get(`seed/${state.round}/${commitment}`);
    if (seed) moves.send("SeedRevealed", { seed });
  }
}

// The client plays as fast as the events come. The felt follows at a pace that a person can.

import { wantsStillness } from "../lib/dom.js";
import { atChosenPace } from "../play/memory.js";

const SLOWEST_CARD = 280;
const LONGEST_DEAL = 3000;
const AN_ACTION = 750;
const A_RESULT = 3000;

export class Pacer {
  seq = null; // The last event that is shown.
  #client;
  #changed;
  #holding = null;

  constructor(client, changed) {
    this.#client = client;
    this.#changed = changed;
  }

  get isBehind() {
    return this.seq < this.#client.state.seq;
  }

  /** How many milliseconds it will take to catch up. */
  get lag() {
    if (!this.seq || this.#mustHurry) return 0;
    const unshown = this.#client.events.slice(this.seq, this.#client.state.seq);
    return unshown.reduce((sum, event) => sum + this.#momentFor(event), 0);
  }

  skip() {
    clearTimeout(this.#holding);
    this.#holding = null;
    this.seq = this.#client.state.seq;
  }

  /** Go on to the next event that needs a moment to itself. */
  advance() {
    const { state, events } = this.#client;
    if (!this.seq || this.seq > state.seq || state.voided || this.#mustHurry) return this.skip();
    while (!this.#holding && this.isBehind) {
      const moment = this.#momentFor(events[this.seq++]);
      if (!moment) continue;
      this.#holding = setTimeout(() => {
        this.#holding = null;
        this.#changed();
      }, moment);
    }
  }

  // No one's turn is spent on watching earlier rounds, or on the last few seconds of a short one.
  get #mustHurry() {
    const { state, own, alarm } = this.#client;
    const isRoundsBehind = this.seq < state.current?.seq - 1;
    const isAwaited = state.awaits(own, "act") && (isRoundsBehind || state.settings.timeout < 15);
    return document.hidden || Boolean(alarm) || isAwaited;
  }

  #momentFor({ type, data, seq }) {
    const { state, own } = this.#client;
    if (type === "CardDealt" && !state.hasChips && !wantsStillness()) {
      const cards = state.seats.length * state.settings.hand_size;
      return atChosenPace(Math.min(SLOWEST_CARD, LONGEST_DEAL / cards));
    }
    if (type === "PlayerActed" || type === "SideshowSettled") {
      const isOwnAndLatest = data.player === own && seq === state.seq;
      return data.action === "look" || isOwnAndLatest ? 0 : atChosenPace(AN_ACTION);
    }
    const endsRound = type === (state.settings.disclose === "end" ? "RoundSettled" : "RoundScored");
    if (!endsRound && type !== "RoundCalledOff") return 0;
    if (state.ending) return state.round > 1 ? atChosenPace(A_RESULT) : 0;
    // A seat that the table waits for has the latest result before it until it is dealt in again.
    const seat = state.seat(own);
    const isAwaited = seat && !seat.gone && seat.canPay && !seat.sittingOut;
    return isAwaited && data.round === state.shown.number ? 0 : atChosenPace(A_RESULT);
  }
}

// The client plays as fast as the events come. The felt follows at a pace that a person can.

import { wantsStillness } from "../lib/dom.js";
import { atChosenPace } from "../play/memory.js";

const SLOWEST_CARD = 280;
const LONGEST_DEAL = 3000;
const AN_ACTION = 650;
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
      const moment = atChosenPace(this.#momentFor(events[this.seq++], events[this.seq]));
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

  #momentFor({ type, data }, next) {
    const { state, own } = this.#client;
    const seat = state.seat(own);
    switch (type) {
      case "CardDealt":
        if (state.hasChips || wantsStillness()) return 0;
        return Math.min(SLOWEST_CARD, LONGEST_DEAL / state.seats.length / state.settings.hand_size);
      case "PlayerActed":
        return data.action === "look" || (data.player === own && !next) ? 0 : AN_ACTION;
      case "SideshowSettled":
        return AN_ACTION;
      case "RoundScored":
      case "RoundCalledOff": {
        // A player has the result before them until they press Deal, unless it is the last.
        const setsThePace = seat && !seat.gone && seat.canPay && !seat.sittingOut;
        if (next?.type === "GameEnded") return state.round > 1 ? A_RESULT : 0;
        return setsThePace ? 0 : A_RESULT;
      }
      default:
        return 0;
    }
  }
}

// The little that a live table takes on the server's word, because it is not in the events: the
// deadline, and in format 2 the names and a void's texts.

import { get, patiently } from "../lib/api.js";

// Most phases pass quicker than this, and their deadlines are never needed.
const SETTLED_AFTER = 400;

export class ServerInfo {
  #client;
  #signal;
  #game = null;
  #about = null; // The moment that was last asked about.
  #deadline = { moment: null, at: NaN };
  #timer = null;

  constructor(client, signal) {
    this.#client = client;
    this.#signal = signal;
  }

  /** In milliseconds; NaN while it is not known. */
  get deadline() {
    return this.#deadline.moment === this.#moment ? this.#deadline.at : NaN;
  }

  /** It changes whenever the deadline may. */
  get #moment() {
    const { state } = this.#client;
    if (!state.waiting) return state.status;
    if (state.settings.format === 1) return `${state.seq}`;
    return [state.round, state.waiting.step, state.turn, state.enoughCommitted].join();
  }

  /** A game that the server finds damaged has no names to give, and the checks speak for it. */
  async read() {
    const { id, state } = this.#client;
    try {
      this.#game = await get(`games/${id}?from_round=${state.round}`);
    } catch (error) {
      if (error.mayPass) throw error;
    }
    return this.#game;
  }

  /** After a break: time in which the server was down does not count. */
  expire() {
    this.#about = null;
  }

  keepUp() {
    const { state } = this.#client;
    if (!state.settings) return;
    const moment = this.#moment;
    const about = `${moment} ${state.seats.length}`;
    if (about === this.#about) return;
    this.#about = about;
    const lacksTexts = state.voided || state.seats.some(({ name }) => name === null);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#ask(about, moment), lacksTexts ? 0 : SETTLED_AFTER);
  }

  async #ask(about, moment) {
    // A lost connection is already being reported by the client.
    const wanted = () => !this.#signal.aborted && about === this.#about;
    const game = await patiently(() => this.read(), wanted);
    if (!game) return;
    if (wanted()) this.#deadline = { moment, at: Date.parse(game.deadline) };
    this.#client.review();
  }

  /** Fill in an account's missing texts. */
  name({ settings, seats, voided }) {
    if (settings?.format !== 2) return;
    const textOr = (value) => (typeof value === "string" ? value : null);
    for (const seat of seats) seat.name ??= textOr(this.#game?.names?.[seat.player - 1]);
    for (const field of voided ? ["by", "reason"] : []) {
      voided[field] ??= textOr(this.#game?.void?.[field]);
    }
  }
}

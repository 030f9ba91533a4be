// Signing and sending this seat's moves, one at a time. Each is written down before it leaves, and
// its fate after, so that the watchdog can hold the log to what was really done.

import { canonical, commitmentTo } from "../proof/format.js";
import { signMove } from "./keys.js";

export const ROUTES = {
  SeedCommitted: "commit",
  SeedRevealed: "reveal",
  PlayerActed: "act",
  ChipsBought: "buy",
  PlayerSatOut: "sit-out",
  PlayerReturned: "return",
  PlayerLeft: "leave",
};
const FATES = ["sent", "refused", "refused in time", "accepted"];
// A move that is refused with this many milliseconds left on the clock was not merely late.
const SURELY_IN_TIME = 5000;

/** The same for a move as sent and as logged, and different for any other. */
export function identityOf({ type, data }) {
  const { round, player, turn, action, commitment, ante, pair_plus } = data;
  return [player, ROUTES[type], round, turn, action, commitment, ante, pair_plus].join("/");
}

export class Moves {
  #client;
  #tried = new Set();
  #latest = null; // The last move's round, and the seqs between which it must be logged.

  constructor(client) {
    this.#client = client;
  }

  /** Whether the last move has yet to come back as an event. Its answer may be later still. */
  get isPending() {
    const { state, events, own } = this.#client;
    const move = this.#latest;
    if (move?.round !== state.round || state.seq >= move.dueBy) return false;
    const since = events.slice(move.after);
    return !since.some(({ type, data }) => Object.hasOwn(ROUTES, type) && data?.player === own);
  }

  /** Let what was refused or given up be sent again. */
  reset() {
    this.#tried.clear();
  }

  /** `details` are the event's data but for the seat, the round and the signature. */
  async send(type, details = {}) {
    const { state, own } = this.#client;
    const { round, seq } = state;
    const move = { type, data: { player: own, round, ...details } };
    // What was refused is tried again after the next event, which may be what it lacked.
    const attempt = `${seq}/${identityOf(move)}`;
    if (this.#tried.has(attempt) || this.isPending) return;
    this.#tried.add(attempt);
    const latest = (this.#latest = { round, after: seq, dueBy: Infinity });
    try {
      latest.dueBy = (await this.#deliver(move))?.seq ?? 0;
    } catch (error) {
      latest.dueBy = 0;
      // A conflict, such as with another tab's move or a deadline, is explained by its own event.
      if (error.status === 409) this.#client.refuseUnlessExplained(error.message, seq);
      else this.#client.refuse(error.message);
    }
    this.#client.review();
  }

  async #deliver(move) {
    const { id, events, memory } = this.#client;
    const { request, token } = memory.seat;
    const data = { ...move.data, seen: events.at(-1).hash };
    // The server works these three out for itself, and the signature holds it to them.
    const { player, cost, amount, ...body } = data;
    body.signature = signMove(request.key, { game: id, type: move.type, data });
    this.#record(move, "sent");
    const key = commitmentTo(`${token}${canonical(body)}`);
    try {
      const options = { key, token, headers: { Prefer: "return=seq" } };
      const answer = await this.#client.post(ROUTES[move.type], body, options);
      // A proxy's own page may come with a 200 too, but it would give no seq.
      if (Number.isInteger(answer?.seq)) this.#record(move, "accepted");
      return answer;
    } catch (error) {
      const isAboutTheMove = [409, 422].includes(error.status);
      const wasInTime = isAboutTheMove && this.#isStillAwaited(move);
      this.#record(move, wasInTime ? "refused in time" : "refused");
      throw error;
    }
  }

  // Only a reveal stays legal for as long as it is awaited.
  #isStillAwaited({ type, data }) {
    const { state, timeLeft } = this.#client;
    const isAwaited = state.round === data.round && state.awaits(data.player, "reveal");
    return type === "SeedRevealed" && isAwaited && timeLeft > SURELY_IN_TIME;
  }

  #record(move, fate) {
    const { memory } = this.#client;
    const key = `move/${identityOf(move)}`;
    // What one try has shown is not undone by another that shows less.
    const isNews = FATES.indexOf(fate) > FATES.indexOf(memory.get(key)?.fate);
    if (memory.seat && isNews) memory.set(key, { ...move, fate });
  }
}

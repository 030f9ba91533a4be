// Sending moves. Each is written down before it leaves, and its fate after, so that the watchdog can
// hold the log to what was really done.

import { canonical, commitmentTo } from "../proof/format.js";
import { signMove } from "./keys.js";

const ROUTES = {
  SeedCommitted: "commit",
  SeedRevealed: "reveal",
  PlayerActed: "act",
  PlayerLeft: "leave",
};

export function isMove(type) {
  return Object.hasOwn(ROUTES, type);
}

/** The same for a move as sent and as logged, and different for any other. */
export function identityOf(type, { round, player, turn, action, commitment, ante, pair_plus }) {
  if (type === "PlayerLeft") return `${player}/leave`;
  return [player, ROUTES[type], round, turn, action, commitment, ante, pair_plus].join("/");
}

export class Moves {
  #client;
  #sent = new Set();
  #latest = new Map(); // By seat: its last move's round, and the seqs that it must fall between.

  constructor(client) {
    this.#client = client;
  }

  /** Whether a seat's move has yet to come back as an event. Its answer may be later still. */
  isPending(player) {
    const { state, events } = this.#client;
    const move = this.#latest.get(player);
    if (move?.round !== state.round || state.seq >= move.dueBy) return false;
    const since = events.slice(move.after);
    return !since.some(({ type, data }) => isMove(type) && data?.player === player);
  }

  /** Let what was refused or given up be sent again. */
  reset() {
    this.#sent.clear();
  }

  /** `details` are the event's data but for the seat, the round and the signature. */
  async send(seat, type, details) {
    const { state } = this.#client;
    const { round, seq } = state;
    const data = { player: seat.player, round, ...details };
    // What was refused is tried again after the next event, which may be what it lacked.
    const identity = `${seq}/${identityOf(type, data)}`;
    if (this.#sent.has(identity) || this.isPending(seat.player)) return;
    this.#sent.add(identity);
    const move = { round, after: seq, dueBy: Infinity };
    this.#latest.set(seat.player, move);
    try {
      const answer = await this.#deliver(seat, type, data);
      move.dueBy = answer?.seq ?? 0;
    } catch (error) {
      move.dueBy = 0;
      // A conflict, such as with another tab's move or a deadline, is explained by its own event.
      if (error.status !== 409) this.#client.refuse(error.message);
      else if (!seat.bot) this.#client.refuseUnlessExplained(error.message, seq);
    }
    this.#client.review();
  }

  async #deliver(seat, type, data) {
    const { id, origin, events } = this.#client;
    const { player, cost, ...body } = data;
    if (seat.request?.key) {
      body.seen = events.at(-1).hash;
      const move = { game: id, type, data: { ...data, seen: body.seen } };
      body.signature = await signMove(seat.name, origin, move);
    }
    this.#record(type, data, "sent");
    const key = commitmentTo(`${seat.token}${canonical(body)}`);
    try {
      const answer = await this.#client.post(ROUTES[type], body, { key, token: seat.token });
      // A proxy's own page may come with a 200 too, but it would not know the game.
      if (answer?.game === id) this.#record(type, data, "accepted");
      return answer;
    } catch (error) {
      this.#record(type, data, "refused");
      throw error;
    }
  }

  #record(type, data, fate) {
    const { memory } = this.#client;
    const key = `move/${identityOf(type, data)}`;
    const isForgotten = !memory.keys("seat/").length;
    if (!isForgotten && memory.get(key)?.fate !== "accepted") memory.set(key, { type, data, fate });
  }
}

// Taking a seat, and filling the others with the house's bots. The wish for a seat is stored first,
// and is asked for under one idempotency key until it is answered, across reloads too.

import { club } from "../club/membership.js";
import { commitmentTo, newSecret, textHash } from "../proof/format.js";
import { publicKeyFor, signMove } from "./keys.js";
import { TableMemory } from "./memory.js";

/** Keep the answer that opened a table. On arriving there, `sit` takes a seat and `bots` the rest. */
export function rememberOpened({ game, host_token: hostToken, invitation }, { name, sit, bots }) {
  const memory = new TableMemory(game);
  memory.forget(); // An earlier store at this address may have had a game of this number.
  if (hostToken) memory.set("host-token", hostToken);
  if (invitation) memory.set("invitation", invitation);
  if (sit) memory.set("seat", { name, key: newSecret() });
  if (bots) memory.set("wants-bots", true);
}

export class Seating {
  #client;
  #isAsking = false;
  // Every tab sees a wish, but only the one that made it, or one opened later, acts on it.
  #isInCharge = true;

  constructor(client) {
    this.#client = client;
  }

  get isUnderWay() {
    const { memory } = this.#client;
    return Boolean((memory.seat && !memory.seat.token) || memory.get("wants-bots"));
  }

  /** A club member's seat that another of their devices took. */
  get namesake() {
    const { state, own } = this.#client;
    return state.present.find(({ name, player }) => name === club.name && player !== own);
  }

  /** With no name, the seat is the table's next guest. */
  wishForSeat(name) {
    const { memory, state, own } = this.#client;
    this.#isInCharge = true;
    if (!memory.seat || state.seat(own)?.gone?.what === "moved")
      memory.set("seat", { name, key: newSecret() });
  }

  async carryOn() {
    if (this.#isAsking) return;
    this.#isInCharge &&= this.isUnderWay;
    const { memory, state } = this.#client;
    const wish = memory.seat?.token ? null : memory.seat;
    // The seat on a member's other device is given up only between its rounds.
    const mustWait = wish && !wish.request && state.isInRound(this.namesake?.player);
    if (!this.#isInCharge || mustWait) return;
    this.#isAsking = true;
    try {
      await (wish ? this.#askForSeat(wish) : this.#askForBots());
    } catch (error) {
      if (wish) memory.remove("seat");
      memory.remove("wants-bots");
      this.#client.refuse(error.message);
    }
    this.#isAsking = false;
    this.#client.review();
  }

  async #askForSeat(wish) {
    const { memory } = this.#client;
    const request = wish.request ?? this.#request(wish);
    memory.set("seat", { ...wish, request });
    const seat = await this.#client.post("seats", request, { key: wish.key });
    if (!seat) return;
    const { player, token } = seat;
    memory.set("seat", { ...wish, request, name: request.name, player, token });
  }

  async #askForBots() {
    const { memory, state, own } = this.#client;
    // The answer that gave this seat can be ahead of the events.
    const count = state.settings.players - state.present.length - (own && !state.seat(own) ? 1 : 0);
    const key = commitmentTo(`${memory.get("host-token")} bots`);
    if (count) await this.#client.post("bots", { count }, { key, token: memory.get("host-token") });
    memory.remove("wants-bots");
  }

  #request(wish) {
    const { id, events, memory, state } = this.#client;
    const name = club.name ?? (wish.name || this.#guestsName());
    const [key, seen] = [publicKeyFor(name, state), events[0].hash];
    const salt = commitmentTo(wish.key).slice(0, 32);
    const data = { name: textHash(salt, name), bot: false, key, seen };
    const signature = signMove(key, { game: id, type: "PlayerJoined", data });
    const invitation = memory.get("invitation");
    return { name, key, salt, seen, signature, ...(invitation && { invitation }) };
  }

  #guestsName() {
    const taken = this.#client.state.seats.map((seat) => seat.name);
    for (let number = 1; ; number++) {
      const name = number > 1 ? `Guest ${number}` : "Guest";
      if (!taken.includes(name)) return name;
    }
  }
}

// Taking seats. A wish for one is stored first, and is asked for under one idempotency key until it
// is answered, across reloads too.

import { newSecret, textHash } from "../proof/format.js";
import { publicKeyFor, signMove } from "./keys.js";

const MOST_NAMES_TRIED = 5;

/** With no name, the seat is the table's next guest. */
export function wishForSeat(memory, name, bot = false) {
  const key = newSecret();
  memory.set(`seat/${key}`, { name, bot, key });
}

export function wishForBots(memory) {
  memory.set("wants-bots", true);
}

export class Seating {
  #client;
  #tab = newSecret();
  #busy = false;
  #refusedNames = [];

  constructor(client) {
    this.#client = client;
  }

  get isWanted() {
    const { memory } = this.#client;
    return memory.seats.some((seat) => !seat.token) || Boolean(memory.get("wants-bots"));
  }

  /** Every tab sees a wish, but two that acted on it would each make a key and a request. */
  takeCharge() {
    this.#client.memory.offer("seating-tab", this.#tab);
  }

  async takeNextSeat() {
    const { memory } = this.#client;
    if (this.#busy || memory.get("seating-tab") !== this.#tab) return;
    this.#busy = true;
    let wish;
    try {
      wish = this.#openWish() ?? this.#nextBot();
      if (wish) await this.#ask(wish);
    } catch (error) {
      if (wish) memory.remove(`seat/${wish.key}`);
      await this.#giveUp(wish, error).catch(({ message }) => this.#client.refuse(message));
    }
    this.#busy = false;
    this.#client.review();
  }

  #openWish() {
    return this.#client.memory.seats.find((seat) => !seat.token);
  }

  async #ask(wish) {
    const { memory, houseKey } = this.#client;
    if (houseKey && !memory.get("house-key")) memory.set("house-key", houseKey);
    wish.request ??= await this.#request(wish);
    memory.set(`seat/${wish.key}`, wish);
    const seat = await this.#client.post("seats", wish.request, wish);
    if (!seat) return;
    const { player, token } = seat;
    memory.set(`seat/${wish.key}`, { ...wish, name: wish.request.name, player, token });
  }

  async #request({ name: chosen, bot }) {
    const { id, origin, state, events, memory } = this.#client;
    const name = chosen || this.#spareName(bot);
    const { play } = state.settings;
    if (!play) return { name };
    const invitation = memory.get("invitation");
    const request = { name, play, bot, ...(invitation && { invitation }) };
    const key = await publicKeyFor(name);
    if (!key) return request;
    const salt = newSecret().slice(0, 32);
    const seen = events[0].hash;
    const data = { name: textHash(salt, name), bot, key, seen };
    const signature = await signMove(name, origin, { game: id, type: "PlayerJoined", data });
    return { ...request, key, salt, seen, signature };
  }

  #spareName(bot) {
    const { state, memory } = this.#client;
    const taken = [
      ...state.seats.map((seat) => seat.name),
      ...memory.seats.map((seat) => seat.name),
      ...this.#refusedNames,
    ];
    const numbered = (number) => (bot ? `Bot ${number}` : number > 1 ? `Guest ${number}` : "Guest");
    let number = bot ? this.#lastSeat + 1 : 1;
    while (taken.includes(numbered(number))) number++;
    return numbered(number);
  }

  // The events may be behind the answers to this browser's own requests.
  get #lastSeat() {
    const { state, memory } = this.#client;
    return Math.max(state.seats.length, ...memory.seats.map((seat) => seat.player ?? 0));
  }

  get #isFull() {
    const { state } = this.#client;
    return state.present.length + this.#lastSeat - state.seats.length >= state.settings.players;
  }

  async #isFullNow() {
    const game = await this.#client.info.read().catch(() => null);
    const gone = game?.seats?.filter(({ state }) => state === "left" || state === "removed");
    return game?.names.length - (gone?.length ?? 0) >= game?.players;
  }

  #nextBot() {
    const { memory } = this.#client;
    if (this.#isFull) memory.remove("wants-bots");
    else wishForSeat(memory, "", true);
    return this.#openWish();
  }

  async #giveUp(wish, error) {
    const { memory } = this.#client;
    const isConflict = wish?.request && error.status === 409;
    // Someone else may have been quicker, to the name or to the last seat.
    const isFull = isConflict && (await this.#isFullNow());
    if (isConflict && !isFull && !wish.name && this.#refusedNames.length < MOST_NAMES_TRIED) {
      this.#refusedNames.push(wish.request.name);
      return wishForSeat(memory, "", wish.bot);
    }
    memory.remove("wants-bots");
    if (!isFull) this.#client.refuse(error.message);
    else if (!wish.bot) this.#client.refuse("Someone else took the last seat first.");
  }
}

// The seats of a game of format 2: who is present, with what chips, and who keeps missing deadlines.

import { insist, insistOnShape, who } from "./faults.js";
import { isHex } from "./format.js";
import { due } from "./referee.js";
import { exactly, isBoolean } from "./settings.js";

const MOST_SEATS = 1000;
const MOST_MISSES = 3;
const SIGNED = { seen: isHex, signature: (signature) => isHex(signature, 128) };

export class Roster {
  present = new Set();
  sittingOut = new Set();
  chips = new Map();
  #misses = new Map(); // By seat, the round of each.
  #account;
  #price;
  #signatures;

  constructor(account, price, signatures) {
    this.#account = account;
    this.#price = price;
    this.#signatures = signatures;
  }

  /** The present seats that can pay, ascending. */
  get payers() {
    return [...this.present].filter((player) => this.chips.get(player) >= this.#price);
  }

  seat(event) {
    const { seq, data } = event;
    const { seats, settings } = this.#account;
    const signs = settings.table && "key" in data;
    insist(this.present.size < settings.players, "a player joins when every seat is taken");
    insist(seats.length < MOST_SEATS, "the table has had all the players that it may");
    insistOnShape(data, {
      player: exactly(seats.length + 1),
      name: (name) => name === null || isHex(name),
      bot: isBoolean,
      ...(signs && { key: isHex, ...SIGNED }),
    });
    if (signs) {
      insist(!seats.some(({ key }) => key === data.key), "this key has sat at the table before");
      this.#signatures.expect(event, data.key, 1, 1);
    }
    this.#account.addSeat(seq, { key: data.key, bot: data.bot });
    this.present.add(data.player);
    this.chips.set(data.player, settings.chips ?? 0);
  }

  unseat(player, how) {
    this.present.delete(player);
    this.#account.seat(player).gone = how;
  }

  /** A move is from a present seat, has the keys in `tests`, and is signed if the seat has a key. */
  checkMove(move, tests, oldestSeen) {
    const { player } = move.data;
    insist(this.present.has(player), `${who(player)} has no seat at the table`);
    const { key } = this.#account.seat(player);
    insistOnShape(move.data, { player: exactly(player), ...tests, ...(key && SIGNED) });
    if (key) this.#signatures.expect(move, key, oldestSeen, move.seq - 1);
  }

  covered(wager) {
    const needed = 2 * wager.ante + wager.pair_plus;
    insist(needed <= this.chips.get(wager.player), `${who(wager.player)} cannot cover the wager`);
    return wager;
  }

  *miss(players, round) {
    for (const player of players) {
      this.sittingOut.add(player);
      const misses = [...(this.#misses.get(player) ?? []), round];
      this.#misses.set(player, misses);
      if (misses.length < MOST_MISSES) continue;
      const { seq } = yield* due("PlayerRemoved", { player });
      this.unseat(player, { seq, removed: true });
    }
  }

  forgive(player) {
    this.#misses.delete(player);
  }

  forgiveThePunctual(round) {
    const punctual = round.players.filter((player) => !this.#misses.get(player)?.includes(round));
    for (const player of punctual) this.forgive(player);
  }
}

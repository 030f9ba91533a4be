// The seats of a game with a play: who is present, with what chips, and who misses deadlines.

import { insist, insistOnShape, who } from "./faults.js";
import { ascending, isHex } from "./format.js";
import { due } from "./referee.js";
import { exactly, isBoolean } from "./settings.js";

const MOST_SEATS = 1000;
const MOST_MISSES = 3;
const SIGNED = { seen: isHex, signature: (signature) => isHex(signature, 128) };
const REMOVALS = { misses: "missed", absence: "absent", moved: "moved", host: "removed" };

export class Roster {
  present = new Set();
  sittingOut = new Set();
  #barred = new Set();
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
    return ascending(this.present).filter((each) => this.#account.seat(each).chips >= this.#price);
  }

  get isFull() {
    return this.present.size === this.#account.settings.players;
  }

  seat(event) {
    const { seq, data } = event;
    const { seats, settings } = this.#account;
    const signs = settings.table && "key" in data;
    insist(!this.isFull, "a player joins when every seat is taken");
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
  }

  /** A move has the keys in `tests`, is signed if its seat has a key, and is from a seat that is
   * present, unless it is a return. */
  checkMove(move, tests, oldestSeen) {
    const { player } = move.data;
    const seat = Number.isInteger(player) && this.#account.seat(player);
    const mayMove = move.type === "PlayerReturned" ? seat : this.present.has(player);
    insist(mayMove, `${who(player)} has no seat at the table`);
    insistOnShape(move.data, { player: exactly(player), ...tests, ...(seat.key && SIGNED) });
    if (seat.key) this.#signatures.expect(move, seat.key, oldestSeen, move.seq - 1);
  }

  #note({ seq, data }, what, more) {
    const { changes } = this.#account.seat(data.player);
    changes.push({ seq, what, ...more });
    return changes.at(-1);
  }

  unseat(event) {
    const { player, reason = "misses" } = event.data;
    const what = event.type === "PlayerLeft" ? "left" : REMOVALS[reason];
    this.present.delete(player);
    this.#account.seat(player).gone = this.#note(event, what);
  }

  /** Gives the seq of the removal that is due. */
  *remove(player, reason) {
    const saysWhy = this.#account.settings.format > 2;
    const event = yield* due("PlayerRemoved", { player, ...(saysWhy && { reason }) });
    this.unseat(event);
    return event.seq;
  }

  bar(player) {
    insist(!this.#barred.has(player), `${who(player)} has been removed for good already`);
    this.#barred.add(player);
  }

  bringBack(move) {
    const { player } = move.data;
    insist(!this.present.has(player), `${who(player)} comes back without having gone`);
    insist(!this.#barred.has(player), `${who(player)} comes back after being removed for good`);
    insist(!this.isFull, `${who(player)} comes back when every seat is taken`);
    this.#note(move, "returned");
    this.#account.seat(player).gone = null;
    this.present.add(player);
    this.sittingOut.delete(player);
    this.forgive(player);
  }

  sitOut(move) {
    const { player } = move.data;
    insist(!this.sittingOut.has(player), `${who(player)} is sitting out already`);
    this.#note(move, "sat-out");
    this.sittingOut.add(player);
  }

  topUp(move) {
    const { player, amount } = move.data;
    const [seat, { rebuys, chips }] = [this.#account.seat(player), this.#account.settings];
    insist(rebuys, "this table lets no one buy in again");
    insist(seat.chips < chips, `${who(player)} has too many chips to buy more`);
    const lacking = chips - seat.chips;
    insist(amount === lacking, `${who(player)} buys ${amount} chips, but may buy just ${lacking}`);
    this.#note(move, "bought", { chips: amount });
    seat.chips += amount;
    seat.bought += amount;
  }

  covered(wager) {
    const needed = 2 * wager.ante + wager.pair_plus;
    const has = this.#account.seat(wager.player).chips;
    insist(needed <= has, `${who(wager.player)} cannot cover the wager`);
    return wager;
  }

  /** The seats missed the deadline at `seq`. Gives the seq of the last event that follows. */
  *miss(seq, players, round) {
    for (const player of players) {
      this.sittingOut.add(player);
      const misses = [...(this.#misses.get(player) ?? []), round];
      this.#misses.set(player, misses);
      if (misses.length === MOST_MISSES) seq = yield* this.remove(player, "misses");
    }
    return seq;
  }

  forgive(player) {
    this.#misses.delete(player);
  }

  forgiveThePunctual(round) {
    const punctual = round.players.filter((player) => !this.#misses.get(player)?.includes(round));
    for (const player of punctual) this.forgive(player);
  }
}

// What belongs to the person at this browser: their tables, their games and their standing.

import { club } from "../club/membership.js";
import { get, getPage } from "../lib/api.js";
import { MOST_ROUNDS } from "../lib/words.js";
import { ownKeys } from "../play/keys.js";
import { ownTables, TableMemory } from "../play/memory.js";

const MOST_KEYS = 20;

export class Yours {
  #ids = ownTables().sort((one, other) => other - one);
  #games = new Map();

  /** A member's games from other devices are found by name, which is theirs alone. */
  async addMembersGames(limit) {
    if (!club.name) return;
    const { items } = await getPage("games", { player: club.name, limit });
    const ids = new Set([...this.#ids, ...items.map(({ game }) => game)]);
    this.#ids = [...ids].sort((one, other) => other - one);
  }

  /** An earlier store at this address may have had a game of the same number, so names count. */
  has({ game, names }) {
    const { seat } = new TableMemory(game);
    if (names.includes(club.name)) return true;
    return seat?.player ? names[seat.player - 1] === seat.name : this.#ids.includes(game);
  }

  /** Whether their seat is still at that table, as far as the lobby has learnt. */
  isSeatedAt({ game: id, names }) {
    const player = names.lastIndexOf(club.name) + 1 || new TableMemory(id).seat?.player;
    const state = this.#games.get(id)?.seats[player - 1]?.state;
    return Boolean(player) && state !== "left" && state !== "removed";
  }

  /** Summaries, newest first. They are read one by one, since no list has an invite-only table. */
  async page(offset, limit) {
    const ids = this.#ids.slice(offset, offset + limit);
    const games = await Promise.all(ids.map((id) => this.#read(id)));
    const strays = ids.filter((_, at) => !games[at] || !this.has(games[at]));
    this.#ids = this.#ids.filter((id) => !strays.includes(id));
    if (strays.length) return this.page(offset, limit);
    const hasMore = offset + limit < this.#ids.length;
    return { items: games.map(summary), next: hasMore && [["offset", offset + limit]] };
  }

  async #read(id) {
    const known = this.#games.get(id);
    if (known && known.status !== "open") return known;
    const path = `games/${id}?from_round=${MOST_ROUNDS}`; // This leaves the rounds out.
    const game = await get(path, new TableMemory(id).pass).catch((error) => {
      if (error.mayPass) throw error;
    });
    this.#games.set(id, game);
    return game;
  }

  /** The scoreboard's rows for this browser's keys. */
  async standings(limit) {
    const keys = ownKeys().slice(0, MOST_KEYS);
    const query = [["limit", limit], ...keys.map((key) => ["key", key])];
    return keys.length && !club.private ? (await getPage("scoreboard", query)).items : [];
  }
}

function summary(game) {
  const { rules, seats, chips, bought } = game;
  return {
    ...game,
    rules: rules.name,
    seated: seats.filter(({ state }) => state !== "left" && state !== "removed").length,
    results: chips.map((held, at) => held - bought[at]),
    undisclosed: game.ending === "undisclosed",
  };
}

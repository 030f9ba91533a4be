// What this browser remembers, in localStorage. Each fact has a key of its own and is read afresh
// each time, so that two tabs at one table never overwrite each other.

function storage() {
  try {
    return localStorage;
  } catch {
    return null; // The browser's settings forbid it. Watching still works.
  }
}

class Memory {
  #prefix;

  constructor(topic) {
    this.#prefix = `threecard/${topic}/`;
  }

  get(key) {
    try {
      return JSON.parse(storage().getItem(this.#prefix + key));
    } catch {
      return null;
    }
  }

  set(key, value) {
    try {
      storage().setItem(this.#prefix + key, JSON.stringify(value));
    } catch {
      throw new Error(
        "This browser will not store anything for the page, so it cannot keep a seat or a seed. " +
          "Allow this site to store data.",
      );
    }
  }

  remove(key) {
    storage()?.removeItem(this.#prefix + key);
  }

  /** The [key, value] pairs whose keys begin so. */
  entries(start) {
    return Object.keys(storage() ?? {})
      .filter((key) => key.startsWith(this.#prefix + start))
      .map((key) => key.slice(this.#prefix.length))
      .map((key) => [key, this.get(key)])
      .filter(([, value]) => value !== null);
  }
}

export const preferences = new Memory("preferences");

/**
 * seat/KEY                    {name, bot, key}, and {player, token} once the server has answered
 * seed/ROUND/SEAT/COMMITMENT  a seed, kept before its commitment is sent
 * revealed/SEAT               the last round whose reveal was sent
 * seen                        {seq, hash, firstHash} of the last event that was found sound
 * changed                     how the server's history was seen to change
 * wants-bots                  true until every seat is taken
 */
export class TableMemory extends Memory {
  constructor(id) {
    super(`table/${id}`);
  }

  get seats() {
    return this.entries("seat/").map(([, seat]) => seat);
  }

  get ownSeat() {
    return this.seats.find((seat) => !seat.bot);
  }

  seedBehind(round, player, commitment) {
    return typeof commitment === "string" && this.get(`seed/${round}/${player}/${commitment}`);
  }

  forgetSeedsBefore(round) {
    for (const [key] of this.entries("seed/")) {
      if (Number(key.split("/")[1]) < round) this.remove(key);
    }
  }

  forgetAll() {
    for (const [key] of this.entries("")) this.remove(key);
  }
}

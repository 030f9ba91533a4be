// What this browser remembers, in localStorage. Each fact has a key of its own and is read afresh
// each time, so that two tabs at one table never overwrite each other.

function storage() {
  try {
    return localStorage;
  } catch {
    return null; // The browser's settings forbid it. Watching still works.
  }
}

export class Memory {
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

  /** Like `set`, for what can be done without. */
  offer(key, value) {
    try {
      this.set(key, value);
    } catch {
      // It is only a convenience.
    }
  }

  remove(key) {
    storage()?.removeItem(this.#prefix + key);
  }

  /** The keys that begin so. */
  keys(start) {
    const whole = this.#prefix + start;
    const keys = Object.keys(storage() ?? {}).filter((key) => key.startsWith(whole));
    return keys.map((key) => key.slice(this.#prefix.length));
  }

  /** The [key, value] pairs whose keys begin so. */
  entries(start) {
    return this.keys(start)
      .map((key) => [key, this.get(key)])
      .filter(([, value]) => value !== null);
  }

  values(start) {
    return this.entries(start).map(([, value]) => value);
  }

  forget(start = "") {
    for (const key of this.keys(start)) this.remove(key);
  }
}

export const preferences = new Memory("preferences");

/** How long a pause lasts that is only there for a person to follow the game. */
export function atChosenPace(milliseconds) {
  return preferences.get("quick") ? milliseconds / 8 : milliseconds;
}

/** The numbers of the tables at which this browser has had a seat, or is the host. */
export function ownTables() {
  const places = new Memory("table").keys("").filter((key) => /^\d+\/(seat|host-token)/.test(key));
  return [...new Set(places.map((key) => parseInt(key)))];
}

/**
 * seat                   {name, key}; once asked for, {request}; once given, {player, token}
 * host-token             if this browser opened the table
 * invitation             for an invite-only table
 * wants-bots             true until the host has filled the empty seats
 * in                     {since, wager}: from that event on, rounds are dealt without asking
 * wish/ROUTE             true until that move, such as "buy", can be made
 * seed/ROUND/COMMITMENT  a seed, kept before its commitment is sent
 * move/IDENTITY          {type, data, fate} of a move that was sent
 * hand/ROUND/OWNER       {round, player, cards, signature} that the house told this seat
 * matched                the last round in which such hands proved true
 * seen                   {seq, hash, firstHash, proof} of the last event that was found sound
 * changed                how the server's history was seen to change
 * excused                the round up to which others' withheld reveals have been let pass
 */
export class TableMemory extends Memory {
  constructor(id) {
    super(`table/${id}`);
  }

  get seat() {
    return this.get("seat");
  }

  /** What shows the server that this browser may read the names at an invite-only table. */
  get pass() {
    return this.seat?.token ?? this.get("host-token") ?? this.get("invitation");
  }
}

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
}

export const preferences = new Memory("preferences");

/** How long a pause lasts that is only there for a person to follow the game. */
export function atChosenPace(milliseconds) {
  return preferences.get("quick") ? milliseconds / 8 : milliseconds;
}

/** A signing key for each name, as a JSON Web Key. */
export const keyring = new Memory("keys");

/**
 * seat/KEY                    {name, bot, key}; once asked for, {request}; then {player, token}
 * seed/ROUND/SEAT/COMMITMENT  a seed, kept before its commitment is sent
 * wager/ROUND/SEAT            {ante, pair_plus} that go with that commitment
 * move/IDENTITY               {type, data, fate}: "sent", then "accepted" or "refused"
 * hand/ROUND/SEAT/OWNER       {round, player, cards, signature} that the house told a seat
 * matched                     the last round in which such hands proved true
 * house-key                   the server's verifier key when the first seat was taken
 * seen                        {seq, hash, firstHash} of the last event that was found sound
 * changed                     how the server's history was seen to change
 * invitation                  for an invite-only table
 * leaving                     true until every seat has left
 * seating-tab                 the one tab that asks for seats
 * wants-bots                  true until every seat is taken
 */
export class TableMemory extends Memory {
  constructor(id) {
    super(`table/${id}`);
  }

  get seats() {
    return this.entries("seat/").map(([, seat]) => seat);
  }

  /** The person's seat. One who left and sat down again has had several, and this is the last. */
  get ownSeat() {
    const place = ({ player }) => player ?? Number.MAX_VALUE;
    const own = this.seats.filter((seat) => !seat.bot);
    return own.sort((one, other) => place(one) - place(other)).at(-1);
  }

  seedBehind(round, player, commitment) {
    return typeof commitment === "string" && this.get(`seed/${round}/${player}/${commitment}`);
  }

  forgetSeedsBefore(round) {
    for (const [key] of [...this.entries("seed/"), ...this.entries("wager/")]) {
      if (Number(key.split("/")[1]) < round) this.remove(key);
    }
  }

  forgetBots() {
    for (const { bot, key } of this.seats) if (bot) this.remove(`seat/${key}`);
  }

  forgetAll() {
    for (const [key] of this.entries("")) this.remove(key);
  }
}

// Log format 1, as docs/log-format.md defines it: records, commitments and the sha256-v1 shuffle.

import { hex, sha256 } from "./sha256.js";

export const HOUSE = 0;
export const GENESIS = new Uint8Array(32);

const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
const PACK = [..."CDHS"].flatMap((suit) => RANKS.map((rank) => rank + suit));
const LIMITS = {
  players: [2, 100],
  hand_size: [3, 7],
  decks: [1, 8],
  jokers: [0, 8],
  rounds: [1, 10_000],
};

export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isCard(value) {
  return value === "JK" || PACK.includes(value);
}

export function isWithin(value, least, most) {
  return Number.isInteger(value) && least <= value && value <= most;
}

/** The settings in a game's first event, or null if it holds none that this page can follow. */
export function settingsOf({ type, data }) {
  const readable =
    type === "GameStarted" &&
    data?.format === 1 &&
    Object.entries(LIMITS).every(([key, range]) => isWithin(data[key], ...range));
  return readable ? data : null;
}

/** RFC 8785. A number that JavaScript may have rounded while reading it throws a RangeError. */
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (isObject(value)) {
    const member = (key) => `${JSON.stringify(key)}:${canonical(value[key])}`;
    return `{${Object.keys(value).sort().map(member).join(",")}}`;
  }
  if (typeof value === "number" && !Number.isSafeInteger(value)) throw new RangeError(value);
  return JSON.stringify(value);
}

export function hashOf({ at, data, game, seq, type }, previous) {
  return sha256(previous, canonical({ at, data, game, seq, type }));
}

export function newSecret() {
  return hex(crypto.getRandomValues(new Uint8Array(32)));
}

export function isSeed(value) {
  return typeof value === "string" && /^[0-9a-f]{64}$/.test(value);
}

export function commitmentTo(seed) {
  return hex(sha256(seed));
}

export function freshDeck({ decks, jokers }) {
  return [...Array(decks).fill(PACK).flat(), ...Array(jokers).fill("JK")];
}

/** `seeds` are the house's and then each player's, in seat order. */
export function shuffled(fresh, seeds) {
  const deck = [...fresh];
  const words = wordsFrom(sha256(["threecard-shuffle-v1", ...seeds].join("\n")));
  for (let i = 0; i < deck.length - 1; i++) {
    const left = deck.length - i;
    let word;
    // Words from the last, incomplete cycle would favour the nearer cards.
    do word = words.next().value;
    while (word >= 65536 - (65536 % left));
    const j = i + (word % left);
    [deck[i], deck[j]] = [deck[j], deck[i]];
  }
  return deck;
}

function* wordsFrom(key) {
  for (let counter = 0; ; counter++) {
    const block = sha256(
      key,
      Uint8Array.of(counter >>> 24, counter >>> 16, counter >>> 8, counter),
    );
    for (let at = 0; at < block.length; at += 2) yield (block[at] << 8) | block[at + 1];
  }
}

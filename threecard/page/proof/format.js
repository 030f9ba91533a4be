// What every game of docs/log-format.md has: cards, records, commitments and texts.

import { bytesOf, hex, sha256 } from "./sha256.js";

export const HOUSE = 0;
export const DEALER = 0;
export const JOKER = "JK";
export const GENESIS = new Uint8Array(32);

export const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
export const PACK = [..."CDHS"].flatMap((suit) => RANKS.map((rank) => rank + suit));

export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isCard(value) {
  return value === JOKER || PACK.includes(value);
}

export function isCards(value) {
  return Array.isArray(value) && value.every(isCard);
}

export function isWithin(value, least, most) {
  return Number.isInteger(value) && least <= value && value <= most;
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

export function isHex(value, digits = 64) {
  return typeof value === "string" && value.length === digits && /^[0-9a-f]*$/.test(value);
}

export function isText(value, longest) {
  const fits = typeof value === "string" && isWithin([...value].length, 1, longest);
  return fits && !/[\p{Cc}\p{Cs}]/u.test(value);
}

export function isTime(value) {
  const fits = typeof value === "string" && /^(?!0000)\d{4}-.{18}Z$/.test(value);
  return fits && new Date(value).toJSON() === value;
}

/** What the log holds in place of a name. `salt` is 32 hex digits. */
export function textHash(salt, text) {
  return hex(sha256(bytesOf(salt), text));
}

export function commitmentTo(seed) {
  return hex(sha256(seed));
}

export function freshDeck({ decks, jokers }) {
  return [...Array(decks).fill(PACK).flat(), ...Array(jokers).fill(JOKER)];
}

/** Whether no card is there more often than in a fresh deck. */
export function fitsInDeck(cards, { decks, jokers }) {
  const copies = (card) => cards.filter((each) => each === card).length;
  return [...new Set(cards)].every((card) => copies(card) <= (card === JOKER ? jokers : decks));
}

export function ascending(numbers) {
  return [...numbers].sort((one, other) => one - other);
}

export function upTo(last) {
  return Array.from({ length: last }, (_, index) => index + 1);
}

/** The items whose score no other item beats. */
export function best(items, score) {
  const top = Math.max(...items.map(score));
  return items.filter((item) => score(item) === top);
}

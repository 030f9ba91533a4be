// Finding fault, in words that a player can follow.

import { canonical, HOUSE, isObject } from "./format.js";

/** The checks that a fault can fail. Each is also its title on the page. */
export const CHAIN = "Hash chain";
export const COMMITMENTS = "Commitments";
export const SHUFFLE = "Shuffle and cards";
export const RULES = "Moves and results";
export const SIGNATURES = "Players' signatures";
export const TEXTS = "Names";
export const PROOF = "Merkle proof";
export const HOUSE_SIGNATURE = "The house's signature";
export const COSIGNATURES = "Witnesses' cosignatures";
export const HANDS = "Cards that the house told you";
export const SEALED = "Sealed rounds";
export const FILE = "The file";

/**
 * `due` is for the narrator: the {type, data} that should be there, or else "illegal", "unsigned"
 * or "untrue". `event` is needed only to blame an earlier one than the one in hand.
 */
export class Fault extends Error {
  constructor(message, check = RULES, due = "illegal", event = undefined) {
    super(message);
    Object.assign(this, { check, due, event });
  }
}

export function insist(holds, otherwise, check, due) {
  if (!holds) throw new Fault(otherwise, check, due);
}

export function shown(value) {
  const text = JSON.stringify(value) ?? "?";
  return text.length > 80 ? `${text.slice(0, 79)}…` : text;
}

export function who(player) {
  return player === HOUSE ? "the house" : `player ${shown(player)}`;
}

export function isSame(one, other) {
  return one === other || canonical(one) === canonical(other);
}

export function insistOnKeys(object, keys, check) {
  insist(isObject(object), "it is not a JSON object", check);
  const missing = keys.find((key) => !Object.hasOwn(object, key));
  if (missing !== undefined) throw new Fault(`it has no ${shown(missing)}`, check);
  const extra = Object.keys(object).find((key) => !keys.includes(key));
  if (extra !== undefined) throw new Fault(`it has ${shown(extra)}, which does not belong`, check);
}

/** `tests` has a function for each key that the object must have. It may have no others. */
export function insistOnShape(object, tests, check) {
  insistOnKeys(object, Object.keys(tests), check);
  for (const [key, test] of Object.entries(tests)) {
    if (test(object[key])) continue;
    throw new Fault(`its ${shown(key)} cannot be ${shown(object[key])}`, check);
  }
}

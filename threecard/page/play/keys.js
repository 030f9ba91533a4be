// This browser's signing keys: one for each name at each house. A key that signed for two houses
// would let one of them play a person's moves at the other.

import { newPrivateKey, publicKeyOf, sign } from "../proof/ed25519.js";
import { hex } from "../proof/sha256.js";
import { moveMessage } from "../proof/signatures.js";
import { house } from "./house.js";
import { Memory } from "./memory.js";

// By ORIGIN/NAME, a JSON Web Key. One stored by NAME alone is from before keys had houses, and goes
// to the first house at which it is used.
const keyring = new Memory("keys");

const fromBase64url = (text) =>
  Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (it) => it.charCodeAt(0));

function base64url(bytes) {
  const padded = btoa(String.fromCharCode(...bytes));
  return padded.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function newKey() {
  const secret = newPrivateKey();
  return { kty: "OKP", crv: "Ed25519", x: base64url(publicKeyOf(secret)), d: base64url(secret) };
}

const publicHex = ({ x }) => hex(fromBase64url(x));

/** All the public keys, in hex. */
export function ownKeys() {
  return keyring.values("").map(publicHex);
}

/**
 * The public key with which a name sits at this table, which is made if there is none. Invite-only
 * tables get another, or the scoreboard would put a name to the keys in their public events. And a
 * key sits at a table only once, so a member who comes back to their first device needs a spare.
 */
export function publicKeyFor(name, { settings, seats }) {
  const usual = `${house.origin}/${name}`;
  if (keyring.get(name) && !keyring.get(usual)) {
    keyring.set(usual, keyring.get(name));
    keyring.remove(name);
  }
  for (let place = settings.invite_only ? `${usual}\ninvited` : usual; ; place += "\nspare") {
    if (!keyring.get(place)) keyring.set(place, newKey());
    const key = publicHex(keyring.get(place));
    if (!seats.some((seat) => seat.key === key && seat.gone?.what === "moved")) return key;
  }
}

/** `move` is {game, type, data}, as the log's format has it. */
export function signMove(key, move) {
  const stored = keyring.values(`${house.origin}/`).find((each) => publicHex(each) === key);
  if (!stored) throw new Error("This browser no longer has the key that signs for your seat.");
  return hex(sign(fromBase64url(stored.d), moveMessage(house.origin, move)));
}

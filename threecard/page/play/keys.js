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

/** All the public keys, in hex. */
export function ownKeys() {
  return keyring.values("").map(({ x }) => hex(fromBase64url(x)));
}

/** The public key for a name, which is made if there is none. */
export function publicKeyFor(name) {
  const place = `${house.origin}/${name}`;
  if (!keyring.get(place)) {
    keyring.set(place, keyring.get(name) ?? newKey());
    keyring.remove(name);
  }
  return hex(fromBase64url(keyring.get(place).x));
}

/** `move` is {game, type, data}, as the log's format has it. */
export function signMove(name, move) {
  const stored = keyring.get(`${house.origin}/${name}`);
  if (!stored) throw new Error(`This browser no longer has the key that signs for ${name}.`);
  return hex(sign(fromBase64url(stored.d), moveMessage(house.origin, move)));
}

// Signing, with one Ed25519 key for each name. Browsers offer WebCrypto only on HTTPS and localhost.

import { hex } from "../proof/sha256.js";
import { moveMessage } from "../proof/signatures.js";
import { keyring } from "./memory.js";

const ED25519 = { name: "Ed25519" };

/** The public key for a name, which is made if there is none; null if this browser cannot sign. */
export async function publicKeyFor(name) {
  if (!keyring.get(name)) {
    const fresh = await newKey();
    if (!fresh) return null;
    // Another tab may have been quicker, and may have used its key already.
    if (!keyring.get(name)) keyring.set(name, fresh);
  }
  const bytes = atob(keyring.get(name).x.replaceAll("-", "+").replaceAll("_", "/"));
  return hex(Uint8Array.from(bytes, (char) => char.charCodeAt(0)));
}

async function newKey() {
  try {
    const { privateKey } = await crypto.subtle.generateKey(ED25519, true, ["sign"]);
    const { kty, crv, x, d } = await crypto.subtle.exportKey("jwk", privateKey);
    return { kty, crv, x, d };
  } catch {
    return null;
  }
}

/** `move` is {game, type, data}, as the log's format has it. */
export async function signMove(name, origin, move) {
  const stored = keyring.get(name);
  if (!stored) throw new Error(`This browser no longer has the key that signs for ${name}.`);
  const key = await crypto.subtle.importKey("jwk", stored, ED25519, false, ["sign"]);
  const message = new TextEncoder().encode(moveMessage(origin, move));
  return hex(new Uint8Array(await crypto.subtle.sign(ED25519, key, message)));
}

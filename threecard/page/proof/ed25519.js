// Verifying Ed25519 signatures, as strictly as the log's format asks. WebCrypto does it where a
// browser offers it; on plain HTTP the arithmetic of RFC 8032, section 5.1, is done here. That
// handles no secret, so its timing does not matter.

import { nextTask } from "../lib/slices.js";
import { hex } from "./sha256.js";
import { sha512 } from "./sha512.js";

const P = 2n ** 255n - 19n;
const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const Q = 0x7a03ac9277fdc74ec6cc392cfa53202a0f67100d760b3cba4fd84d3d706a17c7n;
const WEAK = [0n, 1n, P - 1n, Q, P - Q];

const littleEndian = (bytes) => BigInt(`0x${hex([...bytes].reverse())}`);

function isWeak(point) {
  const y = BigInt.asUintN(255, littleEndian(point));
  return y >= P || WEAK.includes(y);
}

/** Resolves to whether `key` signed `text`. The key and the signature are bytes. */
export async function isSignedBy(key, signature, text) {
  if (key.length !== 32 || signature.length !== 64) return false;
  const [r, s] = [signature.slice(0, 32), littleEndian(signature.slice(32))];
  if (isWeak(key) || isWeak(r) || s >= ORDER) return false;
  const message = new TextEncoder().encode(text);
  try {
    const imported = await crypto.subtle.importKey("raw", key, "Ed25519", false, ["verify"]);
    return await crypto.subtle.verify("Ed25519", imported, signature, message);
  } catch {
    // Each takes some milliseconds, so the page is let breathe between them.
    await nextTask();
    return holdsOnTheCurve(key, r, s, message);
  }
}

const reduced = (number) => ((number % P) + P) % P;

function power(base, exponent) {
  let result = 1n;
  for (const bit of exponent.toString(2))
    result = (result * result * (bit === "1" ? base : 1n)) % P;
  return reduced(result);
}

const divided = (above, below) => reduced(above * power(below, P - 2n));
const D = divided(-121665n, 121666n);
const ROOT_OF_MINUS_ONE = power(2n, (P - 1n) / 4n);
const BASE = pointOf(divided(4n, 5n));

/** The point that a number encodes, as [X, Y, Z, T], or null if it encodes none. */
function pointOf(encoded) {
  const y = BigInt.asUintN(255, encoded);
  const square = divided(y * y - 1n, D * y * y + 1n);
  const guess = power(square, (P + 3n) / 8n);
  const root = [guess, (guess * ROOT_OF_MINUS_ONE) % P].find((x) => (x * x) % P === square);
  if (root === undefined) return null;
  const x = (root & 1n) === encoded >> 255n ? root : P - root;
  return [x, y, 1n, (x * y) % P];
}

/** The formula is complete, so it doubles too. Coordinates may be left negative. */
function sum([x1, y1, z1, t1], [x2, y2, z2, t2]) {
  const [a, b] = [((y1 - x1) * (y2 - x2)) % P, ((y1 + x1) * (y2 + x2)) % P];
  const [c, d] = [(2n * t1 * t2 * D) % P, (2n * z1 * z2) % P];
  const [e, f, g, h] = [b - a, d - c, d + c, b + a];
  return [(e * f) % P, (g * h) % P, (f * g) % P, (e * h) % P];
}

/** Whether [s]B − [k]A is encoded as r. */
function holdsOnTheCurve(key, r, s, message) {
  const minusKey = pointOf(littleEndian(key) ^ (1n << 255n));
  if (!minusKey) return false;
  const k = littleEndian(sha512([...r, ...key, ...message])) % ORDER;
  let point = [0n, 1n, 1n, 0n];
  for (let bit = 1n << 252n; bit; bit >>= 1n) {
    point = sum(point, point);
    if (s & bit) point = sum(point, BASE);
    if (k & bit) point = sum(point, minusKey);
  }
  const [x, y, z] = point;
  return (divided(y, z) | ((divided(x, z) & 1n) << 255n)) === littleEndian(r);
}

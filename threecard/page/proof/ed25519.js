// Ed25519 (RFC 8032, section 5.1) and the SHA-512 that it needs. Browsers withhold crypto.subtle on
// plain HTTP, where seats must still sign and check each other's moves.

import { nextTask } from "../lib/slices.js";
import { bytesOf, firstPrimes, hex } from "./sha256.js";

const P = 2n ** 255n - 19n;
const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const Q = 0x7a03ac9277fdc74ec6cc392cfa53202a0f67100d760b3cba4fd84d3d706a17c7n;
const WEAK = [0n, 1n, P - 1n, Q, P - Q];

const littleEndian = (bytes) => BigInt(`0x${hex([...bytes].reverse())}`);
const bytesOfNumber = (number) => bytesOf(number.toString(16).padStart(64, "0")).reverse();
const hashedNumber = (...parts) => littleEndian(sha512(parts.flatMap((part) => [...part]))) % ORDER;

/** A private key is 32 random bytes: the `d` of a JSON Web Key. */
export function newPrivateKey() {
  return crypto.getRandomValues(new Uint8Array(32));
}

export function publicKeyOf(privateKey) {
  return timesBase(expanded(privateKey).scalar);
}

/** The 64 bytes that sign `text`. */
export function sign(privateKey, text) {
  const { scalar, prefix } = expanded(privateKey);
  const message = new TextEncoder().encode(text);
  const nonce = hashedNumber(prefix, message);
  const r = timesBase(nonce);
  const s = (nonce + hashedNumber(r, timesBase(scalar), message) * scalar) % ORDER;
  return Uint8Array.of(...r, ...bytesOfNumber(s));
}

function expanded(privateKey) {
  const digest = sha512(privateKey);
  const clamped = (BigInt.asUintN(254, littleEndian(digest.slice(0, 32))) & ~7n) | (1n << 254n);
  return { scalar: clamped % ORDER, prefix: digest.slice(32) };
}

function isWeak(point) {
  const y = BigInt.asUintN(255, littleEndian(point));
  return y >= P || WEAK.includes(y);
}

/** Resolves to whether `key` signed `text`, as strictly as the log's format asks. The key and the
 * signature are bytes. WebCrypto is far quicker, so it is used where the browser has it. */
export async function isSignedBy(key, signature, text) {
  if (key.length !== 32 || signature.length !== 64) return false;
  const [r, s] = [signature.slice(0, 32), littleEndian(signature.slice(32))];
  if (isWeak(key) || isWeak(r) || s >= ORDER) return false;
  const message = new TextEncoder().encode(text);
  try {
    const imported = await crypto.subtle.importKey("raw", key, "Ed25519", false, ["verify"]);
    return await crypto.subtle.verify("Ed25519", imported, signature, message);
  } catch {
    // Each takes some milliseconds, so the page gets a chance to draw between them.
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
  const k = hashedNumber(r, key, message);
  let point = [0n, 1n, 1n, 0n];
  for (let bit = 1n << 252n; bit; bit >>= 1n) {
    point = sum(point, point);
    if (s & bit) point = sum(point, BASE);
    if (k & bit) point = sum(point, minusKey);
  }
  return encoding(point) === littleEndian(r);
}

function encoding([x, y, z]) {
  const inverse = divided(1n, z);
  return reduced(y * inverse) | ((reduced(x * inverse) & 1n) << 255n);
}

/**
 * [secret]B, in bytes. BigInt promises no constant time, but every secret takes the same steps:
 * adding 8 × ORDER gives them all 256 bits and changes no result, and each bit costs two sums.
 */
function timesBase(secret) {
  let point = BASE;
  for (const bit of (secret + 8n * ORDER).toString(2).slice(1)) {
    const doubled = sum(point, point);
    point = [doubled, sum(doubled, BASE)][bit];
  }
  return bytesOfNumber(encoding(point));
}

// SHA-512 (FIPS 180-4). It hashes only short messages, so it is written plainly with BigInt.

const word = (number) => BigInt.asUintN(64, number);
const rotate = (value, bits) => word((value >> bits) | (value << (64n - bits)));

/** The first 64 bits after the point of a root, found a bit at a time. */
function fractionBits(prime, degree) {
  const scaled = BigInt(prime) << (64n * degree);
  let root = 0n;
  for (let bit = 1n << 68n; bit; bit >>= 1n) if ((root | bit) ** degree <= scaled) root |= bit;
  return word(root);
}

const INITIAL = firstPrimes(8).map((prime) => fractionBits(prime, 2n));
const CONSTANTS = firstPrimes(80).map((prime) => fractionBits(prime, 3n));

export function sha512(message) {
  const bytes = new Uint8Array(Math.ceil((message.length + 17) / 128) * 128);
  bytes.set([...message, 0x80]);
  const view = new DataView(bytes.buffer);
  view.setBigUint64(bytes.length - 8, BigInt(message.length * 8));
  let state = INITIAL;
  for (let block = 0; block < bytes.length; block += 128) state = compress(state, view, block);
  const byteAt = (at) => Number((state[at >> 3] >> BigInt(56 - 8 * (at % 8))) & 0xffn);
  return Uint8Array.from({ length: 64 }, (_, at) => byteAt(at));
}

function compress(state, view, block) {
  const schedule = Array.from({ length: 16 }, (_, t) => view.getBigUint64(block + 8 * t));
  for (let t = 16; t < 80; t++) {
    const [far, near] = [schedule[t - 15], schedule[t - 2]];
    const sigma0 = rotate(far, 1n) ^ rotate(far, 8n) ^ (far >> 7n);
    const sigma1 = rotate(near, 19n) ^ rotate(near, 61n) ^ (near >> 6n);
    schedule[t] = word(schedule[t - 16] + sigma0 + schedule[t - 7] + sigma1);
  }
  let [a, b, c, d, e, f, g, h] = state;
  for (let t = 0; t < 80; t++) {
    const t1 = h + (rotate(e, 14n) ^ rotate(e, 18n) ^ rotate(e, 41n)) + ((e & f) ^ (~e & g));
    const mixed = t1 + CONSTANTS[t] + schedule[t];
    const t2 = (rotate(a, 28n) ^ rotate(a, 34n) ^ rotate(a, 39n)) + ((a & b) ^ (a & c) ^ (b & c));
    [a, b, c, d, e, f, g, h] = [word(mixed + t2), a, b, c, word(d + mixed), e, f, g];
  }
  return [a, b, c, d, e, f, g, h].map((value, index) => word(value + state[index]));
}

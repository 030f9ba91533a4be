// SHA-512 (FIPS 180-4), which Ed25519 needs where a browser withholds crypto.subtle. It hashes only
// short messages, so it is written plainly with BigInt.

import { firstPrimes } from "./sha256.js";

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

// SHA-256 (FIPS 180-4). Browsers withhold crypto.subtle on plain HTTP away from localhost, and a
// table on a home network must still be played and checked.

export function firstPrimes(count) {
  const primes = [];
  for (let number = 2; primes.length < count; number++) {
    if (primes.every((prime) => number % prime)) primes.push(number);
  }
  return primes;
}

const fractionBits = (root) => (root % 1) * 2 ** 32;
const INITIAL = Int32Array.from(firstPrimes(8), (prime) => fractionBits(Math.sqrt(prime)));
const CONSTANTS = Int32Array.from(firstPrimes(64), (prime) => fractionBits(Math.cbrt(prime)));

const rotate = (word, bits) => (word >>> bits) | (word << (32 - bits));
const schedule = new Int32Array(64);
const encoder = new TextEncoder();

/** The digest of the parts one after another. Each is bytes, or text to be taken as UTF-8. */
export function sha256(...parts) {
  const message = padded(parts.map((part) => (part instanceof Uint8Array ? part : utf8(part))));
  const state = INITIAL.slice();
  for (let block = 0; block < message.byteLength; block += 64) compress(state, message, block);
  return new Uint8Array(32).map((_, index) => state[index >> 2] >>> (24 - 8 * (index % 4)));
}

function utf8(text) {
  return encoder.encode(text);
}

function padded(parts) {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const bytes = new Uint8Array(Math.ceil((length + 9) / 64) * 64);
  let end = 0;
  for (const part of parts) {
    bytes.set(part, end);
    end += part.length;
  }
  bytes[end] = 0x80;
  const message = new DataView(bytes.buffer);
  message.setBigUint64(bytes.length - 8, BigInt(length * 8));
  return message;
}

function compress(state, message, block) {
  for (let t = 0; t < 16; t++) schedule[t] = message.getInt32(block + 4 * t);
  for (let t = 16; t < 64; t++) {
    const far = schedule[t - 15];
    const near = schedule[t - 2];
    const sigma0 = rotate(far, 7) ^ rotate(far, 18) ^ (far >>> 3);
    const sigma1 = rotate(near, 17) ^ rotate(near, 19) ^ (near >>> 10);
    schedule[t] = schedule[t - 16] + sigma0 + schedule[t - 7] + sigma1;
  }
  let [a, b, c, d, e, f, g, h] = state;
  for (let t = 0; t < 64; t++) {
    const choice = (e & f) ^ (~e & g);
    const majority = (a & b) ^ (a & c) ^ (b & c);
    const t1 = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choice;
    const mixed = t1 + CONSTANTS[t] + schedule[t];
    const t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + majority;
    [a, b, c, d, e, f, g, h] = [(mixed + t2) | 0, a, b, c, (d + mixed) | 0, e, f, g];
  }
  [a, b, c, d, e, f, g, h].forEach((word, index) => (state[index] += word));
}

const PAIRS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

export function hex(bytes) {
  return bytes.reduce((digits, byte) => digits + PAIRS[byte], "");
}

export function bytesOf(digits) {
  return Uint8Array.from(digits.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}

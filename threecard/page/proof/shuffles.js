// The two shuffles. Each returns a new deck, top first.

import { sha256 } from "./sha256.js";

/** `seeds` are the house's and then each player's, in seat order. */
export function sha256Shuffle(fresh, seeds) {
  const deck = [...fresh];
  const words = hashedWords(sha256(["threecard-shuffle-v1", ...seeds].join("\n")));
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

function* hashedWords(key) {
  for (let count = 0; ; count++) {
    const block = sha256(key, Uint8Array.of(count >>> 24, count >>> 16, count >>> 8, count));
    for (let at = 0; at < block.length; at += 2) yield (block[at] << 8) | block[at + 1];
  }
}

/** `seed` is a BigInt. */
export function mt19937Shuffle(fresh, seed) {
  const deck = [...fresh];
  const words = twistedWords(seededState(seed));
  for (let i = deck.length - 1; i > 0; i--) {
    let j;
    do j = words.next().value >>> Math.clz32(i + 1);
    while (j > i);
    [deck[i], deck[j]] = [deck[j], deck[i]];
  }
  return deck;
}

const SIZE = 624;

/** MT19937's init_by_array. A Uint32Array keeps each sum to 32 bits. */
function seededState(seed) {
  const key = [];
  do key.push(Number(BigInt.asUintN(32, seed)));
  while ((seed >>= 32n));
  const state = new Uint32Array(SIZE);
  const spread = (at, factor) => Math.imul(state[at - 1] ^ (state[at - 1] >>> 30), factor);
  state[0] = 19650218;
  for (let at = 1; at < SIZE; at++) state[at] = spread(at, 1812433253) + at;
  let at = 1;
  const stir = (factor, addend) => {
    state[at] = (state[at] ^ spread(at, factor)) + addend;
    if (++at === SIZE) [state[0], at] = [state[SIZE - 1], 1];
  };
  for (let step = 0; step < SIZE; step++)
    stir(1664525, key[step % key.length] + (step % key.length));
  for (let step = 1; step < SIZE; step++) stir(1566083941, -at);
  state[0] = 0x80000000;
  return state;
}

function* twistedWords(state) {
  for (let at = 0; ; at = (at + 1) % SIZE) {
    const joined = (state[at] & 0x80000000) | (state[(at + 1) % SIZE] & 0x7fffffff);
    state[at] = state[(at + 397) % SIZE] ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    let word = state[at] ^ (state[at] >>> 11);
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    yield (word ^ (word >>> 18)) >>> 0;
  }
}

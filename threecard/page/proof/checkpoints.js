// Verifier keys, signed checkpoints, and the Merkle proofs that tie a game or an older one to them.

import { isSignedBy } from "./ed25519.js";
import { HOUSE_SIGNATURE, insist, PROOF } from "./faults.js";
import { hex, sha256 } from "./sha256.js";

const MOST_SIGNATURES = 100;
const NUMBER = /^(0|[1-9]\d{0,19})$/;

/** Null unless the text is padded base64 with its spare bits zero. */
export function fromBase64(text) {
  try {
    const binary = atob(text);
    return btoa(binary) === text ? Uint8Array.from(binary, (char) => char.charCodeAt(0)) : null;
  } catch {
    return null;
  }
}

/** {name, id, bytes}, or null. A key has no white space, so any that pasting added is dropped. */
export function verifierKey(text) {
  const [, name, id, base64] =
    text.replace(/\s/g, "").match(/^([^+]+)\+([0-9a-f]{8})\+(.+)$/) ?? [];
  const material = name && fromBase64(base64);
  if (material?.length !== 33 || material[0] !== 1) return null;
  const isRightId = hex(sha256(`${name}\n`, material)).startsWith(id);
  return isRightId ? { name, id, bytes: material.slice(1) } : null;
}

function readable(holds) {
  insist(holds, "the proof cannot be read", PROOF);
}

function hashIn(base64) {
  const hash = fromBase64(base64);
  readable(hash?.length === 32);
  return hash;
}

/** A C2SP tlog-proof: {index, path, checkpoint}. */
export function parsedProof(text) {
  const gap = text.indexOf("\n\n");
  const [title, ...lines] = text.slice(0, gap).split("\n");
  readable(gap > 0 && title === "c2sp.org/tlog-proof@v1");
  const [place = "", ...path] = lines[0]?.startsWith("extra ") ? lines.slice(1) : lines;
  const index = place.slice("index ".length);
  readable(place.startsWith("index ") && NUMBER.test(index));
  const checkpoint = parsedCheckpoint(text.slice(gap + 2));
  return { index: BigInt(index), path: path.map(hashIn), checkpoint };
}

export function parsedCheckpoint(note) {
  const gap = note.lastIndexOf("\n\n");
  readable(gap > 0 && note.endsWith("\n") && !/[\0-\t\v-\x1f\p{Cs}]/u.test(note));
  const [origin, size, root, ...extensions] = note.slice(0, gap).split("\n");
  readable(NUMBER.test(size) && extensions.every(Boolean));
  const signatures = note
    .slice(gap + 2, -1)
    .split("\n")
    .map(parsedSignature);
  readable(signatures.length <= MOST_SIGNATURES);
  const signed = note.slice(0, gap + 1);
  return { origin, size: BigInt(size), root: hashIn(root), signed, signatures };
}

function parsedSignature(line) {
  const [, name, base64] = line.match(/^— ([^\s+]+) (\S+)$/) ?? [];
  const bytes = name && fromBase64(base64);
  readable(bytes?.length > 4);
  return { name, id: hex(bytes.slice(0, 4)), bytes: bytes.slice(4) };
}

const parentOf = (left, right) => sha256(Uint8Array.of(1), left, right);

/** RFC 6962: whether the path leads from the leaf of the append that `event` ends to the root. */
export function leadsToRoot({ game, seq, hash }, { index, path, checkpoint }) {
  let node = sha256(Uint8Array.of(0), `${game} ${seq} ${hash}`);
  const unused = [...path];
  for (let [place, last] = [index, checkpoint.size - 1n]; last > 0n; place >>= 1n, last >>= 1n) {
    const isRight = place & 1n;
    if (!isRight && place === last) continue; // It has no sibling on this level.
    if (!unused.length) return false;
    const sibling = unused.shift();
    node = isRight ? parentOf(sibling, node) : parentOf(node, sibling);
  }
  return index < checkpoint.size && !unused.length && hex(node) === hex(checkpoint.root);
}

/** RFC 9162, section 2.1.4.2: whether the path shows that the newer log extends the older. */
export function isConsistent(older, newer, path) {
  if (older.origin !== newer.origin || older.size > newer.size) return false;
  if (older.size === 0n) return !path.length;
  const unused = [...path];
  let [place, last] = [older.size - 1n, newer.size - 1n];
  if (place === last) return !path.length && hex(older.root) === hex(newer.root);
  while (place & 1n) [place, last] = [place >> 1n, last >> 1n];
  // The path begins at the older tree's last whole subtree, unless that is the whole tree.
  let oldNode = place ? unused.shift() : older.root;
  let newNode = oldNode;
  for (; last > 0n; place >>= 1n, last >>= 1n) {
    const isRight = place & 1n;
    if (!isRight && place === last) continue;
    if (!unused.length) return false;
    const sibling = unused.shift();
    if (isRight) oldNode = parentOf(sibling, oldNode);
    newNode = isRight ? parentOf(sibling, newNode) : parentOf(newNode, sibling);
  }
  return !unused.length && hex(oldNode) === hex(older.root) && hex(newNode) === hex(newer.root);
}

export async function insistOnSignature({ origin, signed, signatures }, key) {
  insist(key.name === origin, "the key belongs to another log than the receipt", HOUSE_SIGNATURE);
  const ours = signatures.filter(({ name, id }) => name === key.name && id === key.id);
  const answers = await Promise.all(ours.map(({ bytes }) => isSignedBy(key.bytes, bytes, signed)));
  const holds = answers.length && answers.every(Boolean);
  insist(holds, "the receipt is not signed by this key", HOUSE_SIGNATURE);
}

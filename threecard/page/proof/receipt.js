// Reading a receipt as people save it, and checking its game, its proof and the house's signatures.

import { inSlices } from "../lib/slices.js";
import { counted, sentence } from "../lib/words.js";
import { fromBase64, insistOnSignature, leadsToRoot, parsedProof } from "./checkpoints.js";
import { Checks, notRun, passed } from "./checks.js";
import { isSignedBy } from "./ed25519.js";
import { Fault, FILE, HANDS, HOUSE_SIGNATURE, insist, insistOnShape } from "./faults.js";
import { CHAIN, COSIGNATURES, PROOF, shown, TEXTS } from "./faults.js";
import { isCards, isHex, isObject } from "./format.js";
import { falseSideshow } from "./plays.js";
import { exactly, within } from "./settings.js";
import { bytesOf } from "./sha256.js";
import { handMessage } from "./signatures.js";

const LONGEST_LINE = 2 ** 20;
const DEEPEST = 20;
const encoder = new TextEncoder();
// A string, with its colon if it is a key; a bracket; or a number.
const TOKENS = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{}]|\d[\d.eE+-]*/g;

const isString = (value) => typeof value === "string";
const isNumber = within(1, Number.MAX_SAFE_INTEGER);

const SHAPES = {
  header: {
    format: exactly("threecard-log"),
    origin: (origin) => isString(origin) && /^threecard\/[0-9a-f]{32}$/.test(origin),
    version: isNumber,
  },
  event: {
    at: isString,
    data: isObject,
    game: isNumber,
    hash: isHex,
    seq: isNumber,
    type: isString,
  },
  text: { game: isNumber, seq: isNumber, field: isString, salt: isString, text: isString },
  hand: {
    game: isNumber,
    round: isNumber,
    player: isNumber,
    cards: isCards,
    signature: (value) => isHex(value, 128),
  },
  proof: { proof: isString },
};

export class Receipt {
  origin = null;
  game = null;
  events = [];
  checks = new Checks(null);
  isExport = false;
  unchecked = []; // In words, what the file carries that is not checked here.
  key = null; // The one that the house's signatures were checked with.
  #version = 1;
  #texts = new Set();
  #hands = [];
  #proof = null;
  #outcomes = new Map();

  /** `key` is the `verifierKey` that must have signed it. Without one, any of `known` will do. */
  static async checked(bytes, key, progress, known = []) {
    const receipt = Object.assign(new Receipt(), { key });
    await receipt.#check(bytes, known, progress);
    return receipt;
  }

  async #check(bytes, known, progress) {
    await this.#attempt(FILE, () => this.#read(bytes, progress));
    await this.checks.settle(progress);
    if (!this.isWhole) return;
    this.checks.finish();
    // A proof speaks only of the last event's hash, which a broken chain does not vouch for.
    if (this.#stateOf(CHAIN) === "failed") return;
    const proof = await this.#attempt(PROOF, () => this.#checkProof());
    if (proof)
      await this.#attempt(HOUSE_SIGNATURE, () => this.#checkSignature(proof.checkpoint, known));
    if (proof) await this.#attempt(COSIGNATURES, () => this.#noteCosignatures(proof.checkpoint));
    if (this.#hands.length) await this.#attempt(HANDS, () => this.#checkHands(this.key));
  }

  /** Keeps the outcome that `check` gives, if any, or else its fault. */
  async #attempt(title, check) {
    try {
      const outcome = await check();
      if (outcome) this.#outcomes.set(title, { title, ...outcome });
      return outcome;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      this.#outcomes.set(title, { title, state: "failed", detail: sentence(error.message) });
    }
  }

  async #read(bytes, progress) {
    const text = decoded(bytes);
    insist(text !== null, "this is not a receipt: it is not text in UTF-8 or UTF-16");
    const lines = linesIn(this.#unwrapped(text));
    insist(lines.length, "the file is empty");
    placed("this is not a receipt, by its first line", () => {
      const header = objectIn(lines[0][1]);
      insistOnShape(header, SHAPES.header);
      [this.origin, this.#version] = [header.origin, header.version];
    });
    if (this.isOfLaterFormat) return notRun("It needs a newer version of this page.");
    for await (const [number, text] of inSlices(lines.slice(1), "the events", progress)) {
      placed(`line ${number}`, () => this.#take(objectIn(text)));
      if (this.isExport) return notRun("It is an export of a whole log.");
    }
    insist(this.#proof !== null, "the file has been cut short: it stops before its proof");
  }

  /** A game's HTML report carries its receipt, and so does a file of evidence. */
  #unwrapped(text) {
    if (text.trimStart().startsWith("<")) {
      this.unchecked.push("A report's receipt is signed, but not the words on its page.");
      return receiptInPage(text);
    }
    const { format, log } = parsed(text) ?? {};
    if (format !== "threecard-evidence") return text;
    const isInside = isString(log) && log.includes("\n");
    insist(isInside, "this evidence holds no receipt, so give it to the command threecard verify");
    this.unchecked.push("Only the receipt inside this evidence was checked, not its checkpoints.");
    return log;
  }

  #take(line) {
    insist(this.#proof === null, "nothing may follow the proof");
    this.isExport = "leaf" in line || "root" in line;
    if (this.isExport) return;
    const kind =
      ["proof", "text"].find((key) => key in line) ?? ("cards" in line ? "hand" : "event");
    insistOnShape(line, SHAPES[kind]);
    if (kind === "event") return this.#takeEvent(line);
    insist(this.events.length, "it comes before any event");
    if (kind === "proof") return (this.#proof = line.proof);
    insist(this.#version === 2, "a file of version 1 has no such line");
    insist(line.game === this.game, "it is about another game");
    if (kind === "hand") return this.#hands.push(line);
    const place = `${line.seq} ${line.field}`;
    insist(!this.#texts.has(place), "it gives a text for the second time");
    this.#texts.add(place);
    this.checks.addText(line);
  }

  #takeEvent(event) {
    insist(!this.#hands.length, "an event may not follow a hand");
    if (!this.events.length)
      [this.game, this.checks] = [event.game, new Checks(event.game, this.origin)];
    this.events.push(event);
    this.checks.add(event);
  }

  #checkProof() {
    const proof = parsedProof(this.#proof);
    const { checkpoint, index } = proof;
    insist(checkpoint.origin === this.origin, "the proof is from another log");
    const otherwise =
      "these events are not the ones that the proof is for: one or the other was changed";
    insist(leadsToRoot(this.events.at(-1), proof), otherwise);
    const place = `entry ${index + 1n} of ${checkpoint.size}`;
    return { ...passed(`The game's last event leads to the checkpoint, as ${place}.`), checkpoint };
  }

  async #checkSignature(checkpoint, known) {
    const claims = (key) =>
      checkpoint.signatures.some(({ name, id }) => name === key.name && id === key.id);
    const key = (this.key ||= known.find((each) => each.name === this.origin && claims(each)));
    if (!key) return notRun("Without the house's key, anyone could have made this receipt.");
    await insistOnSignature(checkpoint, key);
    return passed(`The checkpoint is signed by the key ${key.id} of ${key.name}.`);
  }

  /** Anyone can add a line under any name, so the names are not shown. */
  #noteCosignatures({ origin, signatures }) {
    const others = signatures.filter(({ name }) => name !== origin).length;
    if (!others) return;
    const words =
      `This page does not check witnesses: the receipt has ${counted(others, "cosignature")}, ` +
      "which could be false. The command threecard verify --policy checks them.";
    this.unchecked.push(words);
    return notRun(words);
  }

  /** Anyone can write a hand line, so only one that the key signed can accuse the house. */
  async #checkHands(key) {
    const { account } = this.checks;
    const signedHands = [];
    let compared = 0;
    for (const hand of key ? this.#hands : []) {
      const { round, player, cards, signature } = hand;
      const { scoredAt, result, hands, players, startedAt } = account.rounds[round - 1] ?? {};
      if (!startedAt) continue;
      const message = handMessage(this.origin, { ...hand, deal: this.events[startedAt - 1].hash });
      if (!(await isSignedBy(key.bytes, bytesOf(signature), message))) continue;
      signedHands.push(hand);
      // Of a sealed round, only its seats and the hands that were shown are known.
      const isNoSeat = result && !players.includes(player);
      if (!(scoredAt || isNoSeat || hands.get(player)?.category)) continue;
      const [told, held] = [cards.join(" "), hands.get(player)?.cards.join(" ") ?? "nothing"];
      const signed = `it signed that ${account.nameOf(player)} held ${told} in round ${round}`;
      insist(
        told === held,
        `the house lied: ${signed}, but ${scoredAt ? "dealt" : "showed"} ${held}`,
      );
      compared++;
    }
    const lie = falseSideshow(account, signedHands);
    insist(!lie, `the house lied: ${lie}`);
    const others = this.#hands.length - compared;
    const words = [
      compared && `The key signed ${counted(compared, "hand")}, and the deals agree.`,
      others && `With no trusted signature or no cards to compare: ${counted(others, "hand")}.`,
    ];
    return (compared ? passed : notRun)(words.filter(Boolean).join(" "));
  }

  /** Whether the file could be read to its end. */
  get isWhole() {
    return !this.#outcomes.has(FILE);
  }

  get isOfLaterFormat() {
    return this.#version > 2 || this.checks.isOfLaterFormat;
  }

  /** Whether the key vouches for all of it. The signature is checked only on a whole chain. */
  get isAsSigned() {
    return this.#stateOf(HOUSE_SIGNATURE) === "passed" && !this.wasChanged;
  }

  /** Whether its own hashes show that it was edited. */
  get wasChanged() {
    return [CHAIN, TEXTS, PROOF].some((title) => this.#stateOf(title) === "failed");
  }

  #stateOf(title) {
    return this.outcomes.find((each) => each.title === title)?.state;
  }

  get outcomes() {
    return [...(this.events.length ? this.checks.outcomes : []), ...this.#outcomes.values()];
  }

  get fault() {
    return this.checks.fault ?? this.outcomes.find(({ state }) => state === "failed");
  }
}

/** Puts the place before the words of any fault. */
function placed(place, read) {
  try {
    return read();
  } catch (error) {
    throw error instanceof Fault ? new Fault(`${place}: ${error.message}`) : error;
  }
}

/** The text of a file in UTF-8 or UTF-16, with or without a BOM, or else null. */
export function decoded(bytes) {
  const isLittle = bytes[0] === 0xff || bytes[1] === 0;
  const isBig = bytes[0] === 0xfe || bytes[0] === 0;
  const encoding = isLittle ? "utf-16le" : isBig ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return null;
  }
}

function parsed(json) {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function receiptInPage(html) {
  const links = [...html.matchAll(/href="data:application\/jsonl;base64,([^"]*)"/g)];
  insist(links.length, "this is a web page that carries no receipt");
  insist(links.length === 1, "this is a web page that carries several receipts");
  const bytes = fromBase64(links[0][1].replace(/\s/g, ""));
  const text = bytes && decoded(bytes);
  insist(text !== null, "the receipt in this page is damaged, and cannot be read");
  return text;
}

/** [number, text] for each line that is not blank. */
function linesIn(text) {
  const lines = text.split(/\r\n?|\n/).map((line, index) => [index + 1, line]);
  return lines.filter(([, line]) => /[^ \t]/.test(line));
}

function objectIn(line) {
  insist(encoder.encode(line).length <= LONGEST_LINE, "it is over 1 MB long");
  const value = parsed(line);
  insist(value !== undefined, "it is not JSON, or has been cut short");
  insist(isObject(value), "it is not a JSON object");
  refuseDoubleMeanings(line);
  return value;
}

/** JSON.parse keeps the last of two equal keys and reads 1.0 as 1, where other readers differ. */
function refuseDoubleMeanings(line) {
  const open = [];
  for (const [token, string, colon] of line.matchAll(TOKENS)) {
    if (colon) {
      const [key, keys] = [JSON.parse(string), open.at(-1)];
      if (keys.has(key)) throw new Fault(`it has ${shown(key)} twice`);
      keys.add(key);
    } else if (token === "{" || token === "[") {
      insist(open.push(new Set()) <= DEEPEST, "it is nested too deeply");
    } else if (token === "}" || token === "]") {
      open.pop();
    } else if (!string) {
      insist(/^\d+$/.test(token), "it has a number with a fraction or an exponent");
    }
  }
}

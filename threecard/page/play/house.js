// The house at this address, as this browser has known it: its key, and the latest checkpoint that
// it signed. Every later checkpoint must extend that one.

import { get, getText } from "../lib/api.js";
import { insistOnSignature, isConsistent } from "../proof/checkpoints.js";
import { parsedCheckpoint, verifierKey } from "../proof/checkpoints.js";
import { Fault } from "../proof/faults.js";
import { bytesOf, hex } from "../proof/sha256.js";
import { Memory } from "./memory.js";

// key/ORIGIN         a verifier key
// checkpoint/ORIGIN  the latest checkpoint of that log
// broken/ORIGIN      two checkpoints that cannot both be true
const memory = new Memory("house");

export function knownHouseKeys() {
  return memory.values("key/");
}

/** It sends a "change" event when there is something new to say of it. */
class House extends EventTarget {
  keyText = null; // The key that the server shows now.
  key = null;
  refusal = null; // Why it gives no checkpoint.

  get origin() {
    return this.key?.name;
  }

  /** Whether this browser has met a house here, and never with this key. */
  get isStranger() {
    const known = knownHouseKeys().map((text) => hex(verifierKey(text).bytes));
    return Boolean(this.key) && known.length > 0 && !known.includes(hex(this.key.bytes));
  }

  /** The two checkpoints that show that it has gone back on its log, or null. */
  get brokenPromise() {
    return memory.get(`broken/${this.origin}`);
  }

  get isTrusted() {
    return !this.isStranger && !this.brokenPromise;
  }

  /** The size of the checkpoint from which a consistency proof is needed. */
  get size() {
    const note = memory.get(`checkpoint/${this.origin}`);
    return note ? parsedCheckpoint(note).size : 0n;
  }

  async readKey() {
    const text = (await getText("key")).trim();
    if (!verifierKey(text)) throw new Error("The server shows no key that can be read.");
    [this.keyText, this.key] = [text, verifierKey(text)];
    if (!this.isStranger) memory.offer(`key/${this.origin}`, text);
    this.#changed();
  }

  async check() {
    await this.readKey();
    try {
      await this.hold(await getText("checkpoint"));
      this.refusal = null;
    } catch (error) {
      if (error.status !== 409 && !(error instanceof Fault)) throw error;
      this.refusal = error.message;
    }
    this.#changed();
  }

  /**
   * Compare a checkpoint with the one that is remembered, and keep the later. It throws a Fault if
   * the key did not sign it. `offered` is a consistency proof that came with it.
   */
  async hold(note, offered = []) {
    const shown = parsedCheckpoint(note);
    await insistOnSignature(shown, this.key);
    if (!this.isTrusted) return;
    const place = `checkpoint/${this.origin}`;
    const kept = memory.get(place);
    if (kept && !(await areOneHistory(parsedCheckpoint(kept), shown, offered))) {
      memory.offer(`broken/${this.origin}`, [kept, note]);
      this.#changed();
    } else if (shown.size > this.size) {
      memory.offer(place, note);
    }
  }

  /** Take the house as it is now, as after a restore or a new key that its host has explained. */
  trustAfresh() {
    memory.remove(`broken/${this.origin}`);
    memory.remove(`checkpoint/${this.origin}`);
    memory.offer(`key/${this.origin}`, this.keyText);
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

/** What is shown may be the smaller and still honest, since another tab may be ahead of this one. */
async function areOneHistory(kept, shown, offered) {
  if (!shown.size) return false;
  const [older, newer] = kept.size <= shown.size ? [kept, shown] : [shown, kept];
  if (isConsistent(older, newer, offered.map(bytesOf))) return true;
  try {
    const { proof } = await get(`consistency?from=${older.size}&to=${newer.size}`);
    return isConsistent(older, newer, proof.map(bytesOf));
  } catch (error) {
    if (error.mayPass) throw error;
    return false;
  }
}

export const house = new House();

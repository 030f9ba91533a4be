// The browser's own check of a game of any format. It is written from docs/log-format.md and
// shares nothing with the server's, so that it is a second opinion.
//
//   const checks = new Checks(id, origin); // `origin` is api/key up to its first "+".
//   checks.add(event);                     // Each event line, in order, as it arrives.
//   await checks.addAll(events, progress); // Or many, in slices: see lib/slices.js.
//   checks.addText(line);                  // A text line, at any time after its event.
//   checks.finish();                       // Only if no more of the last append can be on its way.
//   await checks.settle(progress);         // Verifies the signatures added so far.
//   checks.fault;                          // The most telling failed outcome, or undefined.
//   checks.outcomes;                       // For `Evidence.draw`.
//   checks.account;                        // Seats, rounds, hands, steps and pots: see account.js.
//
// An outcome is {title, state, detail}, with `seq` for a fault. Its state is "passed" only if
// something was computed and compared; otherwise it is "failed" or "not run".

import { inSlices } from "../lib/slices.js";
import { counted } from "../lib/words.js";
import { faultInWords } from "../narration/events.js";
import { Account } from "./account.js";
import { DealtReferee } from "./dealt.js";
import { CHAIN, COMMITMENTS, Fault, insist, insistOnKeys, RULES } from "./faults.js";
import { SEALED, shown, SHUFFLE, SIGNATURES, TEXTS, who } from "./faults.js";
import { GENESIS, hashOf, isHex, isObject, isText, isTime, textHash } from "./format.js";
import { AT_REST } from "./referee.js";
import { checkedSettings, isOfLaterFormat } from "./settings.js";
import { hex } from "./sha256.js";
import { MoveSignatures } from "./signatures.js";
import { TableReferee } from "./table.js";

export const passed = (detail) => ({ state: "passed", detail });
export const notRun = (detail) => ({ state: "not run", detail });

const EVENT_KEYS = ["at", "data", "game", "hash", "seq", "type"];
const TEXT_FIELDS = new Map([
  ["name", { type: "PlayerJoined", longest: 40 }],
  ["by", { type: "GameVoided", longest: 40 }],
  ["reason", { type: "GameVoided", longest: 500 }],
]);
const DECKS = {
  "sha256-v1": "Shuffled again from the seeds, and got the same",
  mt19937: "Someone chose the seed, so could know the cards. It does give the same",
  stacked: "Someone stacked the deck, so knew the cards. It does give the same",
};

export class Checks {
  account = new Account();
  isOfLaterFormat = false;
  appendEnds = []; // The seq of each append's last event.
  #id;
  #origin;
  #head = GENESIS;
  #length = 0;
  #referee = null;
  #following = this.#follow();
  #due = this.#following.next().value;
  #signatures = new MoveSignatures();
  #withTexts = new Map();
  #textsMatched = 0;
  #faults = new Map();

  constructor(id, origin = null) {
    this.#id = id;
    this.#origin = origin;
  }

  *#follow() {
    const { account } = this;
    account.settings = checkedSettings(yield "GameStarted");
    account.seq = 1;
    const Referee = account.settings.play ? TableReferee : DealtReferee;
    this.#referee = new Referee(account, this.#signatures);
    yield* this.#referee.follow();
  }

  add(event) {
    const seq = ++this.#length;
    if (seq > 1 && !this.#following && this.#faults.has(CHAIN)) return;
    if (!this.#attempt(seq, () => this.#read(event, seq))) return this.#stop();
    if (event.hash !== hex(this.#head))
      this.#fail(CHAIN, seq, `Event ${seq}: it has been changed: its hash does not match it.`);
    if (!isTime(event.at))
      this.#fail(CHAIN, seq, `Event ${seq}: its time cannot be ${shown(event.at)}.`);
    if (seq === 1) this.isOfLaterFormat = isOfLaterFormat(event);
    if (this.isOfLaterFormat || !this.#following) return this.#stop();
    const [before, rounds] = [this.account.seq, this.account.rounds.length];
    this.account.seq = seq;
    const follow = () => (this.#due = this.#following.next(event).value);
    if (!this.#attempt(seq, follow, event)) {
      this.account.seq = before;
      this.account.rounds.length = rounds;
      return this.#stop();
    }
    if (this.#due === AT_REST) this.appendEnds.push(seq);
    if (this.account.settings.format === 1) return;
    this.#signatures.note(event);
    if (event.type === "PlayerJoined" || event.type === "GameVoided")
      this.#withTexts.set(seq, event);
  }

  async addAll(events, progress) {
    for await (const event of inSlices(events, "the events", progress)) this.add(event);
  }

  #stop() {
    this.#following = null;
  }

  /** Notes the fault, if `work` finds one. */
  #attempt(seq, work, event = null) {
    try {
      work();
      return true;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      const at = error.event?.seq ?? seq;
      const { check, message, due, event: blamed = event } = error;
      const about = { event: blamed, due, round: this.#referee?.round?.number };
      this.#fail(check, at, `Event ${at}: ${message}.`, about);
      return false;
    }
  }

  /** Each check keeps its earliest fault. A bad signature is found only after later events. */
  #fail(title, seq, detail, more) {
    if (seq < (this.#faults.get(title)?.seq ?? Infinity))
      this.#faults.set(title, { title, state: "failed", seq, detail, ...more });
  }

  #read(event, seq) {
    insistOnKeys(event, EVENT_KEYS, CHAIN);
    if (Number.isInteger(event.seq) && event.seq > seq) {
      const last = event.seq - 1;
      const gap = last > seq ? `Events ${seq} to ${last} are` : `Event ${seq} is`;
      this.#fail(CHAIN, seq, `${gap} missing.`, { missing: true });
    }
    insist(event.seq === seq, `it is numbered ${shown(event.seq)}`, CHAIN);
    insist(event.game === this.#id, "it belongs to another game", CHAIN);
    insist(isObject(event.data) && typeof event.type === "string", "it cannot be read", CHAIN);
    try {
      this.#head = hashOf(event, this.#head);
    } catch {
      throw new Fault("it holds a value that no event can", CHAIN);
    }
  }

  addText({ game, seq, field, salt, text }) {
    if (this.isOfLaterFormat || (!this.#following && seq > this.account.seq)) return;
    this.#attempt(seq, () => {
      const [event, kind] = [this.#withTexts.get(seq), TEXT_FIELDS.get(field)];
      const belongs = game === this.#id && kind && event?.type === kind.type;
      insist(belongs, `it has no place for the text ${shown(text)}`, TEXTS);
      const fits = isHex(salt, 32) && isText(text, kind.longest);
      const matches = fits && textHash(salt, text) === event.data[field];
      insist(matches, `${shown(text)} is not the text that was recorded`, TEXTS);
      const owner = field === "name" ? this.account.seat(event.data.player) : this.account.voided;
      owner[field] = text;
      this.#textsMatched++;
    });
  }

  /** A log ends where an append does, so events that stop anywhere else have been cut short. */
  finish() {
    if (!this.#following || this.#due === AT_REST) return;
    const seq = this.#length + 1;
    const detail = `Event ${seq} is missing: the record stops in the middle of a move.`;
    this.#fail(RULES, seq, detail, { missing: true });
  }

  async settle(progress) {
    if (!this.#origin) return;
    await this.#signatures.verify(this.#origin, progress);
    const event = this.#signatures.forged;
    if (!event) return;
    const { seq, data } = event;
    const detail = `Event ${seq}: ${who(data.player)} did not sign this move.`;
    this.#fail(SIGNATURES, seq, detail, { event, due: "unsigned", round: data.round });
  }

  /** The earliest. At one event, a broken rule says more than the broken hash that goes with it. */
  get fault() {
    const rank = ({ seq, title }) => seq + (title === CHAIN ? 0.5 : 0);
    const [fault] = [...this.#faults.values()].sort((one, other) => rank(one) - rank(other));
    return fault && { ...fault, plain: this.plainly(fault, "the record") };
  }

  /** A fault with names, rounds and chips. `source` says where the events are from. */
  plainly({ event, due, round, detail }, source) {
    if (!event || event.seq === 1) return detail;
    const isOfRound = !/^(Game|PlayerJoined)/.test(event.type);
    return faultInWords(this.account, event, due, isOfRound ? round : null, source);
  }

  get outcomes() {
    const { settings, sealedRounds } = this.account;
    const hashed = passed(`Computed the hashes of ${counted(this.#length, "event")} again.`);
    const matched = passed(`Matched ${counted(this.#textsMatched, "text")} with the log's hashes.`);
    const stopped = this.#whyStopped && notRun(this.#whyStopped);
    return [
      [CHAIN, this.#length ? hashed : stopped],
      [COMMITMENTS, stopped || this.#commitmentsOutcome()],
      [SHUFFLE, stopped || this.#shuffleOutcome()],
      [RULES, stopped || this.#rulesOutcome()],
      [SIGNATURES, settings?.play && (stopped || this.#signaturesOutcome())],
      [TEXTS, this.#textsMatched && matched],
      [SEALED, sealedRounds.length && notRun(this.sealedInWords)],
    ].flatMap(
      ([title, outcome]) => this.#faults.get(title) ?? (outcome ? { title, ...outcome } : []),
    );
  }

  /** What the house has yet to prove, if anything. */
  get sealedInWords() {
    const { sealedRounds, ending } = this.account;
    const rounds = counted(sealedRounds.length, "round");
    if (!sealedRounds.length) return null;
    const later = "Only then can the results be checked against the decks.";
    const never = "The results are only the house's word, and the table is not in the standings.";
    return ending
      ? `The table ended without disclosing the cards of ${rounds}. ${never}`
      : `Sealed until the table ends: ${rounds}. ${later}`;
  }

  get #whyStopped() {
    if (!this.#length) return "The game has no events.";
    if (this.isOfLaterFormat) return "This game needs a newer version of this page.";
    return !this.#following && `Nothing can be checked from event ${this.account.seq + 1} on.`;
  }

  #commitmentsOutcome() {
    const { seedsMatched } = this.#referee;
    if (!this.account.settings.table) return notRun("Only a game at a table has commitments.");
    if (!seedsMatched) return notRun("No seed has been revealed yet.");
    return passed(`Matched ${counted(seedsMatched, "seed")} with what was committed beforehand.`);
  }

  #shuffleOutcome() {
    const { cardsCompared, deckSort } = this.#referee;
    if (!cardsCompared) return notRun("No card has been dealt yet.");
    return passed(`${DECKS[deckSort]} ${counted(cardsCompared, "card")}.`);
  }

  #rulesOutcome() {
    const scored = this.account.rounds.filter((round) => round.scoredAt).length;
    if (!scored) return passed("Every move so far keeps to the rules. No round has been scored.");
    return passed(
      `Every move is legal, and the cards give the results of ${counted(scored, "round")}.`,
    );
  }

  #signaturesOutcome() {
    const { verified, total } = this.#signatures;
    if (!total)
      return notRun("No seat has a key, so the house could have made any of these moves.");
    if (verified < total) return notRun(`${counted(total - verified, "signature")} to verify yet.`);
    const unsigned = this.account.seats.filter(({ key }) => !key).length;
    const rest = unsigned ? ` Unsigned, so on the house's word: ${counted(unsigned, "seat")}.` : "";
    return passed(`Verified ${counted(verified, "signed move")}.${rest}`);
  }
}

// This browser at one table: it follows the table's updates, checks them, and makes its seat's moves.

import { club } from "../club/membership.js";
import { get, patiently, pause, post } from "../lib/api.js";
import { Feed } from "../lib/feed.js";
import { leadsToRoot, parsedProof } from "../proof/checkpoints.js";
import { Checks } from "../proof/checks.js";
import { Fault, HOUSE_SIGNATURE } from "../proof/faults.js";
import { Autoplay } from "./autoplay.js";
import { house } from "./house.js";
import { TableMemory } from "./memory.js";
import { Moves } from "./moves.js";
import { PrivateHands } from "./private-hands.js";
import { Seating } from "./seating.js";
import { GameState } from "./state.js";
import { Strength } from "./strength.js";
import { Watchdog } from "./watchdog.js";

const REFUSAL_SHOWN_FOR = 8000;
const EXPLAINED_WITHIN = 1500;
const BEFORE_READING_AGAIN = 500;
const NO_GAME = { events: [], texts: [] };
const SIGNED = "Every event is under a checkpoint, signed by the key that the server shows.";
const UNSIGNED = "The server shows events that the house has not signed for with its key.";
const SEAT_LOST =
  "This site’s data was cleared from the browser, and your seat and its key went with it. " +
  "You can still watch.";

/** The signed checkpoint at the end of a proof. */
export function checkpointIn(proof) {
  return proof.slice(proof.indexOf("\n\n") + 2);
}

export class TableClient {
  // Unless there is an alarm, `proof` puts all of `events` under a checkpoint that the house signed.
  // So no seed is revealed on the strength of commitments that the house could later deny.
  events = [];
  texts = [];
  proof = null;
  isConnected = false;
  isClockStopped = false; // By the house, which is in trouble.
  rematch = null; // The number of the table that follows this one.
  alarm = null; // Why this browser no longer trusts the table.
  doubt = null; // What it cannot account for, though the server may be honest.
  trouble = null; // A failure that may pass.
  refusal = null; // Why the last thing that was asked for was not done.

  #signal;
  #changed;
  #progress;
  #feed;
  #token = null; // The one with which the feed is being read.
  #refusedToken = null;
  #deadline = NaN;
  #isUnsigned = false;
  #strength = null;
  #hadSeat = false;
  #refusalFades = null;

  /** `progress` hears of the checking of a long game's past. `lag` says how far behind the felt is. */
  constructor(id, signal, { changed, progress, lag }) {
    [this.id, this.#signal, this.#changed, this.#progress] = [id, signal, changed, progress];
    this.lag = lag;
    this.memory = new TableMemory(id);
    this.checks = new Checks(id);
    this.state = new GameState(this.checks.account);
    this.watchdog = new Watchdog(this.memory);
    this.seating = new Seating(this);
    this.moves = new Moves(this);
    this.hands = new PrivateHands(this);
    this.autoplay = new Autoplay(this);
    this.#feed = new Feed(id, signal);
    addEventListener("storage", () => this.review(), { signal });
    house.addEventListener("change", () => this.review(), { signal });
  }

  /** The person's seat number, or 0. */
  get own() {
    return this.watchdog.remembersAnother ? 0 : (this.memory.seat?.player ?? 0);
  }

  /** Whether the table can be acted on at all, even if only to ask for a rematch. */
  get isSound() {
    const isTrusted = house.isTrusted && !this.alarm && !this.watchdog.remembersAnother;
    return isTrusted && Boolean(this.state.settings?.table) && !this.#signal.aborted;
  }

  get mayPlay() {
    return this.isSound && this.state.status === "open" && club.role !== "auditor";
  }

  get isHost() {
    return Boolean(this.memory.get("host-token")) || club.role === "host";
  }

  /** In milliseconds; NaN if no clock is running. */
  get timeLeft() {
    return this.#deadline - Date.now();
  }

  /** Of all this browser's checks, for the list of them. */
  get outcomes() {
    const { checks, watchdog, state, own } = this;
    if (!state.settings) return checks.outcomes;
    const [verdict, detail] = this.#isUnsigned ? ["failed", UNSIGNED] : ["passed", SIGNED];
    const signature = { title: HOUSE_SIGNATURE, state: verdict, detail };
    return [
      ...checks.outcomes,
      signature,
      ...(own && state.hasChips ? [watchdog.handsOutcome] : []),
    ];
  }

  strengthUnder(rules) {
    if (this.#strength?.rules !== rules) this.#strength = new Strength(this.state.settings, rules);
    return this.#strength;
  }

  /** Follow the game for as long as anything can be added to it. */
  async follow() {
    const wanted = () => !this.#signal.aborted;
    while (await this.#patiently(() => this.#connect(), wanted)) await pause(BEFORE_READING_AGAIN);
  }

  /** Do what the person asked for, and show at once what came of it. */
  attempt(action) {
    this.refusal = null;
    this.moves.reset();
    try {
      action();
    } catch (error) {
      this.refuse(error.message);
    }
    this.review();
    this.#changed({ atOnce: true });
  }

  /** `shown` is the state on which the person decided, which the table may have left behind. */
  act(action, shown) {
    const { state, own } = this;
    const cost = state.options(own).get(action);
    // News from outside the round, such as someone sitting down, does not spoil the decision.
    const isUnchanged = shown.round === state.round && shown.steps.length === state.steps.length;
    if (cost === undefined || !(isUnchanged || action === "look")) return;
    this.moves.send("PlayerActed", { turn: action === "look" ? 0 : state.turn, action, cost });
  }

  /** One of the host's calls, or a seat's for a rematch. It is not sent again, to land unexpected. */
  async call(route, body = {}) {
    const token = this.memory.get("host-token") ?? (route === "rematch" && this.memory.seat?.token);
    this.refuse(null);
    try {
      return await post(`games/${this.id}/${route}`, body, { token });
    } catch (error) {
      this.refuse(error.message);
    }
  }

  dropDoubt() {
    this.#hadSeat = false;
    this.watchdog.dropDoubt();
    this.review();
  }

  refuse(message) {
    this.refusal = message;
    clearTimeout(this.#refusalFades);
    if (message) this.#refusalFades = setTimeout(() => this.refuse(null), REFUSAL_SHOWN_FOR);
    this.#changed();
  }

  /** Say so only if no event after `seq` comes to explain it. */
  async refuseUnlessExplained(message, seq) {
    await pause(EXPLAINED_WITHIN);
    if (this.state.seq === seq) this.refuse(message);
  }

  /** Gives whether the game must be read again from its start. */
  async #connect() {
    if (!this.isConnected) await this.#readAll();
    if (this.#isComplete) return false;
    try {
      for await (const message of this.#feed.messages(() => this.#position())) {
        if (message.events && !(await this.#extend(message))) break;
        this.#hear(message);
        if (this.#isComplete) return false;
      }
    } catch (error) {
      if (error.mayPass) throw error;
    }
    // What does not follow from the events in hand may follow from others, in a changed history.
    if (!this.#signal.aborted) await this.#readAll();
    return true;
  }

  get #isComplete() {
    const { settings, voided } = this.state;
    return !settings || Boolean(voided || this.checks.fault) || this.#isUnsigned;
  }

  #position(after = this.events.length) {
    this.#token = this.#ownToken;
    return { token: this.#token, query: { after, size: house.size } };
  }

  get #ownToken() {
    const { pass } = this.memory;
    return pass === this.#refusedToken ? null : pass;
  }

  // A server that has lost this seat, or this game, is the watchdog's business.
  async #fetchAll(hasSeenIt) {
    const { token, query } = this.#position(0);
    try {
      return await get(`games/${this.id}/updates?${new URLSearchParams(query)}`, token);
    } catch (error) {
      if (error.status === 404 && hasSeenIt) return NO_GAME;
      if (error.status !== 401 || !token) throw error;
      this.#refusedToken = token;
      return this.#fetchAll(hasSeenIt);
    }
  }

  async #readAll() {
    const { id, watchdog } = this;
    const seenBefore = watchdog.seen;
    await house.readKey();
    const update = await this.#fetchAll(seenBefore);
    const checks = new Checks(id, house.origin);
    const isSigned = update === NO_GAME || (await isProven(update, update.events.at(-1)));
    // Nothing may be judged on a part of the events, so they are put in place only when checked.
    await checks.addAll(update.events, this.#progress);
    [this.events, this.texts, this.checks, this.#isUnsigned] = [[], [], checks, !isSigned];
    this.isConnected = true;
    this.moves.reset();
    this.#keep(update);
    watchdog.watch(this.events, checks.account, seenBefore);
    this.#hear(update);
  }

  /** Gives whether the update follows from the events in hand. */
  async #extend(update) {
    if (!(await isProven(update, update.events.at(-1) ?? this.events.at(-1)))) return false;
    for (const event of update.events) this.checks.add(event);
    this.#keep(update);
    return !this.checks.fault;
  }

  /** An update whose events have been given to the checks. */
  #keep({ events, texts, proof, seat, rematch }) {
    const { checks } = this;
    for (const event of events) this.events.push(event);
    for (const text of texts) checks.addText(text);
    if (this.events.length) checks.finish();
    [this.texts, this.proof, this.rematch] = [[...this.texts, ...texts], proof, rematch];
    this.state = new GameState(checks.account);
    if (seat) this.hands.keep(seat);
    checks.settle().then(() => (checks.fault ? this.review() : this.#changed()));
  }

  /** An update or a heartbeat. */
  #hear({ events, deadline, now, stopped }) {
    const isNews = events || this.trouble;
    this.#deadline = deadline ? Date.now() + deadline - now : NaN;
    [this.isClockStopped, this.trouble] = [Boolean(stopped), null];
    if (isNews) this.review();
  }

  /** Weigh all that is known, make the moves that are due, and tell the view. */
  review() {
    if (!this.isConnected || this.#signal.aborted) return;
    const { watchdog, checks, state, memory } = this;
    try {
      const flaw = checks.fault?.plain ?? (this.#isUnsigned ? UNSIGNED : null);
      this.alarm = watchdog.objection(state) ?? flaw;
      this.#hadSeat ||= this.own > 0;
      this.doubt = watchdog.doubt(state) ?? (this.#hadSeat && !memory.seat ? SEAT_LOST : null);
      // What was seen is stored before any seed is revealed on the strength of it.
      if (!this.alarm && !watchdog.remembersAnother) watchdog.accept(state, this.proof);
      if (this.mayPlay && state.waiting && !watchdog.isBehind) this.#play();
    } catch (error) {
      this.refuse(error.message);
    }
    // A stream carries a seat's cards only if it was opened with that seat's token.
    if (this.#token !== this.#ownToken) this.#feed.reconnect();
    this.#changed();
  }

  #play() {
    if (this.autoplay.isIn && this.watchdog.suspectsWithholding) this.autoplay.wish("sit-out");
    this.seating.carryOn();
    this.autoplay.makeMoves();
  }

  /** Sent again through any failure that may pass, while the table may be played at. */
  post(route, body, options) {
    const send = () => post(`games/${this.id}/${route}`, body, options);
    return this.#patiently(send, () => this.mayPlay);
  }

  async #patiently(attempt, wanted) {
    let reported;
    try {
      return await patiently(attempt, wanted, (message) => {
        this.trouble = reported = message;
        this.#changed();
      });
    } finally {
      if (reported && this.trouble === reported) this.trouble = null;
      if (reported) this.#changed();
    }
  }
}

/** Whether an update's proof puts `last` under a checkpoint that the house signed. */
async function isProven({ proof, consistency }, last) {
  try {
    const parsed = parsedProof(String(proof));
    await house.hold(checkpointIn(proof), consistency.proof);
    return leadsToRoot(last, parsed);
  } catch (error) {
    if (error instanceof Fault) return false;
    throw error;
  }
}

// This browser at one table: it follows the events, checks them, and makes the moves of its seats.
// The person and all their bots share one feed.

import { get, getText, patiently, pause, post } from "../lib/api.js";
import { eventsAfter } from "../lib/feed.js";
import { Checks } from "../proof/checks.js";
import { ServerInfo } from "./server-info.js";
import { TableMemory } from "./memory.js";
import { Moves } from "./moves.js";
import { Autoplay } from "./autoplay.js";
import { GameState } from "./state.js";
import { Seating, wishForBots, wishForSeat } from "./seating.js";
import { Strength } from "./strength.js";
import { PrivateHands } from "./private-hands.js";
import { NOTES_ARRIVE_WITHIN, Watchdog } from "./watchdog.js";

const REFUSAL_SHOWN_FOR = 8000;
const EXPLAINED_WITHIN = 1500;
const BEFORE_READING_AGAIN = 500;
const SEAT_LOST =
  "This site’s data was cleared from the browser, and your seat and its key went with it. " +
  "You can still watch.";

export class TableClient {
  events = [];
  isConnected = false;
  houseKey = null;
  alarm = null; // Why this browser no longer trusts the table.
  doubt = null; // What it cannot account for, though the server may be honest.
  trouble = null; // A failure that may pass.
  refusal = null; // Why the last thing that was asked for was not done.

  #signal;
  #changed;
  #progress;
  #strength = null;
  #hadSeat = false;
  #refusalFades = null;
  #suspicion = null;

  /** `progress` hears of the checking of a long game's past. */
  constructor(id, signal, changed, progress) {
    this.id = id;
    this.#signal = signal;
    this.#changed = changed;
    this.#progress = progress;
    this.memory = new TableMemory(id);
    this.checks = new Checks(id);
    this.state = new GameState(this.checks.account);
    this.watchdog = new Watchdog(this.memory);
    this.info = new ServerInfo(this, signal);
    this.seating = new Seating(this);
    this.moves = new Moves(this);
    this.hands = new PrivateHands(this);
    this.autoplay = new Autoplay(this);
    addEventListener("storage", () => this.review(), { signal });
    // The tab that began to take seats may have gone.
    const carryOn = () => {
      if (!this.seating.isWanted) return;
      this.seating.takeCharge();
      this.review();
    };
    addEventListener("focus", carryOn, { signal });
    carryOn();
  }

  get origin() {
    return this.houseKey?.split("+")[0];
  }

  get strength() {
    return (this.#strength ??= new Strength(this.state.settings));
  }

  /** The person's seat number, or 0. */
  get own() {
    return this.watchdog.remembersAnother(this.events) ? 0 : (this.memory.ownSeat?.player ?? 0);
  }

  get mayPlay() {
    const isOpen = this.state.status === "open" && Boolean(this.state.settings?.table);
    const isSound = !this.alarm && !this.watchdog.remembersAnother(this.events);
    return isOpen && isSound && !this.#signal.aborted;
  }

  /** Follow the game for as long as anything can be added to it. */
  async follow() {
    const wanted = () => !this.#signal.aborted;
    while (await this.#patiently(() => this.#connect(), wanted)) await pause(BEFORE_READING_AGAIN);
  }

  sit(name) {
    const isSeated =
      this.seating.isWanted || this.state.present.some((it) => it.player === this.own);
    this.seating.takeCharge();
    this.#attempt(() => isSeated || wishForSeat(this.memory, name));
  }

  fillWithBots() {
    this.seating.takeCharge();
    this.#attempt(() => this.own && wishForBots(this.memory));
  }

  deal(wager) {
    this.#attempt(() => this.own && this.autoplay.prepareToCommit(this.own, wager));
  }

  act(action) {
    this.#attempt(() => this.own && this.autoplay.act(this.memory.ownSeat, action));
  }

  leave() {
    this.#attempt(() => this.own && this.memory.set("leaving", true));
  }

  dropDoubt() {
    this.#hadSeat = false;
    const startsAfresh = this.watchdog.remembersAnother(this.events);
    this.watchdog.dropDoubt(this.events);
    if (startsAfresh) location.reload();
    else this.review();
  }

  #attempt(action) {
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

  // Every connection reads the game from its start: resuming would hide a changed history.
  // Gives whether it must be read again.
  async #connect() {
    const { id } = this;
    const haveRead = this.watchdog.beginReading();
    const events = await get(`games/${id}/events`).catch((error) => {
      // A game that vanishes is the watchdog's business too.
      if (error.status === 404 && this.watchdog.hasSeenAnything) return [];
      throw error;
    });
    haveRead(events);
    if (events[0]?.data?.format === 2) {
      const [key] = await Promise.all([getText("key"), this.info.read()]);
      this.houseKey = key.trim();
    }
    // Nothing may be judged on a part of the events, so they are put in place only when checked.
    const checks = new Checks(id, this.origin);
    await checks.addAll(events, this.#progress);
    // A stream may stop in the middle of an append, but a whole list may not.
    if (events.length) checks.finish();
    if (this.#signal.aborted) return false;
    [this.events, this.checks, this.#strength] = [events, checks, null];
    this.isConnected = true;
    this.moves.reset();
    this.info.expire();
    this.#take([]);
    if (this.#isComplete) return false;
    for await (const batch of eventsAfter(id, events.at(-1), this.#signal)) {
      this.#take(batch);
      if (this.#isComplete) return false;
    }
    return true;
  }

  get #isComplete() {
    return !this.state.settings || Boolean(this.state.voided || this.checks.fault);
  }

  #take(events) {
    for (const event of events) {
      this.events.push(event);
      this.checks.add(event);
    }
    this.trouble = null;
    this.review();
    this.checks.settle().then(() => (this.checks.fault ? this.review() : this.#changed()));
  }

  /** Weigh all that is known, make the moves that are due, and tell the view. */
  review() {
    if (!this.isConnected || this.#signal.aborted) return;
    const { events, watchdog, checks } = this;
    this.info.name(checks.account);
    const state = (this.state = new GameState(checks.account));
    try {
      const objection = watchdog.objection(events, state);
      this.alarm = this.#ifItStands(objection) ?? checks.fault?.detail;
      this.#hadSeat ||= this.own > 0;
      const isSeatLost = this.#hadSeat && !this.memory.seats.length;
      this.doubt = watchdog.doubt(events, state) ?? (isSeatLost ? SEAT_LOST : null);
      // What was seen is stored before any seed is revealed on the strength of it.
      const isSound = !objection && !this.alarm && !watchdog.remembersAnother(events);
      if (isSound) watchdog.accept(events, state);
      if (isSound && this.mayPlay && state.waiting && !watchdog.isBehind(events)) this.#play();
    } catch (error) {
      this.refuse(error.message);
    }
    this.info.keepUp();
    this.#changed();
  }

  // Another tab's move can come back from the server before that tab's note of it reaches this one.
  #ifItStands(objection) {
    if (!this.watchdog.mayBeExplained(objection)) return objection;
    if (this.#suspicion?.objection !== objection) {
      const suspicion = (this.#suspicion = { objection, stands: false });
      setTimeout(() => {
        suspicion.stands = true;
        this.review();
      }, NOTES_ARRIVE_WITHIN);
    }
    return this.#suspicion.stands ? objection : null;
  }

  #play() {
    if (this.seating.isWanted) this.seating.takeNextSeat();
    this.autoplay.makeMoves();
  }

  /** Sent again through any failure that may pass, while the table may be played at. */
  post(route, body, credentials) {
    const send = () => post(`games/${this.id}/${route}`, body, credentials);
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

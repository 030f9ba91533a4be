// This browser at one table: it follows the events, checks them, and makes the moves of its seats.
// The person and all their bots share one stream, since a browser allows six connections to a host.

import { get, patiently, post, stream } from "../lib/api.js";
import { Checks } from "../proof/checks.js";
import { commitmentTo, newSecret } from "../proof/format.js";
import { Game } from "./game.js";
import { TableMemory } from "./memory.js";
import { Witness } from "./witness.js";

/** Note the wish for a seat. It is asked for under one key until answered, across reloads too. */
export function wishForSeat(memory, name, bot = false) {
  const key = newSecret();
  memory.set(`seat/${key}`, { name, bot, key });
}

export function wishForBots(memory) {
  memory.set("wants-bots", true);
}

export class Sitting {
  events = [];
  game = new Game();
  alarm = null; // Why this browser no longer trusts the table.
  trouble = null; // A failure that may pass.
  refusal = null; // Why the last thing that was asked for was not done.

  #signal;
  #changed;
  #witness;
  #sent = new Set();
  #seating = false;

  constructor(id, signal, changed) {
    this.id = id;
    this.memory = new TableMemory(id);
    this.checks = new Checks(id);
    this.#witness = new Witness(this.memory);
    this.#signal = signal;
    this.#changed = () => signal.aborted || changed();
    addEventListener("storage", () => this.events.length && this.#review(), { signal });
  }

  /** Follow the game until it is over. */
  follow() {
    return this.#patiently(
      () => this.#connect(),
      () => !this.#signal.aborted,
    );
  }

  sit(name) {
    this.#attempt(() => this.memory.ownSeat || wishForSeat(this.memory, name));
  }

  fillWithBots() {
    this.#attempt(() => wishForBots(this.memory));
  }

  deal() {
    const { player } = this.memory.ownSeat;
    this.#attempt(() => this.#sent.delete(commitmentTo(this.#seedFor(player))));
  }

  #attempt(action) {
    this.refusal = null;
    try {
      action();
    } catch (error) {
      this.refusal = error.message;
    }
    this.#review();
  }

  // Every connection reads the game from its start: resuming would hide a changed history.
  async #connect() {
    this.#witness.beginReading();
    const events = await get(`games/${this.id}/events`).catch((error) => {
      // A game that vanishes is a changed history too.
      if (error.status === 404 && this.#witness.hasSeenAnything) return [];
      throw error;
    });
    if (this.#signal.aborted) return;
    [this.events, this.game, this.checks] = [[], new Game(), new Checks(this.id)];
    this.#sent.clear();
    this.#take(events);
    if (!this.#isOpen) return;
    for await (const batch of stream(this.id, events.length, this.#signal)) {
      if (batch.length) this.#take(batch);
      if (!this.#isOpen) return;
    }
  }

  #take(events) {
    for (const event of events) {
      this.events.push(event);
      this.game.apply(event);
      this.checks.add(event);
    }
    this.trouble = null;
    this.#review();
  }

  get #isOpen() {
    return !this.#signal.aborted && this.game.status === "open" && this.game.settings?.table;
  }

  get #mayPlay() {
    return this.#isOpen && !this.alarm;
  }

  #review() {
    const { events, game } = this;
    try {
      this.alarm = this.#witness.objection(events, game) ?? this.checks.fault?.detail;
      // What was seen is stored before any seed is revealed on the strength of it.
      if (!this.alarm) this.#witness.accept(events, game);
      if (this.#mayPlay && !this.#witness.isBehind(events)) this.#play();
    } catch (error) {
      this.refusal = error.message;
    }
    this.#changed();
  }

  #play() {
    const { seats } = this.memory;
    if (seats.every((seat) => seat.token) && !this.memory.get("wants-bots")) {
      if (this.game.step === "commit") seats.forEach((seat) => this.#commit(seat));
      if (this.game.step === "reveal") seats.forEach((seat) => this.#reveal(seat));
    } else if (!this.#seating) {
      this.#takeNextSeat();
    }
  }

  async #takeNextSeat() {
    this.#seating = true;
    let wish;
    try {
      wish = this.memory.seats.find((seat) => !seat.token) ?? this.#nextBot();
      const seat = await (wish && this.#post("seats", { name: wish.name }, wish));
      if (seat) this.memory.set(`seat/${wish.key}`, { ...wish, ...seat });
      if (seat && !wish.bot) this.refusal = null;
    } catch (error) {
      if (wish) this.memory.remove(`seat/${wish.key}`);
      this.memory.remove("wants-bots");
      this.refusal = error.message;
    }
    this.#seating = false;
    this.#review();
  }

  #nextBot() {
    const { seats } = this.memory;
    // The stream may be behind the answers to this browser's own requests.
    const taken = Math.max(this.game.names.length, ...seats.map((seat) => seat.player));
    if (taken >= this.game.seats.length) return this.memory.remove("wants-bots");
    const names = [...this.game.names, ...seats.map((seat) => seat.name)];
    let number = taken + 1;
    while (names.includes(`Bot ${number}`)) number++;
    wishForSeat(this.memory, `Bot ${number}`, true);
    return this.memory.seats.find((seat) => !seat.token);
  }

  #keptSeed(player) {
    return this.memory.entries(`seed/${this.game.round}/${player}/`)[0]?.[1];
  }

  #seedFor(player) {
    const seed = this.#keptSeed(player) ?? newSecret();
    this.memory.set(`seed/${this.game.round}/${player}/${commitmentTo(seed)}`, seed);
    return seed;
  }

  // A person's seed exists once they have pressed Deal.
  #commit({ player, token, bot }) {
    if (this.game.commitments.has(player)) return;
    const seed = bot ? this.#seedFor(player) : this.#keptSeed(player);
    if (!seed) return;
    const commitment = commitmentTo(seed);
    this.#move("commit", { commitment }, { key: commitment, token });
  }

  #reveal({ player, token }) {
    const { round, commitments, revealed } = this.game;
    const seed = this.memory.seedBehind(round, player, commitments.get(player));
    if (!seed || revealed.has(player)) return;
    this.memory.set(`revealed/${player}`, round);
    this.#move("reveal", { seed }, { key: `reveal-${commitmentTo(seed)}`, token });
  }

  async #move(route, body, credentials) {
    if (this.#sent.has(credentials.key)) return;
    this.#sent.add(credentials.key);
    const { round, version } = this.game;
    try {
      await this.#post(route, { round, ...body }, credentials);
    } catch (error) {
      // A conflict, such as with another tab's move, is news only until its event arrives.
      if (error.status !== 409) this.refusal = error.message;
      else if (this.game.version === version) this.trouble = error.message;
      this.#changed();
    }
  }

  #post(route, body, credentials) {
    const send = () => post(`games/${this.id}/${route}`, body, credentials);
    return this.#patiently(send, () => this.#mayPlay);
  }

  async #patiently(attempt, wanted) {
    let reported;
    const answer = await patiently(attempt, wanted, (message) => {
      this.trouble = reported = message;
      this.#changed();
    });
    if (reported && this.trouble === reported) {
      this.trouble = null;
      this.#changed();
    }
    return answer;
  }
}

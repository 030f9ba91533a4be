// A game's state, folded from its events. Damaged games are drawn too, so what cannot be read is
// passed over here; finding fault is for the checks.

import { HOUSE, isObject, isWithin, settingsOf } from "../proof/format.js";

const HAND_IN_REPORT = /^Player \d+: .* \((.+)\)$/gm;

export class Game {
  version = 0;
  settings = null;
  status = "open";
  names = [];
  commitments = new Map(); // This round's, by player.
  revealed = new Set();
  hands = []; // They stay on the table until the next deal begins.
  result = null; // Of those hands, once they are scored.
  roundsScored = 0;
  wins = [];
  winners = [];
  blamed = [];
  voided = null;
  lastEventAt = NaN;

  constructor(events = []) {
    for (const event of events) this.apply(event);
  }

  apply(event) {
    if (++this.version === 1) this.#start(settingsOf(event));
    this.lastEventAt = Date.parse(event.at);
    const { type, data } = event;
    if (!this.settings || !isObject(data)) return;
    switch (type) {
      case "PlayerJoined":
        if (typeof data.name === "string") this.names.push(data.name);
        break;
      case "SeedCommitted":
        this.commitments.set(data.player, data.commitment);
        break;
      case "SeedRevealed":
        this.revealed.add(data.player);
        break;
      case "DeckShuffled":
        this.#gatherCards();
        break;
      case "CardDealt":
        if (this.result) this.#gatherCards();
        if (this.#isSeat(data.player)) this.hands[data.player - 1].push(data.card);
        break;
      case "RoundScored":
        this.#score(data);
        break;
      case "GameEnded":
        this.status = "ended";
        this.winners = this.#seatsIn(data.winners);
        break;
      case "GameAbandoned":
        this.status = "abandoned";
        this.blamed = this.#seatsIn(data.waiting_for);
        break;
      case "GameVoided":
        this.status = "voided";
        this.voided = data;
    }
  }

  #start(settings) {
    this.settings = settings;
    this.seats = Array.from({ length: settings?.players ?? 0 }, (_, index) => index + 1);
    this.wins = this.seats.map(() => 0);
    this.#gatherCards();
  }

  #gatherCards() {
    this.hands = this.seats.map(() => []);
    this.result = null;
  }

  #score(data) {
    const report = typeof data.report === "string" ? data.report : "";
    const categories = Array.from(report.matchAll(HAND_IN_REPORT), (match) => match[1]);
    const winners = this.#seatsIn(data.winners);
    this.result = { round: ++this.roundsScored, seq: this.version, winners, categories, report };
    for (const seat of winners) this.wins[seat - 1]++;
    this.commitments.clear();
    this.revealed.clear();
  }

  #isSeat(value) {
    return isWithin(value, 1, this.settings.players);
  }

  #seatsIn(list) {
    return Array.isArray(list) ? list.filter((each) => this.#isSeat(each)) : [];
  }

  get round() {
    return this.roundsScored + 1;
  }

  /** What a table waits for, or was waiting for: "seat", "commit", "reveal" or "deal". */
  get step() {
    if (this.names.length < this.seats.length) return "seat";
    if (![HOUSE, ...this.seats].every((seat) => this.commitments.has(seat))) return "commit";
    return this.seats.every((seat) => this.revealed.has(seat)) ? "deal" : "reveal";
  }

  get waitingFor() {
    if (this.step === "seat") return this.seats.slice(this.names.length);
    const done = this.step === "commit" ? this.commitments : this.revealed;
    return this.seats.filter((seat) => !done.has(seat));
  }

  get deadline() {
    return this.lastEventAt + this.settings.timeout * 1000;
  }

  nameOf(seat) {
    return seat === HOUSE ? "The house" : (this.names[seat - 1] ?? `Player ${seat}`);
  }
}

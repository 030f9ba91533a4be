// A game as it stood after one event. All of it comes from the checks' account, so nothing is drawn
// that this browser has not worked out for itself.

import { namesIn } from "../narration/results.js";

const OUT_OF_THE_ROUND = ["fold", "lose", "leave", "withhold"];
const NOT_TURNS = ["look", "lose", "leave", "withhold"];
const NOT_MOVES = ["bought", "sat-out"]; // Changes to a seat that neither take nor give up a place.

export class GameState {
  constructor(account, seq = account.seq) {
    this.account = account;
    this.seq = Math.min(seq, account.seq);
    this.settings = account.settings;
    this.play = this.settings?.play ?? "showdown";
    this.ending = this.#ifPast(account.ending);
    this.voided = this.#ifPast(account.voided);
    /** What the table waits for. It is known only at the latest event. */
    this.waiting = this.seq === account.seq && !account.ending ? account.waiting : null;
    const begun = account.rounds.filter((round) => round.seq <= this.seq + 1);
    this.current = begun.at(-1);
    /** The round whose cards are on the table. They stay until the next are dealt. */
    this.shown = begun.findLast((round) => this.#hasCome(round.calledOff ?? dealtAt(round)));
    this.rules = this.shown?.rules ?? this.settings?.rules;
    this.nextRules = account.rules;
    this.isPaused = Boolean(account.paused);
    this.isClosing = Boolean(account.closing);
    this.steps = this.shown?.steps.filter((step) => this.#hasCome(step.seq)) ?? [];
    this.result = this.#ifPast(this.shown?.result);
    this.results = begun.map((round) => this.#ifPast(round.result)).filter(Boolean);
    this.seats = account.seats.filter(({ seq }) => this.#hasCome(seq)).map((it) => this.#seat(it));
  }

  #hasCome(seq) {
    return typeof seq === "number" && seq <= this.seq;
  }

  #ifPast(happening) {
    return this.#hasCome(happening?.seq) ? happening : null;
  }

  get status() {
    if (this.voided) return "voided";
    return !this.ending ? "open" : this.ending.abandoned ? "abandoned" : "ended";
  }

  get round() {
    return this.current?.number ?? 1;
  }

  get hasChips() {
    return "chips" in this.settings;
  }

  get isPotGame() {
    return "boot" in this.settings;
  }

  get hasDealer() {
    return "pays" in this.settings;
  }

  /** Whether cards are out and the round is not yet decided. */
  get isBetting() {
    return this.hasChips && this.steps.length > 0 && !this.result && !this.ending;
  }

  get present() {
    return this.seats.filter((seat) => !seat.gone);
  }

  /** How many more must sit down before a round can begin. */
  get playersNeeded() {
    return Math.max(0, this.enough - this.present.filter((seat) => seat.canPay).length);
  }

  /** Whether a round could begin without those who have yet to commit. */
  get enoughCommitted() {
    return this.present.filter((seat) => seat.committed).length >= this.enough;
  }

  /** How many make a round. */
  get enough() {
    const { play, players } = this.settings;
    return !play ? players : this.hasDealer ? 1 : 2;
  }

  get turn() {
    return this.waiting?.play?.turn ?? 0;
  }

  get inTurn() {
    if (!this.isBetting) return null;
    const isToCome = ({ seq, word }) => seq > this.seq && !NOT_TURNS.includes(word);
    if (this.shown.steps.some(isToCome)) return this.shown.steps.find(isToCome).player;
    return this.shown.result ? null : (this.account.waiting?.play?.inTurn ?? null);
  }

  /** Who waits for an answer to a sideshow. */
  get asker() {
    return this.waiting?.play?.asker ?? null;
  }

  get stake() {
    return this.settings.boot * 2 ** this.steps.filter(({ word }) => word === "raise").length;
  }

  get pot() {
    return spent(this.steps);
  }

  /** A Map from each action that a seat may take now to its cost. */
  options(player) {
    return this.waiting?.step === "act" ? this.waiting.play.options(player) : new Map();
  }

  awaits(player, step) {
    return this.waiting?.step === step && this.waiting.seats.includes(player);
  }

  /** Whether a seat is one of the present round's, folded or not. */
  isInRound(player) {
    const hasStarted = ["reveal", "act"].includes(this.waiting?.step);
    return hasStarted && this.current.players.includes(player);
  }

  seat(player) {
    return this.seats[player - 1];
  }

  nameOf(player) {
    return namesIn(this.account)(player);
  }

  /** The cards that are face up so far; once the round has a result, with what they are worth. */
  handOf(player) {
    const hand = this.shown?.hands.get(player);
    const cards = hand?.cards.filter((_, place) => this.#hasCome(hand.seqs[place])) ?? [];
    return this.result && cards.length === this.settings.hand_size ? hand : { cards };
  }

  #seat({ player, name, key, bot, changes }) {
    const { settings, shown, current, results } = this;
    const steps = this.steps.filter((step) => step.player === player);
    const past = changes.filter(({ seq }) => this.#hasCome(seq));
    const lastMove = past.findLast(({ what }) => !NOT_MOVES.includes(what));
    const bought = past.reduce((sum, { chips }) => sum + (chips ?? 0), settings.chips ?? 0);
    const gained = results.reduce((sum, { gains }) => sum + (gains?.get(player) ?? 0), 0);
    const wins = results.filter(({ winners }) => winners.includes(player)).length;
    const price = this.isPotGame ? settings.boot : this.hasDealer ? 2 : 0;
    const isDealtIn = shown && !shown.calledOff && shown.players.includes(player);
    return {
      ...{ player, name, key, bot, steps, bought, wins },
      chips: bought + gained - (this.isBetting ? spent(steps) : 0),
      result: this.hasChips ? gained : wins,
      gone: lastMove && lastMove.what !== "returned" ? lastMove : null,
      canPay: bought + gained >= price,
      staked: spent(steps),
      inRound: Boolean(isDealtIn),
      seen: steps.some(({ word }) => word === "look"),
      out: steps.find(putsOut)?.word ?? null,
      committed: current !== shown && this.#hasCome(current.committed.get(player)),
      sittingOut: Boolean(this.account.waiting?.sittingOut?.has(player)),
    };
  }
}

/** A timeout `against` someone only refuses their sideshow. */
function putsOut({ word, against }) {
  return OUT_OF_THE_ROUND.includes(word) || (word === "timeout" && !against);
}

function spent(steps) {
  return steps.reduce((sum, { cost }) => sum + cost, 0);
}

/** With chips, cards go out face down when the first are staked. */
function dealtAt({ steps, hands }) {
  return steps[0]?.cost ? steps[0].seq : hands.values().next().value?.seqs[0];
}

// A game as it stood after one event. All of it comes from the checks' account, so nothing is drawn
// that this browser has not worked out for itself.

import { isolated } from "../lib/words.js";
import { DEALER } from "../proof/format.js";

const OUT_OF_THE_ROUND = ["fold", "lose", "leave"];
const NOT_TURNS = ["look", "lose", "leave"];

export class GameState {
  #account;

  constructor(account, seq = account.seq) {
    this.#account = account;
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
    return Math.max(0, this.#enough - this.present.filter((seat) => seat.canPay).length);
  }

  /** Whether a round could begin without those who have yet to commit. */
  get enoughCommitted() {
    return this.present.filter((seat) => seat.committed).length >= this.#enough;
  }

  get #enough() {
    const { format, players } = this.settings;
    return format === 1 ? players : this.hasDealer ? 1 : 2;
  }

  get turn() {
    return this.waiting?.play?.turn ?? 0;
  }

  get inTurn() {
    if (!this.isBetting) return null;
    const isToCome = ({ seq, word }) => seq > this.seq && !NOT_TURNS.includes(word);
    if (this.shown.steps.some(isToCome)) return this.shown.steps.find(isToCome).player;
    return this.shown.result ? null : (this.#account.waiting?.play?.inTurn ?? null);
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

  /** The pot's parts, which are several once someone is all in. */
  get pots() {
    const parts = this.result?.pots?.map(({ chips }) => chips) ?? this.waiting?.play?.pots;
    return (parts ?? [this.pot]).filter(Boolean);
  }

  /** A Map from each action that a seat may take now to its cost. */
  options(player) {
    return this.waiting?.step === "act" ? this.waiting.play.options(player) : new Map();
  }

  awaits(player, step) {
    return this.waiting?.step === step && this.waiting.seats.includes(player);
  }

  /** How many sideshows a seat has had in this round. Each shows it one more hand. */
  sideshowsOf(player) {
    const turns = this.steps.filter(({ word }) => !NOT_TURNS.includes(word));
    const isIn = (step, at) => step.player === player || turns[at - 1].player === player;
    return turns.filter((step, at) => step.word === "accept" && isIn(step, at)).length;
  }

  seat(player) {
    return this.seats[player - 1];
  }

  nameOf(player) {
    return player === DEALER ? "The dealer" : isolated(this.#account.nameOf(player));
  }

  /** The cards that are face up so far; once they are scored, with what they are worth. */
  handOf(player) {
    const hand = this.shown?.hands.get(player);
    if (hand && this.result) return hand;
    return { cards: hand?.cards.filter((_, place) => this.#hasCome(hand.seqs[place])) ?? [] };
  }

  #seat({ player, name, key, bot, gone }) {
    const { settings, shown, current, results } = this;
    const steps = this.steps.filter((step) => step.player === player);
    const gained = results.reduce((sum, { gains }) => sum + (gains?.get(player) ?? 0), 0);
    const chips = this.hasChips ? settings.chips + gained - (this.isBetting ? spent(steps) : 0) : 0;
    const price = this.isPotGame ? settings.boot : this.hasDealer ? 2 : 0;
    return {
      ...{ player, name, key, bot, chips, steps },
      gone: this.#ifPast(gone),
      wins: results.filter(({ winners }) => winners.includes(player)).length,
      canPay: chips + (this.isBetting ? spent(steps) : 0) >= price,
      staked: spent(steps),
      inRound: Boolean(shown && !shown.calledOff && shown.hands.has(player)) || steps.length > 0,
      seen: steps.some(({ word }) => word === "look"),
      out: steps.find(putsOut)?.word ?? null,
      committed: current !== shown && this.#hasCome(current.committed.get(player)),
      revealed: current !== shown && this.#hasCome(current.revealed.get(player)),
      sittingOut: Boolean(this.#account.waiting?.sittingOut?.has(player)),
    };
  }
}

function putsOut({ word, refuses }) {
  return OUT_OF_THE_ROUND.includes(word) || (word === "timeout" && !refuses);
}

function spent(steps) {
  return steps.reduce((sum, { cost }) => sum + cost, 0);
}

/** With chips, cards go out face down when the first are staked. */
function dealtAt({ steps, hands }) {
  return steps[0]?.cost ? steps[0].seq : hands.values().next().value?.seqs[0];
}

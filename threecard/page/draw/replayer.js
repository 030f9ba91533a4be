// A game, event by event. The table shows only what the checks have worked out for themselves.

import { button, element, field, fill, hint, notice, panel, refill } from "../lib/dom.js";
import { figure, signed } from "../lib/words.js";
import { described, rulesInWords } from "../narration/hands.js";
import { actionInWords, namesIn, outcomeInWords } from "../narration/results.js";
import { payoutsInWords, reasonsInWords, roundTitle } from "../narration/results.js";
import { GameState } from "../play/state.js";
import { DEALER } from "../proof/format.js";
import { outcome } from "./caption.js";
import { EventList } from "./event-list.js";
import { Tabletop } from "./tabletop.js";

const MOMENT = 420;
const MOMENTS_AT = {
  RoundScored: 4,
  RoundSettled: 4,
  PlayerActed: 2,
  SideshowSettled: 2,
  RoundCalledOff: 3,
};

export class Replayer {
  #table = new Tabletop();
  #now = element("p", {
    class: "status",
    tabindex: 0,
    "aria-live": "polite",
    "aria-atomic": "true",
  });
  #round = element("div", { class: "account" });
  #rules = hint();
  #refusal = notice();
  #record = element("pre", { tabindex: 0 });
  #report = element("pre", { class: "report", tabindex: 0 });
  #play = button("Play", () => this.#toggle(), { class: "primary" });
  #playing = null;
  #account;
  #damage;
  #moved;
  #list;
  #slider;
  #roundField;
  place = 0;

  /** `damage` is the fault that spoils the game, if any. `moved` hears where the viewer goes. */
  constructor({ events, account, damage, moved = () => {} }) {
    [this.#account, this.#damage, this.#moved] = [account, damage, moved];
    const whole = new GameState(account);
    this.#list = new EventList(events, account, damage, (place) => this.#jump(place));
    const stored = (title, text) => element("details", {}, element("summary", {}, title), text);
    this.node = element(
      "div",
      { class: "replay", "data-status": damage ? "damaged" : whole.status },
      !damage && account.settings && banner(whole),
      element("div", {}, this.#table.node, this.#transport()),
      // The list comes first so that it stays under a finger while the round's account grows.
      element(
        "div",
        {},
        panel("Events", this.#list.node, stored("This event as stored", this.#record)),
      ),
      element(
        "div",
        { class: "under" },
        panel("This round", this.#round, stored("Stored report", this.#report)),
        account.settings && panel("Rules", this.#rules),
      ),
    );
  }

  get last() {
    return this.#list.length;
  }

  #transport() {
    const oninput = () => this.#jump(this.#slider.valueAsNumber);
    const range = { type: "range", min: 1, max: this.last, "aria-label": "Event", oninput };
    this.#slider = element("input", range);
    const rounds = this.#account.rounds.length;
    let placeBefore;
    this.#roundField = element("input", {
      ...{ type: "number", min: 1, max: rounds },
      onfocus: () => (placeBefore = this.place),
      oninput: () => this.#goToRound(placeBefore),
    });
    const buttons = [
      button("First", () => this.#jump(1)),
      button("Back", () => this.#jump(this.place - 1)),
      this.#play,
      button("Next", () => this.#jump(this.place + 1)),
      button("Last", () => this.#jump(this.last)),
    ];
    return element(
      "section",
      { class: "panel transport", "aria-label": "Step through the game" },
      this.#now,
      element("div", { class: "row" }, buttons),
      this.#slider,
      rounds > 1 && field("Go to round", this.#roundField),
      this.#refusal,
    );
  }

  show(wanted) {
    const place = Math.min(Math.max(wanted, 1), this.last);
    const { stopped, rounds, seq: lastSound } = this.#account;
    // While a round is being disclosed, it is that round's table that is of interest.
    const disclosed = place > stopped?.seq && rounds.find((round) => round.scoredAt >= place);
    const state = new GameState(this.#account, disclosed ? disclosed.result.seq : place);
    const told = state.result ? state.shown.hands : undefined;
    this.#table.draw(state, { told, dealing: place === this.place + 1 && !disclosed });
    fill(this.#refusal);
    this.#slider.value = this.place = place;
    if (document.activeElement !== this.#roundField)
      this.#roundField.value = state.shown?.number ?? 1;
    this.node.classList.toggle("past-damage", this.#damage?.seq <= place);
    const { seq, words, event } = this.#list.select(place);
    const halted =
      lastSound < place && lastSound > 0 && ` · the table stays as at event ${lastSound}`;
    const count = `Event ${seq} of ${this.#list.lastSeq}`;
    refill(this.#now, element("span", { class: "detail" }, count, halted, " "), words);
    refill(this.#round, roundInWords(state));
    refill(this.#rules, state.rules && rulesInWords(state.rules, state.play));
    fill(this.#record, event ? JSON.stringify(event, null, 1) : "It is not there.");
    fill(this.#report, state.result?.report ?? "This round has not been scored yet.");
  }

  /** On the way to 250, the field has held 25, which must not stay on the table if 250 is refused. */
  #goToRound(placeBefore) {
    const { rounds, seq } = this.#account;
    const round = rounds[this.#roundField.valueAsNumber - 1];
    this.#jump(round ? (round.result?.seq ?? round.calledOff ?? seq) : (placeBefore ?? this.place));
    if (round || !this.#roundField.value) return;
    fill(this.#refusal, `This game has rounds 1 to ${figure(rounds.length)}.`);
  }

  #jump(place) {
    this.stop();
    this.show(place);
    this.#moved(this.place);
  }

  #toggle() {
    if (this.#playing) return this.#jump(this.place);
    if (this.place === this.last) this.show(1);
    fill(this.#play, "Pause");
    // Announcing every card would bury the results, which the felt announces.
    this.#now.setAttribute("aria-live", "off");
    this.#playNext();
  }

  #playNext() {
    if (this.place === this.last || !this.node.isConnected) return this.stop();
    const { type } = this.#list.eventAt(this.place) ?? {};
    const next = () => {
      this.show(this.place + 1);
      this.#playNext();
    };
    this.#playing = setTimeout(
      next,
      MOMENT * (Object.hasOwn(MOMENTS_AT, type) ? MOMENTS_AT[type] : 1),
    );
  }

  stop() {
    clearTimeout(this.#playing);
    this.#playing = null;
    refill(this.#play, "Play");
    this.#now.setAttribute("aria-live", "polite");
  }
}

/** The round on the table: its result and hands, if it has them, and its moves so far. */
function roundInWords(state) {
  const { result, steps, shown, rules, play } = state;
  const list = (title, items) => {
    const rows = items.filter(Boolean).map((item) => element("li", {}, item));
    const ul = element("ul", { "aria-label": title }, rows);
    return rows.length > 0 && element("div", {}, element("h3", {}, title), ul);
  };
  const moves = list(
    "Moves",
    steps.map((step) => actionInWords(state, step)),
  );
  if (!result)
    return moves || hint(shown?.calledOff ? "It was called off." : "It has no result yet.");
  const name = namesIn(state);
  const hands = [...shown.players, ...(state.hasDealer ? [DEALER] : [])].map((seat) => {
    const hand = shown.hands.get(seat);
    const owner = element("strong", {}, seat === DEALER ? "The dealer" : name(seat));
    return [owner, `: ${hand?.category ? described(hand, rules, play) : "sealed"}`];
  });
  const gains = [...(result.gains ?? [])].map(([seat, gain]) => `${name(seat)} ${signed(gain)}`);
  const payouts = [...payoutsInWords(state), gains.length > 0 && `In all: ${gains.join(", ")}`];
  return [list("Result", payouts), list("Why", reasonsInWords(state)), list("Hands", hands), moves];
}

/** How the game came out, which stays above the table whichever round is on it. */
function banner(whole) {
  const { ending, round, account, seats } = whole;
  const inPlay = [
    element("p", { class: "headline quiet" }, outcomeInWords(whole)),
    element("p", {}, roundTitle(whole, round)),
  ];
  const withheld = account.rounds.flatMap((each) => each.withheld);
  const times = (player) => withheld.filter((seat) => seat === player).length;
  const counts = seats
    .filter(({ player }) => times(player))
    .map(({ player }) => `${namesIn(whole)(player)} ${times(player)}`);
  return element(
    "section",
    { class: "outcome", "aria-label": "The outcome" },
    ending ? outcome(whole) : inPlay,
    counts.length > 0 && element("p", {}, `Reveals withheld: ${counts.join(", ")}.`),
  );
}

// A game, event by event. The table shows only what the checks have worked out for themselves.

import { button, element, field, fill, hint, panel, refill } from "../lib/dom.js";
import { figure, isolated, rulesInWords } from "../lib/words.js";
import { GameState } from "../play/state.js";
import { outcome } from "./caption.js";
import { EventList } from "./event-list.js";
import { roundInWords } from "./round.js";
import { Tabletop } from "./tabletop.js";

const MOMENT = 420;
const MOMENTS_AT = { RoundScored: 4, PlayerActed: 2, SideshowSettled: 2, RoundCalledOff: 3 };

export class Replayer {
  #table = new Tabletop();
  #now = element("p", { class: "status", "aria-live": "polite", "aria-atomic": "true" });
  #round = element("div", { class: "account", tabindex: 0 });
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
    this.#list = new EventList(events, whole, damage, (place) => this.#jump(place));
    const stored = (title, text) => element("details", {}, element("summary", {}, title), text);
    this.node = element(
      "div",
      { class: "replay", "data-status": damage ? "damaged" : whole.status },
      !damage && account.settings && banner(whole),
      element("div", {}, this.#table.node, this.#transport()),
      element(
        "div",
        {},
        panel("This round", this.#round, stored("Stored report", this.#report)),
        panel("Events", this.#list.node, stored("This event as stored", this.#record)),
        account.settings && panel("Rules", hint(rulesInWords(account.settings.rules))),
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
    const number = { type: "number", min: 1, max: rounds, oninput: () => this.#goToRound() };
    this.#roundField = element("input", number);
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
    );
  }

  show(wanted) {
    const place = Math.min(Math.max(wanted, 1), this.last);
    const state = new GameState(this.#account, place);
    this.#table.draw(state, { dealing: place === this.place + 1 });
    this.#slider.value = this.place = place;
    if (document.activeElement !== this.#roundField)
      this.#roundField.value = state.shown?.number ?? 1;
    this.node.classList.toggle("past-damage", this.#damage?.seq <= place);
    const { seq, words, event } = this.#list.select(place);
    const halted =
      state.seq < place && state.seq > 0 && ` · the table stays as at event ${state.seq}`;
    const count = `Event ${seq} of ${this.#list.lastSeq}`;
    refill(this.#now, element("span", { class: "detail" }, count, halted, " "), words);
    refill(this.#round, roundInWords(state));
    // The latest move is at the bottom, and a result at the top.
    this.#round.scrollTop = state.result ? 0 : this.#round.scrollHeight;
    fill(this.#record, event ? JSON.stringify(event, null, 1) : "It is not there.");
    fill(this.#report, state.result?.report ?? "This round has not been scored yet.");
  }

  #goToRound() {
    const round = this.#account.rounds[this.#roundField.valueAsNumber - 1];
    if (round) this.#jump(round.result?.seq ?? round.calledOff ?? this.#account.seq);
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

/** How the game came out, which stays above the table whichever round is on it. */
function banner(whole) {
  const { ending, voided, round, settings } = whole;
  const inPlay = [
    element("p", { class: "headline quiet" }, "Still in play"),
    element("p", {}, `Round ${round} of ${figure(settings.rounds)}`),
  ];
  // The outcome has only the start of a long reason.
  const reason = voided?.reason?.length > 90 && element("p", {}, isolated(voided.reason));
  return element(
    "section",
    { class: "outcome", "aria-label": "The outcome" },
    ending ? outcome(whole) : inPlay,
    reason && element("details", {}, element("summary", {}, "The whole reason"), reason),
  );
}

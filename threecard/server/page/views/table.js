// A live table. The sitting plays as fast as the events come; the felt follows at a dealer's pace.

import { Evidence, isDamage } from "../draw/evidence.js";
import { Felt } from "../draw/felt.js";
import { get, patiently, serverNow } from "../lib/api.js";
import * as dom from "../lib/dom.js";
import { rulesInWords, settingsInWords } from "../lib/words.js";
import { Game } from "../play/game.js";
import { Sitting } from "../play/sitting.js";
import { Controls, shareLink } from "./controls.js";

const { element, refill } = dom;
const SLOWEST_CARD = 280;
const LONGEST_DEAL = 3000;

export function showTable(page, signal, id) {
  return new TableView(page, signal, id).sitting.follow();
}

class TableView {
  #settings = element("p", { class: "detail" });
  #rules = element("p", { class: "detail" });
  #alarm = dom.notice("alarm");
  #felt = new Felt();
  #score = element("div", { class: "scores" });
  #events = null; // The sitting starts a new list each time it connects.
  #shown = null; // The game as far as the felt has got.
  #dealing = null;
  #replay = null;
  #askedAbout = "";

  constructor(page, signal, id) {
    this.signal = signal;
    this.sitting = new Sitting(id, signal, () => this.#catchUp());
    this.controls = new Controls(this.sitting);
    this.evidence = new Evidence(id);
    const title = element("div", {}, dom.heading(`Table ${id}`), this.#settings, this.#rules);
    page.append(element("div", { class: "title" }, title, shareLink(id)), this.#alarm);
    const below = [dom.panel("Score", this.#score), this.evidence.node];
    page.append(this.#felt.node, this.controls.node, element("div", { class: "below" }, below));
    const clock = setInterval(() => this.controls.tick(serverNow()), 250);
    signal.addEventListener("abort", () => clearInterval(clock));
  }

  #catchUp() {
    const { events } = this.sitting;
    if (events !== this.#events) {
      this.#events = events;
      this.#shown = new Game(events);
    }
    if (!this.#dealing) this.#advance();
    this.#askServer();
    this.#draw();
  }

  /** Apply events up to the next card, which gets a moment to itself. */
  #advance() {
    while (this.#shown.version < this.#events.length) {
      const event = this.#events[this.#shown.version];
      this.#shown.apply(event);
      const { settings } = this.#shown;
      if (event.type === "CardDealt" && settings && !document.hidden && !dom.wantsStillness()) {
        const moment = Math.min(SLOWEST_CARD, LONGEST_DEAL / settings.players / settings.hand_size);
        this.#dealing = setTimeout(() => {
          this.#dealing = null;
          if (!this.signal.aborted) this.#catchUp();
        }, moment);
        return;
      }
    }
  }

  /** Why a hand won, and the server's own check, are asked for once after each round. */
  async #askServer() {
    const { id, game, events } = this.sitting;
    const about = `${game.roundsScored} ${game.status}`;
    if (!events.length || about === this.#askedAbout) return;
    this.#askedAbout = about;
    const wanted = () => !this.signal.aborted && about === this.#askedAbout;
    try {
      // A lost connection is already being reported by the sitting.
      const replay = await patiently(
        () => get(`games/${id}/replay`),
        wanted,
        () => {},
      );
      if (wanted()) this.#replay = replay;
    } catch (error) {
      this.sitting.refusal = error.message;
    }
    if (wanted()) this.#draw();
  }

  #draw() {
    const { sitting } = this;
    const game = this.#shown;
    const dealing = Boolean(this.#dealing);
    const alarm = sitting.alarm ?? this.#replay?.findings.find(isDamage)?.message;
    refill(this.#alarm, alarm && this.#warning(alarm));
    this.controls.draw(game, dealing);
    this.evidence.draw(sitting.checks.outcomes, this.#replay);
    if (!game.settings) return;
    const why = alarm ? "" : this.#replay?.rounds[game.result?.round - 1]?.why;
    this.#felt.draw(game, { own: sitting.memory.ownSeat?.player, why, dealing });
    refill(this.#settings, settingsInWords(game.settings));
    refill(this.#rules, rulesInWords(game.settings.rules));
    refill(this.#score, scoreTable(game));
  }

  #warning(alarm) {
    const { id, memory, game } = this.sitting;
    const forget = () => {
      memory.forgetAll();
      location.reload();
    };
    const halted = this.sitting.alarm && game.status === "open" && memory.seats.length > 0;
    return [
      element("strong", {}, "Do not trust this game."),
      element("p", {}, alarm, halted && " This browser will make no more moves here."),
      element("a", { href: `#/replay/${id}` }, "See its events"),
      memory.seats.length > 0 && dom.button("Forget my seat and what I saw", forget),
    ];
  }
}

function scoreTable(game) {
  const seated = game.settings.table ? game.seats.slice(0, game.names.length) : game.seats;
  if (!seated.length) return element("p", { class: "detail" }, "No one is seated yet.");
  const rows = seated.map((seat) => [game.nameOf(seat), game.wins[seat - 1]]);
  return dom.dataTable(
    ["Player", "Won or shared"],
    rows.sort(([, one], [, other]) => other - one),
  );
}

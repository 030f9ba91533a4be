// A live table. The felt and the viewer's moves fill the screen; all else is beside or below them.

import { Evidence, receiptWithHands } from "../draw/evidence.js";
import { Progress } from "../draw/progress.js";
import { stepInWords } from "../draw/steps.js";
import { Tabletop } from "../draw/tabletop.js";
import { addressQuery, guardLeaving } from "../lib/navigation.js";
import * as dom from "../lib/dom.js";
import { figure, playInWords, rulesInWords, settingsInWords } from "../lib/words.js";
import { evidenceOf } from "../play/dispute.js";
import { preferences } from "../play/memory.js";
import { GameState } from "../play/state.js";
import { TableClient } from "../play/client.js";
import { Controls } from "./controls.js";
import { guide } from "./guide.js";
import { Pacer } from "./pacer.js";
import { ShareLink } from "./fields.js";
import { accusation, doubt, forgetButton } from "./warning.js";

const { button, element, hint, refill } = dom;
const STEPS_LISTED = 6;
const UNSIGNED =
  "Your seat is unsigned, so the log cannot prove which moves were yours. Browsers sign only on " +
  "HTTPS or localhost, and old ones not at all.";

export function showTable(page, signal, id) {
  return new TableView(page, signal, id).client.follow();
}

class TableView {
  #game = element("span", { class: "detail" });
  #alarm = dom.notice("alarm");
  #doubt = dom.notice("doubt");
  #checking = element("div");
  #felt = new Tabletop();
  #story = element("ol", { class: "story" });
  #guide = element("div");
  #score = element("div");
  #signing = hint();
  #settings = hint();
  #rules = hint();
  #told = { round: null, hands: new Map() };

  constructor(page, signal, id) {
    const { node, report } = new Progress(signal);
    // A reconnection checks the game again, but has the table to show meanwhile.
    const progress = (what, share) => {
      report(what, share);
      if (!client.isConnected) dom.fill(this.#checking, node);
    };
    const client = (this.client = new TableClient(
      id,
      signal,
      dom.sparingly(() => this.#draw(), signal),
      progress,
    ));
    const invited = addressQuery().get("invitation");
    if (invited) client.memory.offer("invitation", invited);
    this.pacer = new Pacer(client, () => signal.aborted || this.#draw());
    this.share = new ShareLink(id, client.memory.get("invitation"));
    const addBots = () => button("Fill the seats with bots", () => client.fillWithBots());
    const skip = () => {
      this.pacer.skip();
      this.#draw();
    };
    this.controls = new Controls(client, {
      skip: button("Skip to now", skip),
      copy: this.share.copyButton("Copy the link"),
      bots: addBots(),
    });
    this.moreBots = addBots();
    this.leave = button("Leave the table", () => this.#leave());
    this.moreBots.hidden = this.leave.hidden = true;
    const hands = () => client.memory.entries("hand/").map(([, hand]) => hand);
    this.evidence = new Evidence(id, signal, hands);
    dom.fill(page, this.#alarm, this.#doubt, this.#checking, this.#layOut(id));
    addEventListener("resize", () => this.#felt.refit(), { signal });
    guardLeaving(() => this.#costOfLeaving(), signal);
    const clock = setInterval(() => this.controls.tick(), 250);
    signal.addEventListener("abort", () => clearInterval(clock));
  }

  #layOut(id) {
    const help = dom.panel("How to play", this.#guide);
    const toHelp = button("How to play", () => help.scrollIntoView(), { class: "to-help" });
    const title = element("div", { class: "bar" }, dom.heading(`Table ${id}`), this.#game, toHelp);
    const onchange = ({ target }) => preferences.offer("quick", target.checked);
    const quick = element("input", {
      type: "checkbox",
      checked: !!preferences.get("quick"),
      onchange,
    });
    this.storyPanel = dom.panel("This round", this.#story);
    this.storyPanel.hidden = true;
    const table = dom.panel(
      "This table",
      [this.#settings, this.#rules, this.share.node, this.#signing],
      element("label", { class: "tick" }, quick, "Quick play: shorter pauses"),
      element("div", { class: "row" }, this.moreBots, this.leave),
    );
    return element(
      "div",
      { class: "live" },
      element("div", { class: "stage" }, title, this.#felt.node, this.controls.node),
      element("div", { class: "aside" }, help, this.storyPanel),
      element("div", { class: "below" }, dom.panel("Score", this.#score), table),
      this.evidence.node,
    );
  }

  #draw() {
    const { client, pacer } = this;
    const { own, checks } = client;
    const before = pacer.seq;
    pacer.advance();
    const state = pacer.isBehind ? new GameState(checks.account, pacer.seq) : client.state;
    const told = this.#toldIn(state);
    this.#warn();
    if (client.isConnected) refill(this.#checking);
    this.controls.draw(state, told.get(own));
    this.#felt.draw(state, { own, told, dealing: before > 0 });
    const hands = own > 0 && state.settings && state.hasChips ? [client.watchdog.handsOutcome] : [];
    if (client.isConnected) this.evidence.draw([...checks.outcomes, ...hands]);
    if (state.settings) this.#drawPanels(state);
  }

  /** The client puts a round's hands away once it is scored, and the felt may not be there yet. */
  #toldIn(state) {
    const { hands, own } = this.client;
    if (!state.settings || !state.isBetting) return new Map();
    const round = state.shown.number;
    const earlier = this.#told.round === round ? this.#told.hands : [];
    this.#told = { round, hands: new Map([...earlier, ...hands.to(own, round)]) };
    return this.#told.hands;
  }

  #drawPanels(state) {
    const { own, memory, mayPlay, state: live } = this.client;
    const { settings } = state;
    const isSeated = mayPlay && live.seat(own)?.gone === null;
    const hasRoom = live.present.length < settings.players && live.waiting?.step !== "seat";
    this.moreBots.hidden = !(isSeated && hasRoom);
    this.leave.hidden = !(isSeated && settings.format > 1);
    dom.mark(this.moreBots, "busy", this.client.seating.isWanted);
    dom.mark(this.leave, "busy", memory.get("leaving"));
    refill(this.#game, playInWords(settings.play, settings.rules.name));
    refill(this.#settings, settingsInWords(settings));
    refill(this.#rules, rulesInWords(settings.rules));
    refill(this.#signing, signingInWords(live, live.seat(own)));
    refill(this.#guide, guide(state));
    refill(this.#score, scoreTable(state));
    const story = state.steps.map((step) => stepInWords(state, step, own)).filter(Boolean);
    this.storyPanel.hidden = !story.length;
    refill(
      this.#story,
      story.slice(-STEPS_LISTED).map((line) => element("li", {}, line)),
    );
  }

  #warn() {
    const { client } = this;
    const { id, alarm, memory, state, watchdog, events } = client;
    const hasSeats = memory.seats.length > 0;
    const halted =
      state.status === "open" && hasSeats ? " This browser will make no more moves here." : "";
    const saveEvidence = () => dom.saveFile(`evidence-${id}.json`, evidenceOf(client));
    const saveProof = () =>
      receiptWithHands(id, watchdog.falseHands).then(
        (receipt) => dom.saveFile(`false-cards-${id}.jsonl`, receipt),
        (error) => client.refuse(error.message),
      );
    const remedies = alarm && [
      element("a", { href: `#/replay/${id}` }, "See its events"),
      watchdog.falseHands.length > 0 && button("Save the proof", saveProof),
      button("Save the evidence", saveEvidence),
      hasSeats && forgetButton(memory),
    ];
    refill(this.#alarm, alarm && accusation(alarm + halted, remedies));
    const clearing = watchdog.remembersAnother(events)
      ? "Forget my seat and what I saw"
      : "Dismiss";
    const clear = button(clearing, () => client.dropDoubt());
    refill(this.#doubt, !alarm && client.doubt && doubt(client.doubt, clear));
  }

  #leave() {
    const bots = this.client.memory.seats.some(({ bot }) => bot)
      ? " Your bots leave with you."
      : "";
    if (confirm(`Leave for good? You give up any hand that you are playing.${bots}`)) {
      this.client.leave();
    }
  }

  #costOfLeaving() {
    const { state, memory, autoplay, mayPlay } = this.client;
    const isInPlay = ({ player }) => {
      const seat = state.seat(player);
      if (!seat || seat.gone) return false;
      return state.isBetting ? seat.inRound && !seat.out : Boolean(autoplay.keptSeed(player));
    };
    if (!mayPlay || !memory.seats.some(isInPlay)) return null;
    const cost =
      state.settings.format === 1 ? "the table is abandoned" : "the round is lost or called off";
    return `This page is making moves in round ${state.round}. If you are away at the deadline, ${cost}. Go anyway?`;
  }
}

function signingInWords({ settings }, seat) {
  if (!seat || settings.format === 1) return "";
  return seat.key
    ? `This browser signs your moves with the key ${seat.key.slice(0, 8)}….`
    : UNSIGNED;
}

function scoreTable(state) {
  if (!state.seats.length) return hint("No one is seated yet.");
  const order = (one, other) => other.chips - one.chips || other.wins - one.wins;
  const row = ({ player, chips, wins }) => [
    state.nameOf(player),
    wins,
    ...(state.hasChips ? [figure(chips)] : []),
  ];
  const columns = ["Player", "Won or shared", ...(state.hasChips ? ["Chips"] : [])];
  return dom.dataTable(columns, state.seats.toSorted(order).map(row));
}

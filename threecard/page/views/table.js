// A live table. The felt and the viewer's moves fill the screen; all else is beside or below them.

import { Evidence } from "../draw/evidence.js";
import { Progress } from "../draw/progress.js";
import { Tabletop } from "../draw/tabletop.js";
import * as dom from "../lib/dom.js";
import { addressQuery, guardLeaving } from "../lib/navigation.js";
import { allow } from "../lib/taps.js";
import { figure, playInWords, settingsInWords, signed } from "../lib/words.js";
import { changeInWords, stepInWords } from "../narration/results.js";
import { TableClient } from "../play/client.js";
import { ownTables, preferences } from "../play/memory.js";
import { rememberOpened } from "../play/seating.js";
import { GameState } from "../play/state.js";
import { Controls } from "./controls.js";
import { ShareLink, tableLink } from "./fields.js";
import { guide } from "./guide.js";
import { HostPanel } from "./host.js";
import { Pacer } from "./pacer.js";
import { Warnings } from "./warning.js";

const { button, element, hint, refill } = dom;
const STEPS_LISTED = 6;

export function showTable(page, signal, id) {
  return new TableView(page, signal, id).client.follow();
}

class TableView {
  #game = element("span", { class: "detail" });
  #warnings = new Warnings();
  #checking = element("div");
  #felt = new Tabletop();
  #story = element("ol", { class: "story" });
  #guide = element("div");
  #score = element("div");
  #settings = hint();
  #awaitsRematch = false;

  constructor(page, signal, id) {
    const { node, report } = new Progress(signal);
    const client = (this.client = new TableClient(id, signal, {
      changed: dom.sparingly(() => this.#draw(), signal),
      lag: () => this.pacer.lag,
      // A reconnection may check the game again, but has the table to show meanwhile.
      progress: (what, share) => {
        report(what, share);
        if (!client.isConnected) dom.fill(this.#checking, node);
      },
    }));
    const invited = addressQuery().get("invitation");
    if (invited) client.memory.offer("invitation", invited);
    const link = tableLink(id, client.memory.get("invitation"));
    this.share = new ShareLink("Link to share", location.origin + location.pathname + link);
    this.pacer = new Pacer(client, () => signal.aborted || this.#draw());
    this.host = new HostPanel(client, signal);
    this.offered = {
      skip: button("Skip to now", () => client.attempt(() => this.pacer.skip())),
      copy: this.share.copyButton("Copy the link"),
      ...this.host.calls(),
      rematch: button("Rematch", () => this.#askForRematch(), { class: "primary" }),
    };
    this.controls = new Controls(client, this.offered);
    this.sitOut = button("Sit out", () => client.attempt(() => client.autoplay.wish("sit-out")));
    this.leave = button("Leave the table", () => this.#leave());
    this.sitOut.hidden = this.leave.hidden = true;
    this.evidence = new Evidence(id, signal);
    dom.fill(page, this.#warnings.alarm, this.#checking, this.#layOut(id));
    guardLeaving(() => this.#costOfLeaving(), signal);
    const resizing = new ResizeObserver(() => this.#felt.refit());
    resizing.observe(this.#felt.node);
    const clock = setInterval(() => this.#tick(), 250);
    signal.addEventListener("abort", () => {
      clearInterval(clock);
      resizing.disconnect();
    });
  }

  #layOut(id) {
    const onchange = ({ target }) => preferences.offer("quick", target.checked);
    const checked = Boolean(preferences.get("quick"));
    const quick = element("input", { type: "checkbox", checked, onchange });
    const help = dom.panel("How to play", this.#guide);
    help.classList.add("help");
    help.tabIndex = 0; // It scrolls.
    this.storyPanel = dom.panel("This round", this.#story);
    const table = dom.panel(
      "This table",
      [this.#settings, this.share.node],
      element("label", { class: "tick" }, quick, "Quick play: shorter pauses"),
      this.leave,
    );
    const aside = element("div", { class: "aside" }, this.host.node, help, this.storyPanel);
    const pastTheStage = () => scrollBy(0, this.controls.node.getBoundingClientRect().bottom);
    const more = button("More ↓", pastTheStage, { class: "more" });
    const title = [dom.heading(`Table ${id}`), this.#game, this.sitOut, more];
    const stage = [element("div", { class: "bar" }, title), this.#warnings.doubt, this.#felt.node];
    return element(
      "div",
      { class: "live" },
      element("div", { class: "stage" }, stage, this.controls.node),
      aside,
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
    this.#warnings.draw(client);
    if (client.isConnected) refill(this.#checking);
    this.controls.draw(state, told.get(own));
    this.#felt.draw(state, { own, told, dealing: before > 0 });
    if (client.isConnected) this.evidence.draw(client.outcomes);
    if (!state.settings) return;
    this.#drawPanels(state);
    const turn = client.mayPlay && state.awaits(own, "act") ? "Your turn · " : "";
    document.title = `${turn}Table ${client.id} · threecard`;
    // Those who are here when a rematch is called go along. Later visitors are only offered it.
    if (client.rematch && this.#awaitsRematch) this.#goToRematch(client.rematch);
    this.#awaitsRematch = !client.rematch && client.isSound && state.seat(own)?.gone === null;
  }

  #tick() {
    const { timeLeft, trouble, state } = this.client;
    this.controls.tick();
    if (!trouble) this.#felt.showTimeLeft(timeLeft / 1000 / state.settings?.timeout);
  }

  /** By owner, the hands that only the viewer has been shown. */
  #toldIn(state) {
    const told = [...this.client.hands.of(state.shown?.number)];
    const judged = (cards) => this.client.strengthUnder(state.rules).judge(cards);
    return new Map(told.map(([owner, cards]) => [owner, judged(cards)]));
  }

  #drawPanels(state) {
    const { own, mayPlay, autoplay, state: live } = this.client;
    const seat = live.seat(own);
    const isSeated = mayPlay && seat?.gone === null && live.waiting?.step !== "disclose";
    this.leave.hidden = !isSeated;
    this.sitOut.hidden = !isSeated || (seat.sittingOut && !autoplay.isIn);
    allow(this.sitOut, !this.sitOut.hidden);
    dom.mark(this.sitOut, "busy", autoplay.wishes("sit-out"));
    dom.mark(this.leave, "busy", autoplay.wishes("leave"));
    this.host.draw(this.offered);
    const rules = state.isBetting ? state.rules : state.nextRules;
    refill(this.#game, playInWords(state.play, rules.name));
    refill(this.#settings, settingsInWords({ ...state.settings, rules }));
    refill(this.#guide, guide(state, rules));
    refill(this.#score, scoreTable(state));
    const lines = storyOf(state, own).slice(-STEPS_LISTED);
    this.storyPanel.hidden = !lines.length;
    refill(
      this.#story,
      lines.map((line) => element("li", {}, line)),
    );
  }

  async #askForRematch() {
    const game = this.client.rematch ?? (await this.client.call("rematch"))?.game;
    if (game) this.#goToRematch(game);
  }

  #goToRematch(game) {
    const { memory } = this.client;
    const [hostToken, invitation] = [memory.get("host-token"), memory.get("invitation")];
    const opened = { game, host_token: hostToken, invitation };
    const { name } = memory.seat ?? {};
    if (!ownTables().includes(game)) rememberOpened(opened, { name, sit: Boolean(name) });
    location.hash = tableLink(game, invitation);
  }

  #leave() {
    const question = "Leave the table? You give up any hand that you are playing.";
    if (confirm(question)) this.client.attempt(() => this.client.autoplay.wish("leave"));
  }

  #costOfLeaving() {
    const { state, own, mayPlay } = this.client;
    const seat = state.seat(own);
    if (!mayPlay || !seat || seat.gone) return null;
    if (state.isBetting ? !seat.inRound || seat.out : !seat.committed) return null;
    return `You are in round ${state.round}. If you are away at the deadline, you fold. Go anyway?`;
  }
}

/** The steps of the round that is shown, and who has come, gone or bought since it was dealt. */
function storyOf(state, own) {
  const steps = state.steps.map((step) => [step.seq, stepInWords(state, step, own)]);
  const changes = state.account.seats.flatMap(({ player, changes: all }) =>
    all
      .filter(({ seq }) => seq >= (state.shown?.seq ?? 0) && seq <= state.seq)
      .map((change) => [change.seq, changeInWords(state, player, change, own)]),
  );
  const inOrder = [...steps, ...changes].sort(([one], [other]) => one - other);
  return inOrder.map(([, line]) => line).filter(Boolean);
}

function scoreTable(state) {
  if (!state.seats.length) return hint("No one is seated yet.");
  const columns = state.hasChips ? ["Chips", "Bought", "Result"] : ["Won or shared"];
  const row = ({ player, chips, bought, result }) => [
    state.nameOf(player),
    ...(state.hasChips ? [figure(chips), figure(bought), signed(result)] : [result]),
  ];
  const order = (one, other) => other.result - one.result;
  return dom.dataTable(["Player", ...columns], state.seats.toSorted(order).map(row));
}

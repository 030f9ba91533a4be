// The bar under a live table: what it waits for, and what the viewer can do about it.

import { club } from "../club/membership.js";
import * as dom from "../lib/dom.js";
import { allow } from "../lib/taps.js";
import { figure, minutesAndSeconds } from "../lib/words.js";
import { chosenName, nameInput } from "./fields.js";
import { adviceFor, atTheDeadline, comparingAction, statusOf, whyNot } from "./prompts.js";

const { button, element, field, form, mark, refill } = dom;
const ACTIONS = ["look", "fold", "bet", "raise", "show", "sideshow", "refuse", "accept", "play"];
const RUNNING_OUT = 15_000;
const FAR_OFF = 600_000; // A deadline that is later than this is not worth counting down to.
const WORTH_SKIPPING = 4000;

const titleOf = (action) => action[0].toUpperCase() + action.slice(1);
const priced = (title, price) => [title, price && [" ", element("small", {}, price)]];

export class Controls {
  #client;
  #status = element("p", { class: "status", role: "status", tabindex: -1 }, "Connecting…");
  #advice = element("p", { class: "advice", "aria-live": "polite" });
  #clock = element("p", { class: "clock", role: "timer" });
  #problem = dom.notice();
  #name = nameInput();
  #nameField = field("Your name", this.#name);
  #ante = element("input", { type: "number", min: 1 });
  #pairPlus = element("input", { type: "number", min: 0 });
  #wagers = [field("Ante", this.#ante), field("Pair Plus", this.#pairPlus)];
  #sit = element("button", { class: "primary" });
  #deal = element("button", { class: "primary deal" });
  #shown = null;
  #pressed = null;
  #offers;

  /** `others` are the buttons whose work is done elsewhere: skip, copy, rematch and the host's. */
  constructor(client, others) {
    this.#client = client;
    const { seating, autoplay } = client;
    const attempt = (action) => () => client.attempt(action);
    const act = (action) => () => client.act((this.#pressed = action), this.#shown);
    const wish = (route) => attempt(() => autoplay.wish(route));
    const sit = attempt(() => seating.wishForSeat(club.name ?? chosenName(this.#name)));
    const deal = attempt(() => autoplay.dealIn(client.state.hasDealer && this.#wager()));
    // A wager that is being changed must not be staked half typed.
    const onfocusin = ({ target }) =>
      target.matches("input") && client.attempt(() => autoplay.stopDealing());
    this.#offers = {
      seat: form({ class: "row" }, sit, this.#nameField, this.#sit),
      replay: element("a", { class: "button", href: `#/replay/${client.id}` }, "Replay"),
      again: element("a", { class: "button", href: "#/" }, "New game"),
      ...others,
      back: button("Come back", wish("return"), { class: "primary" }),
      buy: button("", wish("buy"), { "aria-label": "Buy in" }),
      deal: form({ class: "row", onfocusin }, deal, this.#wagers, this.#deal),
      ...Object.fromEntries(
        ACTIONS.map((name) => [name, button("", attempt(act(name)), { class: "action", name })]),
      ),
    };
    this.#offer([]);
    this.node = element(
      "section",
      { class: "panel moves", "aria-label": "Your move" },
      this.#problem,
      element("div", { class: "prompt" }, this.#status, this.#advice, this.#clock),
      element("div", { class: "row offers" }, Object.values(this.#offers)),
    );
  }

  /** Playing on costs the ante again, so that must be kept in hand. */
  #wager() {
    const { state, own } = this.#client;
    const { chips } = state.seat(own);
    this.#ante.max = Math.floor(chips / 2);
    const ante = dom.wholeNumber(this.#ante, "The ante");
    this.#pairPlus.max = chips - 2 * ante;
    return { ante, pair_plus: dom.wholeNumber(this.#pairPlus, "With that ante, Pair Plus") };
  }

  /** `shown` is the state on the felt, which may be behind, and `hand` the viewer's own. */
  draw(shown, hand) {
    const client = this.#client;
    const { state: live, own, alarm, trouble, refusal, isConnected, isSound } = client;
    refill(this.#problem, trouble ?? refusal);
    if (!isConnected) return;
    this.#shown = shown;
    this.node.classList.toggle("your-turn", client.mayPlay && shown.awaits(own, "act"));
    this.tick();
    if (!live.settings || (live.status === "open" && !isSound)) {
      const halt = alarm ? "Play has stopped." : "To play here, first clear the notice above.";
      this.#say(live.settings ? halt : "There is no game here to play.");
      return this.#offer(["again"]);
    }
    const isRoundsBehind =
      shown.shown && shown.shown !== live.shown && live.results.length > shown.results.length;
    const status = statusOf(client, shown);
    if (isRoundsBehind) this.#say("Catching up on rounds already played.", status);
    else this.#say(status, adviceFor(client, shown, hand) || this.#visitorsNote(live));
    const choices = this.#choices(shown, live);
    const isFarBehind = isRoundsBehind || client.lag() > WORTH_SKIPPING;
    this.#offer([...choices, isFarBehind && !choices.includes("fold") && "skip"]);
  }

  #say(status, advice) {
    refill(this.#status, status);
    refill(this.#advice, advice);
  }

  #visitorsNote(live) {
    const { own, seating } = this.#client;
    if (live.ending || own) return "";
    if (seating.isUnderWay && seating.namesake) return "You get your seat when this round is over.";
    return this.#isInvited(live) ? "" : "A seat here needs the link that its players were given.";
  }

  #isInvited({ settings }) {
    return !settings.invite_only || Boolean(this.#client.memory.get("invitation"));
  }

  #choices(shown, live) {
    const { own, isHost, isSound, mayPlay, autoplay } = this.#client;
    const mayRematch = isSound && live.settings.play && (own || isHost);
    if (live.ending) return shown.ending ? ["replay", "again", mayRematch && "rematch"] : [];
    if (!mayPlay || live.waiting?.step === "disclose") return [];
    const seat = live.seat(own);
    const hasRoom = live.present.length < live.settings.players;
    if (!seat || seat.gone?.what === "moved") return this.#seating(live);
    if (seat.gone) {
      mark(this.#offers.back, "busy", autoplay.wishes("return"));
      return ["again", hasRoom && seat.gone.what !== "removed" && "back"];
    }
    const { inRound, out } = shown.seat(own) ?? {};
    if (shown.isBetting && inRound && !out) return this.#actions(shown);
    // What is offered between rounds would give away a result that the felt has yet to show.
    if (shown.results.length < live.results.length) return [];
    const buy = this.#buying(live, seat);
    if (live.isPaused) return [buy, this.#dealing(live, seat), isHost && "resume"];
    if (!seat.canPay) return [buy || "again", isHost && "end"];
    if (live.present.length < live.enough) return ["copy", isHost && "bots"];
    return [buy, this.#dealing(live, seat)];
  }

  // A full table is worth a try too: the seat that has long been idle gives way.
  #seating(live) {
    const { seating } = this.#client;
    this.#nameField.hidden = Boolean(club.name);
    refill(this.#sit, seating.namesake ? "Take your seat on this device" : "Take a seat");
    mark(this.#sit, "busy", seating.isUnderWay);
    const hasRoom = live.present.length < live.settings.players;
    const mayGiveWay = live.present.some(({ sittingOut, canPay }) => sittingOut || !canPay);
    return [this.#isInvited(live) && (hasRoom || mayGiveWay || seating.namesake) && "seat"];
  }

  #buying({ settings }, { chips, canPay }) {
    const { buy } = this.#offers;
    if (!settings.rebuys || chips >= settings.chips) return null;
    const amount = figure(settings.chips - chips);
    refill(buy, priced("Buy in", `+${amount}`));
    buy.title = `Buys ${amount} more chips`;
    buy.classList.toggle("primary", !canPay);
    mark(buy, "busy", this.#client.autoplay.wishes("buy"));
    return "buy";
  }

  #dealing(live, seat) {
    const { autoplay, memory, moves } = this.#client;
    const isOpen = live.waiting?.step === "commit" && !live.isPaused;
    if (!seat.canPay || (seat.committed && !seat.sittingOut)) return null;
    if (autoplay.isIn && (!isOpen || seat.committed)) return null;
    const isAwaited = autoplay.isIn || (isOpen && !seat.sittingOut);
    refill(this.#deal, isAwaited ? "Deal" : "Deal me in");
    mark(this.#deal, "busy", autoplay.isIn && moves.isPending);
    for (const wager of this.#wagers) wager.hidden = !live.hasDealer;
    if (live.hasDealer && !this.#ante.hasAttribute("value")) {
      const usual = { ante: Math.max(1, Math.floor(live.settings.chips / 100)), pair_plus: 0 };
      const { ante, pair_plus: pairPlus } = memory.get("in")?.wager ?? usual;
      this.#ante.setAttribute("value", ante);
      this.#pairPlus.setAttribute("value", pairPlus);
    }
    return "deal";
  }

  // What is not allowed just now keeps its place, so that nothing moves under a finger.
  #actions(shown) {
    const { own, moves } = this.#client;
    const options = shown.options(own);
    const inPot = options.has("accept")
      ? ["refuse", "accept"]
      : ["look", "fold", "bet", "raise", comparingAction(shown)];
    const actions = shown.hasDealer ? ["fold", "play"] : inPot;
    for (const action of actions) {
      const [node, cost] = [this.#offers[action], options.get(action)];
      const isAllIn = cost === shown.seat(own).chips && !shown.hasDealer;
      refill(node, priced(titleOf(action), cost > 0 && figure(cost) + (isAllIn ? " all in" : "")));
      node.classList.toggle("primary", action === "look" && options.has(action));
      node.title = whyNot(shown, own, action) ?? "";
      mark(node, "busy", moves.isPending && action === this.#pressed);
    }
    return actions;
  }

  #offer(wanted) {
    const { own, moves } = this.#client;
    const nodes = Object.values(this.#offers);
    const focused = [...nodes, this.#status].find((node) => node.contains(document.activeElement));
    for (const [name, node] of Object.entries(this.#offers)) {
      node.hidden = !wanted.includes(name);
      const isLegal = () => this.#shown.options(own).has(name) && !moves.isPending;
      const isAllowed = !node.hidden && (!ACTIONS.includes(name) || isLegal());
      if (name !== "copy")
        allow(node.querySelector("button") ?? node, isAllowed, wanted.filter(Boolean));
    }
    // The same key may be pressed again, so the focus never passes to an action that costs chips.
    if (focused?.hidden || focused === this.#status) {
      const look = wanted.includes("look") && this.#offers.look;
      (wanted.includes("deal") ? this.#deal : look || this.#status).focus({ preventScroll: true });
    }
  }

  tick() {
    const { timeLeft, trouble, isClockStopped, mayPlay, own } = this.#client;
    const shown = this.#shown;
    const consequence = mayPlay && shown?.waiting && atTheDeadline(shown, own);
    const stop =
      (trouble && "The clock has stopped, unless only your connection is down.") ||
      (isClockStopped && "The clock has stopped while the house is in trouble.") ||
      (shown?.isPaused && "The clock has stopped until the host resumes.");
    const time = `Time left: ${minutesAndSeconds(timeLeft)}. Then ${consequence}.`;
    this.#clock.classList.toggle("urgent", !stop && timeLeft < RUNNING_OUT);
    refill(this.#clock, consequence && (stop || (timeLeft < FAR_OFF && time)));
  }
}

// The bar under a live table: what it waits for, and what the viewer can do about it.

import { serverNow } from "../lib/api.js";
import * as dom from "../lib/dom.js";
import { figure, minutesAndSeconds } from "../lib/words.js";
import { usualWager } from "../play/bots.js";
import { chosenName, nameInput } from "./fields.js";
import { adviceFor, atTheDeadline, statusOf } from "./prompts.js";

const { button, element, field, form, mark, refill } = dom;
const ACTIONS = ["look", "fold", "bet", "raise", "show", "sideshow", "refuse", "accept", "play"];
const RUNNING_OUT = 15_000;

const titleOf = (action) => action[0].toUpperCase() + action.slice(1);

export class Controls {
  #client;
  #status = element("p", { class: "status", role: "status", tabindex: -1 }, "Connecting…");
  #advice = element("p", { class: "advice", "aria-live": "polite" });
  #clock = element("p", { class: "clock", role: "timer" });
  #problem = dom.notice();
  #name = nameInput();
  #ante = element("input", { type: "number", min: 1 });
  #pairPlus = element("input", { type: "number", min: 0, value: 0 });
  #wagers = [field("Ante", this.#ante), field("Pair Plus", this.#pairPlus)];
  #sit = element("button", { class: "primary" }, "Take a seat");
  #deal = element("button", { class: "primary deal" }, "Deal");
  #pressed = null;
  #consequence = "";
  #offers;

  /** `others` are buttons that the view owns: `skip`, and `bots` and `copy` for an empty table. */
  constructor(client, others) {
    this.#client = client;
    const press = (action) => () => {
      this.#pressed = action;
      client.act(action);
    };
    const sit = () => this.#try(() => client.sit(chosenName(this.#name)));
    const deal = () => this.#try(() => client.deal(client.state.hasDealer && this.#wager()));
    this.#offers = {
      seat: form({ class: "row" }, sit, field("Your name", this.#name), this.#sit),
      ...others,
      deal: form({ class: "row" }, deal, this.#wagers, this.#deal),
      ...Object.fromEntries(
        ACTIONS.map((it) => [it, button("", press(it), { class: "action", name: it })]),
      ),
      replay: element("a", { class: "button", href: `#/replay/${client.id}` }, "Replay"),
      again: element("a", { class: "button primary", href: "#/" }, "New game"),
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

  #try(action) {
    try {
      action();
    } catch (error) {
      this.#client.refuse(error.message);
    }
  }

  /** Playing on costs the ante again, so that must be kept in hand. */
  #wager() {
    const { state, own } = this.#client;
    const chips = state.seat(own)?.chips ?? 0;
    this.#ante.max = Math.floor(chips / 2);
    const ante = dom.wholeNumber(this.#ante, "The ante");
    this.#pairPlus.max = chips - 2 * ante;
    return { ante, pair_plus: dom.wholeNumber(this.#pairPlus, "With that ante, Pair Plus") };
  }

  /** `shown` is the state on the felt, which may be behind, and `hand` the viewer's own. */
  draw(shown, hand) {
    const { state: live, own, alarm, trouble, refusal, isConnected, mayPlay } = this.#client;
    refill(this.#problem, trouble ?? refusal);
    if (!isConnected) return;
    this.#consequence = mayPlay && shown.waiting ? atTheDeadline(shown, own) : "";
    this.node.classList.toggle("yours", mayPlay && shown.awaits(own, "act"));
    this.tick();
    if (!live.settings || (live.status === "open" && !mayPlay)) {
      const halt = alarm ? "Play has stopped." : "To play here, first clear the notice above.";
      this.#say(live.settings ? halt : "There is no game here to play.");
      return this.#offer(["again"]);
    }
    const isRoundsBehind =
      shown.shown && shown.shown !== live.shown && live.results.length > shown.results.length;
    const status = statusOf(shown.isBetting || !mayPlay || own ? shown : live, own);
    const advice = adviceFor(shown, own, hand, this.#client.strength) || this.#visitorsNote(live);
    if (isRoundsBehind) this.#say("Catching up on rounds already played.", status);
    else this.#say(status, advice);
    this.#offer([...(isRoundsBehind ? ["skip"] : []), ...this.#choices(shown, live)]);
  }

  #say(status, advice) {
    refill(this.#status, status);
    refill(this.#advice, advice);
  }

  #visitorsNote(live) {
    const lacksInvitation = live.status === "open" && !this.#client.own && !this.#isInvited(live);
    return lacksInvitation && "A seat here needs the link that its players were given.";
  }

  #isInvited({ settings }) {
    return !settings.invite_only || Boolean(this.#client.memory.get("invitation"));
  }

  #choices(shown, live) {
    const { own, seating } = this.#client;
    if (live.ending) return shown.ending ? ["replay", "again"] : [];
    const seat = live.seat(own);
    mark(this.#sit, "busy", seating.isWanted);
    mark(this.#offers.bots, "busy", seating.isWanted);
    if (!seat || seat.gone) {
      const hasRoom = live.present.length < live.settings.players && this.#isInvited(live);
      return [hasRoom && "seat", seat && "again"];
    }
    if (shown.isBetting && shown.seat(own)?.inRound) return this.#actions(shown);
    if (!seat.canPay) return ["again"];
    if (live.waiting?.step === "seat") return ["copy", "bots"];
    return this.#dealing(shown, live, seat);
  }

  #dealing(shown, live, seat) {
    const { moves, seating, autoplay } = this.#client;
    const isOpen = live.waiting?.step === "commit" && !seat.committed;
    const isSending =
      moves.isPending(seat.player) || (seating.isWanted && autoplay.keptSeed(seat.player));
    mark(this.#deal, "busy", isOpen && isSending);
    mark(this.#deal, "disabled", !isOpen || !(shown.waiting || seat.sittingOut));
    for (const wager of this.#wagers) wager.hidden = !live.hasDealer;
    if (live.hasDealer && !this.#ante.hasAttribute("value")) {
      this.#ante.setAttribute("value", usualWager(live.settings.chips, seat.chips).ante);
    }
    return ["deal"];
  }

  // What is not allowed just now keeps its place, so that nothing moves under a finger.
  #actions(shown) {
    const { own, moves } = this.#client;
    const options = shown.options(own);
    const isDuel = shown.seats.filter((it) => it.inRound && !it.out && it.chips).length < 3;
    const comparing = isDuel || shown.play === "brag" ? "show" : "sideshow";
    const inPot = options.has("accept")
      ? ["refuse", "accept"]
      : ["look", "fold", "bet", "raise", comparing];
    const actions = shown.hasDealer ? ["fold", "play"] : inPot;
    const isPending = moves.isPending(own);
    for (const action of actions) {
      const [node, cost] = [this.#offers[action], options.get(action)];
      const isAllIn = cost > 0 && cost === shown.seat(own).chips && !shown.hasDealer;
      const price = cost > 0 && element("small", {}, figure(cost), isAllIn && " all in");
      refill(node, titleOf(action), price && [" ", price]);
      node.classList.toggle("primary", action === "look" && options.has(action));
      const isBusy = isPending && action === this.#pressed;
      mark(node, "busy", isBusy);
      mark(node, "disabled", !isBusy && (isPending || !options.has(action)));
    }
    return actions;
  }

  #offer(wanted) {
    const nodes = Object.values(this.#offers);
    const focused = [...nodes, this.#status].find((node) => node.contains(document.activeElement));
    for (const [name, node] of Object.entries(this.#offers)) node.hidden = !wanted.includes(name);
    // The same key may be pressed again, so the focus never passes to an action that costs chips.
    if (focused?.hidden || focused === this.#status) {
      const next = wanted.includes("deal")
        ? this.#deal
        : wanted.includes("look") && this.#offers.look;
      (next || this.#status).focus({ preventScroll: true });
    }
  }

  tick() {
    const left = this.#consequence ? this.#client.info.deadline - serverNow() : NaN;
    this.#clock.classList.toggle("urgent", left < RUNNING_OUT);
    const time = `Time left: ${minutesAndSeconds(left)}`;
    refill(this.#clock, !Number.isNaN(left) && `${time}. Then ${this.#consequence}.`);
  }
}

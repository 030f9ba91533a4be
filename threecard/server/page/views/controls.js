// The bar under a live table: what it waits for, and what the viewer can do about it.

import { awaited, endingInWords } from "../draw/story.js";
import { serverNow } from "../lib/api.js";
import { button, element, field, fill, form, notice, refill } from "../lib/dom.js";
import { minutesAndSeconds } from "../lib/words.js";
import { preferences } from "../play/memory.js";

/** The name that this browser last played under is offered again. */
export function nameInput() {
  const value = preferences.get("name") ?? "";
  return element("input", { name: "name", autocomplete: "nickname", placeholder: "Guest", value });
}

export function chosenName(input) {
  const name = input.value.trim();
  if ([...name.normalize()].length > 40) throw new Error("A name has at most 40 characters.");
  preferences.set("name", name);
  return name || input.placeholder;
}

export function shareLink(id) {
  const value = new URL(`#/table/${id}`, location.href).href;
  const link = element("input", { readonly: true, value, onfocus: () => link.select() });
  const outcome = element("span", { class: "detail", role: "status" });
  const copy = async () => {
    link.select();
    try {
      await navigator.clipboard.writeText(value);
      fill(outcome, "Copied.");
    } catch {
      // Plain HTTP has no clipboard object.
      fill(outcome, document.execCommand("copy") ? "Copied." : "Copy the selected link.");
    }
  };
  const labelled = field("Link to share", link);
  return element("div", { class: "row share" }, labelled, button("Copy", copy), outcome);
}

export class Controls {
  #sitting;
  #status = element("p", { class: "status", role: "status", tabindex: -1 }, "Connecting…");
  #clock = element("p", { class: "detail", role: "timer" });
  #problem = notice();
  #name = nameInput();
  #canDeal = false;
  #deadline = NaN;

  constructor(sitting) {
    this.#sitting = sitting;
    const submit = element("button", { class: "primary" }, "Take a seat");
    this.seatForm = form(
      { class: "row" },
      () => this.#sit(),
      field("Your name", this.#name),
      submit,
    );
    this.bots = button("Fill the seats with bots", () => this.#sit() && sitting.fillWithBots());
    // A disabled button would drop the keyboard's focus after every round.
    this.deal = button("Deal", () => this.#canDeal && sitting.deal(), { class: "primary deal" });
    this.replay = element("a", { class: "button", href: `#/replay/${sitting.id}` }, "Replay");
    this.again = element("a", { class: "button primary", href: "#/" }, "New game");
    this.actions = [this.seatForm, this.bots, this.deal, this.replay, this.again];
    for (const action of this.actions) action.hidden = true;
    this.node = element(
      "section",
      { class: "panel controls", "aria-label": "Your move" },
      this.#problem,
      element("div", {}, this.#status, this.#clock),
      element("div", { class: "row" }, this.actions),
    );
  }

  #sit() {
    try {
      if (!this.#sitting.memory.ownSeat) this.#sitting.sit(chosenName(this.#name));
      return true;
    } catch (error) {
      this.#sitting.refusal = error.message;
      refill(this.#problem, error.message);
      return false;
    }
  }

  draw(game, dealing) {
    const { memory, alarm, trouble, refusal } = this.#sitting;
    refill(this.#problem, trouble ?? refusal);
    if (!game.version && !alarm) return;
    const own = memory.ownSeat?.player;
    const open = game.status === "open" && Boolean(game.settings?.table);
    const seating = open && !alarm && game.step === "seat";
    const playing = open && !alarm && !seating && Boolean(own);
    this.#canDeal = playing && !dealing && game.step === "commit" && !game.commitments.has(own);
    this.deal.setAttribute("aria-disabled", !this.#canDeal);
    this.#offer([seating && !own, seating, playing, !open, !open]);
    refill(this.#status, this.#statusOf(game, dealing, own));
    this.#deadline = open && !dealing ? game.deadline : NaN;
    this.tick(serverNow());
  }

  #offer(wanted) {
    const holdsFocus = (node) => node.contains(document.activeElement);
    const focused = [...this.actions, this.#status].find(holdsFocus);
    this.actions.forEach((action, index) => (action.hidden = !wanted[index]));
    // The same key may be pressed again, so the focus passes only to Deal or to plain text.
    if (focused?.hidden || focused === this.#status) {
      (this.deal.hidden ? this.#status : this.deal).focus({ preventScroll: true });
    }
  }

  #statusOf(game, dealing, own) {
    if (!game.settings) return "There is no game here that this page can read.";
    if (dealing) return "Dealing…";
    if (game.status !== "open") return endingInWords(game);
    if (this.#sitting.alarm) return "Play has stopped.";
    if (this.#canDeal) return `Press Deal to play round ${game.round}.`;
    const watching = !own && game.step !== "seat";
    return `${watching ? "You are watching. " : ""}Waiting for ${awaited(game)}.`;
  }

  tick(now) {
    const left = this.#deadline - now;
    refill(this.#clock, !Number.isNaN(left) && `Time left: ${minutesAndSeconds(left)}`);
  }
}

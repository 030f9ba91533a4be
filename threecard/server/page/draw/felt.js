// The table itself: seats in two rows, clockwise, with the deck and the result between them.

import { element, fill, refill, wantsStillness } from "../lib/dom.js";
import { counted, listed, sentence } from "../lib/words.js";
import { cardName, drawCard } from "./card.js";
import { endingInWords } from "./story.js";

const FLIGHT = { duration: 380, easing: "cubic-bezier(.2, .7, .3, 1)" };

export class Felt {
  node = element("section", { class: "felt", "aria-label": "The card table", hidden: true });
  #deck = element("div", { class: "deck", "aria-hidden": "true" });
  #caption = element("div", { class: "caption", "aria-live": "polite", "aria-atomic": "true" });
  #seats = [];
  #layout = "";

  /** `own` is the viewer's seat, `why` explains the result, and `dealing` lets new cards fly. */
  draw(game, { own = 0, why = "", dealing = false }) {
    this.node.hidden = !game.settings;
    if (!game.settings) return;
    this.#layOut(game, own);
    this.node.classList.toggle("scored", Boolean(game.result));
    const laid = this.#seats.flatMap((seat) => seat.draw(game, own));
    refill(this.#caption, caption(game, why, own));
    if (dealing && !wantsStillness()) laid.forEach((card) => this.#fly(card));
  }

  #layOut({ seats, settings }, own) {
    const layout = `${seats.length} ${settings.hand_size} ${own}`;
    if (layout === this.#layout) return;
    this.#layout = layout;
    this.#seats = seats.map((number) => new Seat(number, settings.hand_size));
    const nodes = this.#seats.map((seat) => seat.node);
    const far = Math.ceil(seats.length / 2);
    // The table is turned so that the viewer sits in the middle of the near side.
    const nearMiddle = far + Math.floor((seats.length - far) / 2);
    if (own) nodes.push(...nodes.splice(0, (own - 1 - nearMiddle + seats.length) % seats.length));
    this.node.dataset.crowd = seats.length > 8 ? "many" : seats.length > 2 ? "some" : "two";
    fill(
      this.node,
      element("div", { class: "side far" }, nodes.slice(0, far)),
      element("div", { class: "middle" }, this.#deck, this.#caption),
      element("div", { class: "side near" }, nodes.slice(far)),
    );
  }

  #fly(card) {
    const [from, to] = [this.#deck, card].map((node) => node.getBoundingClientRect());
    const translate = `${from.x - to.x}px ${from.y - to.y}px`;
    card.animate([{ translate, rotate: "-25deg", scale: "0.2 0.8", offset: 0 }], FLIGHT);
  }
}

class Seat {
  #plate = element("div", { class: "plate" });
  #note = element("div", { class: "note" });
  #cards = [];

  constructor(number, handSize) {
    this.number = number;
    this.slots = Array.from({ length: handSize }, () => element("div", { class: "slot" }));
    this.node = element(
      "div",
      { class: "seat", role: "group", "aria-label": `Seat ${number}` },
      this.#plate,
      element("div", { class: "hand" }, this.slots),
      this.#note,
    );
  }

  /** Returns the cards that it has newly laid down. */
  draw(game, own) {
    const { number } = this;
    const empty = Boolean(game.settings.table) && number > game.names.length;
    const won = Boolean(game.result?.winners.includes(number));
    const wins = game.wins[number - 1];
    this.node.classList.toggle("empty", empty);
    this.node.classList.toggle("winner", won);
    refill(
      this.#plate,
      element("span", { class: "number", "aria-hidden": "true" }, number),
      element("bdi", { class: "name" }, empty ? "Empty seat" : game.nameOf(number)),
      number === own && element("span", { class: "you" }, "you"),
      wins > 0 &&
        element("span", { class: "chip", role: "img", "aria-label": counted(wins, "win") }, wins),
    );
    refill(
      this.#note,
      won && [element("strong", {}, game.result.winners.length > 1 ? "★ Tied" : "★ Winner"), " · "],
      game.result?.categories[number - 1] ?? progress(game, number),
    );
    return this.#lay(game.hands[number - 1]);
  }

  #lay(hand) {
    const laid = [];
    this.slots.forEach((slot, place) => {
      if (hand[place] === this.#cards[place]) return;
      fill(slot, place < hand.length && drawCard(hand[place]));
      laid.push(...slot.children);
    });
    this.#cards = [...hand];
    return laid;
  }
}

function progress(game, seat) {
  if (game.step === "deal") return "";
  if (game.revealed.has(seat)) return "seed revealed";
  return game.commitments.has(seat) ? "seed committed" : "";
}

function caption(game, why, own) {
  const { result, settings } = game;
  const round = `Round ${result?.round ?? game.round} of ${settings.rounds}`;
  if (!result) return element("p", { class: "headline quiet" }, round);
  const names = listed(result.winners.map((seat) => game.nameOf(seat)));
  const shared = result.winners.length === settings.players ? "A draw" : `${names} split`;
  return [
    element("p", { class: "round" }, round),
    element("p", { class: "headline" }, result.winners.length === 1 ? `${names} wins` : shared),
    element("p", { class: "why" }, why && sentence(why)),
    own > 0 &&
      element(
        "p",
        { class: "unseen" },
        `You hold ${listed(game.hands[own - 1].map(cardName), 7)}.`,
      ),
    game.status === "ended" &&
      settings.rounds > 1 &&
      element("p", { class: "ending" }, endingInWords(game)),
  ];
}

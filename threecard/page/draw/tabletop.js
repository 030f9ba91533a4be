// The table itself: seats in two rows, clockwise, with the deck and the result between them.

import { element, fill, refill, wantsStillness } from "../lib/dom.js";
import { DEALER, upTo } from "../proof/format.js";
import { caption } from "./caption.js";
import { Seat } from "./seat.js";

const MOVEMENT = { duration: 380, easing: "cubic-bezier(.2, .7, .3, 1)", fill: "backwards" };
const BETWEEN_LAPS = 130;
const CARD_SIZES = [1, 0.88, 0.76, 0.66, 0.56];

export class Tabletop {
  node = element("section", { class: "felt", "aria-label": "The card table", hidden: true });
  #deck = element("div", { class: "deck", "aria-hidden": "true" });
  #caption = element("div", { class: "caption", "aria-live": "polite", "aria-atomic": "true" });
  #seats = new Map();
  #layout = "";
  #size = 0;

  /**
   * `own` is the viewer's seat, and `told` has by seat the hands that only the viewer knows.
   * `dealing` lets new cards fly.
   */
  draw(state, { own = 0, told = new Map(), dealing = false } = {}) {
    this.node.hidden = !state.settings;
    if (!state.settings) return;
    this.#layOut(state, own);
    this.node.classList.toggle("scored", Boolean(state.result));
    this.node.classList.toggle("over", Boolean(state.ending));
    const laid = [...this.#seats].flatMap(([at, seat]) => seat.draw(state, own, told.get(at)));
    refill(this.#caption, caption(state, own));
    this.#shrinkToFit();
    if (dealing && !wantsStillness()) laid.forEach((card) => this.#move(card, state.isBetting));
  }

  /** The share of the turn's time that is left, for the bar under the seat in turn. */
  showTimeLeft(share) {
    this.node.style.setProperty("--time-left", Math.max(0, Math.min(1, share)) || 0);
  }

  /** Call when the room for the felt has changed. */
  refit() {
    this.#size = 0;
    this.#shrinkToFit();
  }

  // Cards do not grow again by themselves, or they would swell and shrink with every result.
  #shrinkToFit() {
    const sides = [...this.node.querySelectorAll(".side")];
    for (; ; this.#size++) {
      this.node.style.setProperty("--fit", CARD_SIZES[this.#size]);
      if (this.#size === CARD_SIZES.length - 1 || !sides.some(overflows)) break;
    }
    for (const side of sides) {
      side.tabIndex = side.classList.toggle("crowded", overflows(side)) ? 0 : -1;
    }
  }

  #layOut(state, own) {
    const players = placesAt(state);
    const [far, near] = seating(players, own, state.hasDealer);
    const layout = `${far} ${near} ${own}`;
    if (layout === this.#layout) return;
    [this.#layout, this.#size] = [layout, 0];
    const seatOf = (at) => this.#seats.get(at) ?? new Seat(at, state.settings.hand_size);
    this.#seats = new Map([...far, ...near].map((at) => [at, seatOf(at)]));
    const crowd = this.#seats.size;
    this.node.dataset.crowd = crowd > 8 ? "many" : crowd > 4 ? "some" : crowd > 2 ? "few" : "two";
    const nodes = (side) => side.map((at) => this.#seats.get(at).node);
    fill(
      this.node,
      element("div", { class: "side far" }, nodes(far)),
      element("div", { class: "middle" }, this.#deck, this.#caption),
      element("div", { class: "side near" }, nodes(near)),
    );
  }

  #move({ node, place, turned }, allAtOnce) {
    const timing = { ...MOVEMENT, delay: turned || allAtOnce ? place * BETWEEN_LAPS : 0 };
    if (turned) return node.animate([{ scale: "0 1", offset: 0 }], timing);
    const [from, to] = [this.#deck, node].map((each) => each.getBoundingClientRect());
    const translate = `${from.x - to.x}px ${from.y - to.y}px`;
    node.animate([{ translate, rotate: "-25deg", scale: "0.2 0.8", offset: 0 }], timing);
  }
}

/** Measured by the last seat, since cards in flight would count towards `scrollHeight`. */
function overflows(side) {
  const bottom = (node) => node?.getBoundingClientRect().bottom;
  return bottom(side.lastElementChild) + side.scrollTop > bottom(side) + 1;
}

/** The seats to draw. Numbers beyond the last seat are the empty places that a round still needs. */
function placesAt(state) {
  const { seats, settings } = state;
  const taken = seats.filter((seat) => !seat.gone || seat.inRound).map((seat) => seat.player);
  const enough = settings.table ? state.enough : settings.players;
  const needed = Math.max(0, enough - state.present.length);
  const empty = state.ending && settings.play ? [] : upTo(needed);
  return [...taken, ...empty.map((place) => seats.length + place)];
}

/** The far side from left to right, and the near side from right to left. */
function seating(players, own, hasDealer) {
  const place = players.indexOf(own);
  if (place < 0 && hasDealer) return [[DEALER], players];
  const half = Math.ceil(players.length / 2);
  if (place < 0) return [players.slice(0, half), players.slice(half)];
  const others = [...players.slice(place + 1), ...players.slice(0, place)];
  return [hasDealer ? others.toSpliced(others.length >> 1, 0, DEALER) : others, [own]];
}

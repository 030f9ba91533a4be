// One place at the felt: a player's, the dealer's, or an empty one.

import { element, fill, refill } from "../lib/dom.js";
import { counted, figure, signed } from "../lib/words.js";
import { categoryName } from "../narration/hands.js";
import { isChampion } from "../narration/results.js";
import { DEALER } from "../proof/format.js";
import { cardName, drawBack, drawCard } from "./card.js";

const FACE_DOWN = "face down";
const SUIT_SIGNS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const OUT = {
  fold: "folded",
  lose: "lost",
  leave: "left",
  timeout: "timed out",
  withhold: "no reveal",
};
const DID = { bet: "bet", raise: "raised", sideshow: "sideshow", refuse: "refused", play: "plays" };

export class Seat {
  #plate = element("div", { class: "plate" });
  #note = element("div", { class: "note" });
  #laid = [];

  constructor(player, handSize) {
    this.player = player;
    this.slots = Array.from({ length: handSize }, () => element("div", { class: "slot" }));
    this.node = element(
      "div",
      {
        class: "seat",
        role: "group",
        "aria-label": player === DEALER ? "Dealer" : `Seat ${player}`,
      },
      this.#plate,
      element("div", { class: "hand" }, this.slots),
      this.#note,
    );
  }

  /** `told` is a hand that only the viewer has been shown. Returns the cards newly laid down. */
  draw(state, own, told) {
    const { player } = this;
    const seat = state.seat(player);
    const isDealer = player === DEALER;
    const states = {
      empty: !seat && !isDealer,
      dealer: isDealer,
      mine: !isDealer && player === own,
      winner: isWinner(state, player),
      champion: isChampion(state, player),
      turn: !isDealer && state.inTurn === player,
      out: seat && (seat.out || seat.gone || (state.isBetting && !seat.inRound)),
    };
    for (const [name, holds] of Object.entries(states)) this.node.classList.toggle(name, !!holds);
    const open = state.handOf(player);
    const hand = open.cards.length ? open : told;
    refill(this.#plate, seat ? plate(state, seat, own) : label(isDealer ? "Dealer" : "Empty seat"));
    refill(this.#note, seat ? note(state, seat) : kindOf(state, player));
    // A hand that was not shown stays face down after its round, too.
    const hasCards = state.hasChips && (isDealer ? state.isBetting : seat?.inRound);
    return this.#lay(state, hand ?? { cards: hasCards ? this.slots.map(() => FACE_DOWN) : [] });
  }

  #lay(state, { cards, counted: three }) {
    const laid = [];
    this.slots.forEach((slot, place) => {
      const card = cards[place];
      const playsAs = three?.find((each) => each.place === place)?.card;
      const standIn = playsAs !== card && playsAs;
      slot.classList.toggle("spare", Boolean(three) && !playsAs);
      const [before, now] = [this.#laid[place], { card, standIn, round: state.shown?.number }];
      if (JSON.stringify(before) === JSON.stringify(now)) return;
      this.#laid[place] = now;
      fill(
        slot,
        card && (card === FACE_DOWN ? drawBack() : drawCard(card)),
        standIn && tag(standIn),
      );
      const wasHere = before?.round === now.round && before?.card;
      if (card && wasHere !== card) laid.push({ node: slot.firstChild, place, turned: !!wasHere });
    });
    return laid;
  }
}

/** Someone can win a side pot and still lose by the round, and gets no star for that. */
function isWinner({ result }, player) {
  return result?.winners.includes(player) && (!result.gains || result.gains.get(player) > 0);
}

function kindOf(state, player) {
  const { category } = state.handOf(player);
  return category && categoryName(category, state.rules, state.play);
}

function tag(card) {
  const attributes = { class: "stand-in", role: "img", "aria-label": `as the ${cardName(card)}` };
  return element("span", attributes, card.slice(0, -1), SUIT_SIGNS[card.at(-1)]);
}

function label(name) {
  return element("bdi", { class: "name", title: name }, name);
}

function plate(state, { player, name, key, bot, wins, chips }, own) {
  const { play, table } = state.settings;
  const saysBot = /^Bot \d+$/.test(name);
  const tags = [
    player === own && "you",
    bot && !saysBot && "bot",
    play && table && !key && !bot && "unsigned",
  ];
  const [score, unit] = state.hasChips ? [chips, "chip"] : [wins, "win"];
  const scoring = { class: `score ${unit}s`, role: "img", "aria-label": counted(score, unit) };
  return [
    element("span", { class: "number", "aria-hidden": "true" }, player),
    label(name ?? `Player ${player}`),
    tags.map((text) => text && element("span", { class: `tag ${text}` }, text)),
    (state.hasChips || wins > 0) && element("span", scoring, figure(score)),
  ];
}

function note(state, seat) {
  if (state.isBetting && seat.inRound) return inPlay(state, seat);
  const between = !state.ending && betweenRounds(state, seat);
  if (!state.result || !seat.inRound) return between || (seat.gone && "left");
  const { winners, gains } = state.result;
  const { player, out } = seat;
  const prize = gains ? signed(gains.get(player)) : winners.length > 1 ? "Tied" : "Winner";
  const lead = isWinner(state, player) ? element("strong", {}, `★ ${prize}`) : gains && prize;
  const worth =
    (out === "lose" || !out) && kindOf(state, player) ? kindOf(state, player) : OUT[out];
  return [
    [lead, lead && worth && " · ", worth],
    between && [" ", element("span", { class: "next" }, between)],
  ];
}

function betweenRounds(state, { gone, canPay, sittingOut, committed, bot }) {
  if (gone) return gone.what === "left" ? "left" : "removed";
  if (!canPay) return !state.result && "out of chips";
  if (state.isBetting) return sittingOut ? "sitting out" : "in next round";
  return committed ? !bot && "ready" : sittingOut && "sitting out";
}

function inPlay(state, { out, chips, seen, steps, staked }) {
  if (out) return OUT[out];
  if (state.hasDealer) {
    const played = steps.some(({ word }) => word === "play");
    return `${played ? "plays" : "wagers"} ${figure(staked)}`;
  }
  const last = steps.findLast(({ word }) => word !== "look");
  const did = chips
    ? DID[last.word] && `${DID[last.word]} ${last.cost ? figure(last.cost) : ""}`
    : "all in";
  return [seen ? "seen" : "blind", did && [" · ", element("strong", {}, did.trim())]];
}

// One round of each play of format 2, from the last reveal to the payout.

import { Fault, insist, who } from "./faults.js";
import { ascending, best, DEALER, RANKS } from "./format.js";
import { rankOf } from "./ranking.js";

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** A showdown, and what the other plays share. `chips` is the game's Map from seat to chips. */
class Showdown {
  folded = new Set();
  inTurn = null; // No one, once the act phase is over.
  turn = 0;

  constructor(settings, round, chips) {
    this.settings = settings;
    this.round = round;
    this.chips = chips;
    this.order = round.players;
  }

  get dealtTo() {
    return this.order;
  }

  /** `gone` are the seats that left after their reveal. */
  begin(seq, gone) {
    for (const player of gone) this.drop(seq, player, "leave");
  }

  step(seq, player, word, cost = 0) {
    this.round.steps.push({ seq, player, word, cost });
    if (cost) this.chips.set(player, this.chips.get(player) - cost);
    return this.round.steps.at(-1);
  }

  drop(seq, player, word) {
    this.step(seq, player, word);
    this.folded.add(player);
  }

  giveTurn(player) {
    this.inTurn = player ?? null;
    this.turn++;
  }

  isIn(player) {
    return this.order.includes(player) && !this.folded.has(player);
  }

  strength(player) {
    return this.round.hands.get(player).strength;
  }

  bestOf(players) {
    const standing = players.filter((player) => this.isIn(player));
    return best(standing, (player) => this.strength(player));
  }

  settle() {
    return { winners: this.bestOf(this.order) };
  }

  /** Hands out `takings`, a Map by seat, and gives each of the round's seats' gain. */
  pay(takings) {
    const gains = new Map(this.round.players.map((player) => [player, takings.get(player) ?? 0]));
    for (const [player, taken] of gains) this.chips.set(player, this.chips.get(player) + taken);
    for (const { player, cost } of this.round.steps) gains.set(player, gains.get(player) - cost);
    return gains;
  }
}

class PotGame extends Showdown {
  stake = this.settings.boot;
  #seen = new Set();
  pots = [0]; // The last is open, and may be empty.
  #lastPotOf = new Map(); // For each seat that is all in.
  asker = null;
  #show = null;
  #sideshows = [];

  constructor(settings, round, chips) {
    super(settings, round, chips);
    const first = (round.number - 1) % this.order.length;
    this.order = [...this.order.slice(first), ...this.order.slice(0, first)];
  }

  begin(seq, gone) {
    for (const player of this.order) this.#putIn(seq, player, "boot", this.settings.boot);
    this.#closePotOnAllIn();
    super.begin(seq, gone);
    this.#passTurn(this.#active[0]);
  }

  get #active() {
    return this.order.filter((player) => this.isIn(player) && !this.#lastPotOf.has(player));
  }

  get #isOver() {
    const isAtLimit = total(this.pots) >= this.settings.pot_limit;
    return Boolean(this.#show) || this.#active.length < 2 || isAtLimit;
  }

  /** The active seats, going round from the one after `player`. */
  #activeAfter(player) {
    const [place, active] = [this.order.indexOf(player), this.#active];
    const others = [...this.order.slice(place + 1), ...this.order.slice(0, place)];
    return others.filter((other) => active.includes(other));
  }

  #passTurn(player) {
    this.giveTurn(this.#isOver ? null : player);
  }

  #endTurn() {
    const from = this.asker ?? this.inTurn;
    this.asker = null;
    this.#passTurn(this.#activeAfter(from)[0]);
  }

  #putIn(seq, player, word, cost) {
    this.step(seq, player, word, cost);
    this.pots[this.pots.length - 1] += cost;
  }

  #closePotOnAllIn() {
    const spent = this.#active.filter((player) => !this.chips.get(player));
    for (const player of spent) this.#lastPotOf.set(player, this.pots.length - 1);
    if (spent.length) this.pots.push(0);
  }

  /** A Map from each action that the seat may take to its cost. */
  options(player) {
    const options = new Map();
    if (this.isIn(player) && !this.#seen.has(player)) options.set("look", 0);
    if (player !== this.inTurn) return options;
    if (this.asker) return options.set("accept", 0).set("refuse", 0);
    const [has, seen, others] = [
      this.chips.get(player),
      this.#seen.has(player),
      this.#activeAfter(player),
    ];
    const bet = seen ? 2 * this.stake : this.stake;
    const othersSeen = others.every((other) => this.#seen.has(other));
    const isBrag = this.settings.play === "brag";
    const show = isBrag ? 2 * bet : bet;
    options.set("fold", 0).set("bet", Math.min(bet, has));
    if (has >= 2 * bet) options.set("raise", 2 * bet);
    if (others.length === 1 && (!seen || othersSeen) && has >= show) options.set("show", show);
    if (others.length > 1 && !isBrag && seen && othersSeen && has > bet)
      options.set("sideshow", bet);
    return options;
  }

  /** After `accept`, the turn lasts until `settleSideshow`. */
  act(seq, player, action, cost) {
    this.#putIn(seq, player, action, cost);
    if (action === "look") this.#seen.add(player);
    if (action === "look" || action === "accept") return;
    if (action === "sideshow") {
      this.asker = player;
      const asked = this.#activeAfter(player).at(-1);
      this.round.steps.at(-1).asks = asked;
      return this.#passTurn(asked);
    }
    if (action === "fold") this.folded.add(player);
    if (action === "raise") this.stake *= 2;
    if (action === "show") this.#show = [player, this.#activeAfter(player)[0]];
    this.#closePotOnAllIn();
    this.#endTurn();
  }

  settleSideshow(seq, loser) {
    const pair = [this.asker, this.inTurn];
    insist(pair.includes(loser), `${who(loser)} took no part in the sideshow`);
    this.#sideshows.push({ seq, pair, loser });
    this.drop(seq, loser, "lose");
    this.#endTurn();
  }

  timeOut(player) {
    if (!this.asker) this.folded.add(player);
    this.#endTurn();
  }

  leave(seq, player) {
    if (!this.isIn(player)) return;
    this.drop(seq, player, "leave");
    if (player === this.inTurn || player === this.asker || this.#isOver) this.#endTurn();
  }

  /** A tie goes against the one who paid. */
  #loserOf([payer, other]) {
    return this.strength(payer) > this.strength(other) ? other : payer;
  }

  settle(seq) {
    const lie = this.#sideshows.find(({ pair, loser }) => loser !== this.#loserOf(pair));
    if (lie) {
      const words = `it says that ${who(lie.loser)} lost the sideshow, but the cards say otherwise`;
      throw new Fault(words, undefined, lie.seq);
    }
    if (this.#show) this.drop(seq, this.#loserOf(this.#show), "lose");
    const pots = this.pots
      .map((chips, place) => this.#share(chips, place))
      .filter((pot) => pot.chips);
    const takings = new Map();
    for (const [player, chips] of pots.flatMap(({ paid }) => [...paid])) {
      takings.set(player, (takings.get(player) ?? 0) + chips);
    }
    return { winners: ascending(takings.keys()), gains: this.pay(takings), pots };
  }

  #share(chips, place) {
    const takers = this.bestOf(
      this.order.filter((each) => place <= (this.#lastPotOf.get(each) ?? place)),
    );
    const [each, odd] = [Math.floor(chips / takers.length), chips % takers.length];
    const shares = takers.map((player, rank) => [player, each + (rank < odd ? 1 : 0)]);
    return { chips, paid: new Map(shares.filter(([, share]) => share)) };
  }
}

class DealerGame extends Showdown {
  #wagers;

  get dealtTo() {
    return [...this.order, DEALER];
  }

  begin(seq, gone, wagers) {
    this.#wagers = wagers;
    for (const player of this.order) {
      const { ante, pair_plus: pairPlus } = wagers.get(player);
      this.step(seq, player, "ante", ante);
      if (pairPlus) this.step(seq, player, "pair-plus", pairPlus);
    }
    super.begin(seq, gone);
    this.#endTurn();
  }

  #endTurn() {
    this.giveTurn(this.order.find((player) => player > (this.inTurn ?? 0) && this.isIn(player)));
  }

  options(player) {
    if (player !== this.inTurn) return new Map();
    return new Map(Object.entries({ fold: 0, play: this.#wagers.get(player).ante }));
  }

  act(seq, player, action, cost) {
    this.step(seq, player, action, cost);
    if (action === "fold") this.folded.add(player);
    this.#endTurn();
  }

  timeOut(player) {
    this.folded.add(player);
    this.#endTurn();
  }

  leave(seq, player) {
    if (!this.isIn(player)) return;
    this.drop(seq, player, "leave");
    if (player === this.inTurn) this.#endTurn();
  }

  settle() {
    const { category, cards } = this.round.hands.get(DEALER);
    const isHigh = (card) => RANKS.indexOf(rankOf(card)) >= RANKS.indexOf("Q");
    const dealerQualifies = category !== "high card" || cards.some(isHigh);
    const playing = this.order.filter((player) => this.isIn(player));
    const payouts = new Map(playing.map((each) => [each, this.#payout(each, dealerQualifies)]));
    const takings = playing.map((player) => {
      const { ante, pair_plus: pairPlus } = this.#wagers.get(player);
      return [player, total(Object.values(payouts.get(player))) + 2 * ante + pairPlus];
    });
    const gains = this.pay(new Map(takings));
    const winners = this.order.filter((player) => gains.get(player) > 0);
    return { winners, gains, pots: [], payouts, dealerQualifies };
  }

  /** What each wager of a seat that played wins, or loses. */
  #payout(player, dealerQualifies) {
    const { ante, pair_plus: pairPlus } = this.#wagers.get(player);
    const { category } = this.round.hands.get(player);
    const { pays } = this.settings;
    const lead = Math.sign(this.strength(player) - this.strength(DEALER));
    return {
      ante: dealerQualifies ? lead * ante : ante,
      play: dealerQualifies ? lead * ante : 0,
      bonus: ante * (pays.ante_bonus[category] ?? 0),
      pairPlus: pairPlus * (pays.pair_plus[category] ?? -1),
    };
  }
}

/** The class of a play's rounds, how many seats make one, and the chips that a seat needs. */
export function playOf({ play, boot }) {
  if (play === "showdown") return { Round: Showdown, enough: 2, price: 0 };
  if (play === "three-card-poker") return { Round: DealerGame, enough: 1, price: 2 };
  return { Round: PotGame, enough: 2, price: boot };
}

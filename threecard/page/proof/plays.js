// One round of each play, from the end of the reveal phase to the payout.

import { Fault, insist, RULES, who } from "./faults.js";
import { ascending, best, DEALER, RANKS } from "./format.js";
import { rankOf } from "./ranking.js";

const total = (numbers) => [...numbers].reduce((sum, number) => sum + number, 0);

/** A showdown, and what the other plays share. */
class Showdown {
  folded = new Set();
  inTurn = null; // No one, once the act phase is over.
  turn = 0;
  /** What the house said before the deck was disclosed: {claim, about which seats, isTrue(hands)}. */
  claims = [];

  constructor(account, round) {
    this.account = account;
    this.settings = account.settings;
    this.round = round;
    this.order = round.order = this.turnOrder();
    this.staked = new Map(round.players.map((player) => [player, 0]));
  }

  turnOrder() {
    return this.round.players;
  }

  get dealtTo() {
    return this.order;
  }

  get standing() {
    return this.order.filter((player) => !this.folded.has(player));
  }

  /** `gone` are the seats that are folded from the start. */
  begin(seq, gone) {
    for (const player of gone)
      this.drop(seq, player, this.round.withheld.includes(player) ? "withhold" : "leave");
  }

  step(seq, player, word, cost = 0) {
    this.round.steps.push({ seq, player, word, cost });
    this.account.seat(player).chips -= cost;
    this.staked.set(player, this.staked.get(player) + cost);
    return this.round.steps.at(-1);
  }

  drop(seq, player, word) {
    this.folded.add(player);
    return this.step(seq, player, word);
  }

  giveTurn(player) {
    this.inTurn = player ?? null;
    this.turn++;
  }

  isIn(player) {
    return this.standing.includes(player);
  }

  strength(player) {
    return this.round.hands.get(player).strength;
  }

  /** A lone seat's hand is not looked at: in a sealed round it is not known. */
  bestOf(players) {
    return players.length < 2 ? players : best(players, (player) => this.strength(player));
  }

  /** `hands` are those that the disclosed deck gives. */
  checkClaims(hands) {
    const { claim, about } = this.claims.find(({ isTrue }) => !isTrue(hands)) ?? {};
    if (!claim) return;
    const held = about.map((player) => `${who(player)} ${hands.get(player).cards.join(" ")}`);
    throw new Fault(
      `it is untrue, for the deck gives ${held.join(" and ")}`,
      RULES,
      "untrue",
      claim,
    );
  }

  /** The round's result, which is stated at `seq`. It moves no chips. */
  settle() {
    return { winners: this.bestOf(this.standing) };
  }

  /** With no `gains`, each seat gets back what it staked. */
  payOut({ gains }) {
    for (const [player, staked] of this.staked)
      this.account.seat(player).chips += staked + (gains?.get(player) ?? 0);
  }
}

class PotGame extends Showdown {
  stake = this.settings.boot;
  asker = null;
  owing = new Set(); // The seats that have yet to answer an all-in.
  #seen = new Set();
  #reach = new Map(); // For each seat that is all in, the most that it can win from each seat.
  #show = null;

  turnOrder() {
    const { number, players } = this.round;
    const [began] = this.account.rounds.findLast((round) => round.order.length)?.order ?? [0];
    const next = players.findIndex((player) => player > began);
    const first = this.settings.format === 2 ? (number - 1) % players.length : Math.max(next, 0);
    return [...players.slice(first), ...players.slice(0, first)];
  }

  begin(seq, gone) {
    const boots = this.order.map((player) => this.step(seq, player, "boot", this.settings.boot));
    for (const { player, allIn } of boots) if (allIn) this.#goAllIn(player, 0);
    super.begin(seq, gone);
    this.#passTurn(this.#active[0]);
  }

  step(seq, player, word, cost = 0) {
    const step = super.step(seq, player, word, cost);
    step.blind = cost > 0 && word !== "boot" && !this.#seen.has(player);
    step.allIn = cost > 0 && !this.account.seat(player).chips;
    if (this.asker && ["accept", "refuse", "timeout"].includes(word)) step.against = this.asker;
    return step;
  }

  get #active() {
    return this.standing.filter((player) => !this.#reach.has(player));
  }

  get #isOver() {
    if (this.#show || total(this.staked.values()) >= this.settings.pot_limit) return true;
    const [one, another] = this.#active;
    return !another && !(this.owing.has(one) && this.standing.length > 1);
  }

  /** The other active seats, going round from the one after `player`. */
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

  /** `answer` is how much more the seat can win from each of those that are active. */
  #goAllIn(player, answer) {
    const rivals = answer ? this.#activeAfter(player) : [];
    const reach = new Map(this.staked);
    for (const rival of rivals) {
      reach.set(rival, reach.get(rival) + answer);
      this.owing.add(rival);
    }
    this.#reach.set(player, reach);
  }

  /** A Map from each action that the seat may take to its cost. */
  options(player) {
    const options = new Map();
    if (this.isIn(player) && !this.#seen.has(player)) options.set("look", 0);
    if (player !== this.inTurn) return options;
    if (this.asker) return options.set("accept", 0).set("refuse", 0);
    const has = this.account.seat(player).chips;
    const [seen, others] = [this.#seen.has(player), this.#activeAfter(player)];
    const bet = seen ? 2 * this.stake : this.stake;
    const othersSeen = others.every((other) => this.#seen.has(other));
    const isBrag = this.settings.play === "brag";
    const show = isBrag ? 2 * bet : bet;
    options.set("fold", 0).set("bet", Math.min(bet, has));
    if (others.length && has >= 2 * bet) options.set("raise", 2 * bet);
    if (others.length === 1 && (!seen || othersSeen) && has >= show) options.set("show", show);
    if (others.length > 1 && !isBrag && seen && othersSeen && has > bet)
      options.set("sideshow", bet);
    return options;
  }

  /** After `accept`, the turn lasts until `settleSideshow`. */
  act(seq, player, action, cost) {
    const step = this.step(seq, player, action, cost);
    if (cost) this.owing.delete(player);
    if (action === "look") this.#seen.add(player);
    if (action === "look" || action === "accept") return;
    if (action === "show" || action === "sideshow") step.against = this.#activeAfter(player).at(-1);
    if (action === "sideshow") {
      this.asker = player;
      return this.#passTurn(step.against);
    }
    if (action === "fold") this.folded.add(player);
    if (action === "raise") this.stake *= 2;
    if (action === "show") this.#show = [player, step.against];
    if (step.allIn) this.#goAllIn(player, this.settings.format === 2 ? 0 : cost);
    this.#endTurn();
  }

  settleSideshow(claim) {
    const [pair, { loser }] = [[this.asker, this.inTurn], claim.data];
    insist(pair.includes(loser), `${who(loser)} took no part in the sideshow`);
    this.claims.push({ claim, about: pair, isTrue: (hands) => loser === loserOf(pair, hands) });
    this.round.sideshows.push({ pair, loser });
    this.#lose(claim.seq, loser, pair);
    this.#endTurn();
  }

  #lose(seq, loser, pair) {
    this.drop(seq, loser, "lose").against = pair.find((player) => player !== loser);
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

  /** The seats whose hands must be compared, ascending. */
  get toShow() {
    return this.standing.length > 1 ? ascending(this.standing) : [];
  }

  settle(seq) {
    if (this.#show) this.#lose(seq, loserOf(this.#show, this.round.hands), this.#show);
    const isFormat2 = this.settings.format === 2;
    const pots = (isFormat2 ? this.#potsAsClosed() : this.#potsByOwners()).map(shared);
    const taken = (player) => total(pots.map(({ paid }) => paid.get(player) ?? 0));
    const beatsAnother = (player) =>
      pots.some((pot) => pot.owners.includes(player) && pot.stakers.some((it) => it !== player));
    const { players } = this.round;
    return {
      winners: players.filter((player) => taken(player) && (isFormat2 || beatsAnother(player))),
      gains: new Map(players.map((player) => [player, taken(player) - this.staked.get(player)])),
      pots,
    };
  }

  /** The seats that can win what `stakes` has of each seat's chips. */
  #rivalsFor(stakes) {
    const reaches = (reach) => [...stakes].every(([staker, chips]) => chips <= reach.get(staker));
    return this.standing.filter((each) => !this.#reach.has(each) || reaches(this.#reach.get(each)));
  }

  /** Format 2 closes a pot at each all-in. */
  #potsAsClosed() {
    const closings = [...this.#reach.values(), this.staked];
    const pots = closings.map((stakes, at) => {
      const chips = total(stakes.values()) - total(closings[at - 1]?.values() ?? []);
      const rivals = this.#rivalsFor(stakes);
      return { chips, rivals, owners: this.bestOf(rivals), returned: false };
    });
    return pots.filter((pot) => pot.chips);
  }

  /** Each stake is cut where an all-in seat's reach ends, and parts with the same owners join. */
  #potsByOwners() {
    const pots = new Map();
    for (const [staker, stake] of this.staked) {
      const cuts = [...this.#reach.values()].map((reach) => Math.min(stake, reach.get(staker)));
      const ends = ascending(new Set([...cuts, stake]));
      for (const [at, end] of ends.entries()) {
        const rivals = this.#rivalsFor([[staker, end]]);
        const owners = rivals.length ? this.bestOf(rivals) : [staker];
        // Seats have up to four digits, so these keys sort as the lists do.
        const key = ascending(owners)
          .map((owner) => `${owner}`.padStart(4, "0"))
          .join("");
        const pot = pots.get(key) ?? { chips: 0, rivals: [], owners, stakers: [], returned: true };
        pot.stakers.push(staker);
        pot.chips += end - (ends[at - 1] ?? 0);
        pot.rivals = ascending(new Set([...pot.rivals, ...rivals]));
        pot.returned &&= owners.every((owner) => owner === staker);
        pots.set(key, pot);
      }
    }
    const byOwners = [...pots.keys()].sort().map((key) => pots.get(key));
    return byOwners.sort((one, other) => other.rivals.length - one.rivals.length);
  }
}

/** The first sideshow whose loser is belied by these hands, each {round, player, cards}, in words. */
export function falseSideshow(account, told) {
  for (const number of new Set(told.map((hand) => hand.round))) {
    const { ranking, sideshows = [] } = account.rounds[number - 1] ?? {};
    const own = told.filter((it) => it.round === number);
    for (const { pair, loser } of sideshows) {
      const cards = pair.map((player) => own.find((it) => it.player === player)?.cards);
      if (!cards.every((each) => each?.length === account.settings.hand_size)) continue;
      const hands = new Map(pair.map((player, at) => [player, ranking.judge(cards[at])]));
      const what = `${account.nameOf(loser)} lost a sideshow in round ${number}`;
      if (loser !== loserOf(pair, hands)) return `it said that ${what}, against the cards it told`;
    }
  }
  return null;
}

/** A tie goes against the one who paid. */
function loserOf([payer, other], hands) {
  return hands.get(payer).strength > hands.get(other).strength ? other : payer;
}

/** The pot, with what each of its owners is `paid`. They are in turn order. */
function shared(pot) {
  const { chips, owners } = pot;
  const [each, odd] = [Math.floor(chips / owners.length), chips % owners.length];
  const shares = owners.map((player, rank) => [player, each + (rank < odd ? 1 : 0)]);
  return { ...pot, paid: new Map(shares.filter(([, share]) => share)) };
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
    this.giveTurn(this.standing.find((player) => player > (this.inTurn ?? 0)));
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
    const payouts = new Map(this.standing.map((it) => [it, this.#payout(it, dealerQualifies)]));
    const gain = (player) =>
      payouts.has(player) ? total(Object.values(payouts.get(player))) : -this.staked.get(player);
    const gains = new Map(this.order.map((player) => [player, gain(player)]));
    const winners = this.order.filter((player) => gain(player) > 0);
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
      pairPlus: pairPlus && pairPlus * (pays.pair_plus[category] ?? -1),
    };
  }
}

/** The class of a play's rounds, how many seats make one, and the chips that a seat needs. */
export function playOf({ play, boot }) {
  if (play === "showdown") return { Round: Showdown, enough: 2, price: 0 };
  if (play === "three-card-poker") return { Round: DealerGame, enough: 1, price: 2 };
  return { Round: PotGame, enough: 2, price: boot };
}

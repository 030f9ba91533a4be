// What refereeing either kind of game needs. A referee is a generator that reads like the game: each
// `yield` waits for one event. It yields the type that is due, or AT_REST where an append may end.

import { COMMITMENTS, Fault, insist, insistOnKeys, insistOnShape } from "./faults.js";
import { isSame, RULES, shown, SHUFFLE, who } from "./faults.js";
import { commitmentTo, DEALER, fitsInDeck, freshDeck, HOUSE } from "./format.js";
import { isCards, isHex, isText } from "./format.js";
import { Ranking } from "./ranking.js";
import { mt19937Shuffle, sha256Shuffle } from "./shuffles.js";

export const AT_REST = null;

const NOUNS = new Map([
  ["GameStarted", "the game's start"],
  ["PlayerJoined", "a player joining"],
  ["PlayerReturned", "a player's return"],
  ["PlayerSatOut", "a player sitting out"],
  ["ChipsBought", "a purchase of chips"],
  ["SeedCommitted", "a commitment"],
  ["WagerPlaced", "a wager"],
  ["RoundStarted", "the round's start"],
  ["SeedRevealed", "a reveal"],
  ["PlayerActed", "a player's action"],
  ["SideshowSettled", "a sideshow's outcome"],
  ["PlayerLeft", "a player leaving"],
  ["DeadlineMissed", "a missed deadline"],
  ["PlayerRemoved", "a player's removal"],
  ["RoundCalledOff", "a round being called off"],
  ["HandShown", "a shown hand"],
  ["RoundSettled", "the round's settlement"],
  ["DeckShuffled", "a shuffle"],
  ["DeckStacked", "a stacked deck"],
  ["CardDealt", "a card"],
  ["RoundScored", "the round's result"],
  ["CloseRequested", "a request to close"],
  ["TablePaused", "a pause"],
  ["TableResumed", "the end of a pause"],
  ["RemovalRequested", "a request to remove a player"],
  ["RulesChanged", "a change of rules"],
  ["PlayStopped", "the end of play"],
  ["GameEnded", "the game's end"],
  ["GameAbandoned", "the game's abandonment"],
  ["GameVoided", "a void"],
]);

export const nounFor = (type) => NOUNS.get(type) ?? `of the unknown type ${shown(type)}`;

const seats = (list) => (Array.isArray(list) && list.map(who).join(" and ")) || "no one";

const DIFFERENCES = {
  card: (is, due) => `the card is ${shown(is)}, but the deck gives ${shown(due)}`,
  player: (is, due) => `it is for ${who(is)}, but should be for ${who(due)}`,
  winners: (is, due) => `it gives the win to ${seats(is)}, but it belongs to ${seats(due)}`,
  waiting_for: (is, due) => `it blames ${seats(is)}, but the table was waiting for ${seats(due)}`,
  report(is, due) {
    const [lines, dueLines] = [typeof is === "string" ? is : "", due].map((text) =>
      text.split("\n"),
    );
    const at = [...dueLines, ""].findIndex((line, place) => line !== lines[place]);
    return `the report says ${shown(lines.at(at) ?? "")} where ${shown(dueLines[at] ?? "")} is due`;
  },
};

/** Holds an event's data to the values that the rules give. */
export function compare({ type, data }, wanted, check = RULES) {
  for (const [key, due] of Object.entries(wanted)) {
    if (isSame(data[key], due)) continue;
    const plainly = () => `its ${shown(key)} is ${shown(data[key])}, but should be ${shown(due)}`;
    throw new Fault((DIFFERENCES[key] ?? plainly)(data[key], due), check, { type, data: wanted });
  }
}

export function misplaced({ type }, when) {
  return new Fault(`it is ${nounFor(type)}, which cannot come ${when}`);
}

export function insistOnType(event, type, check = RULES) {
  insist(event.type === type, `it is ${nounFor(event.type)}, but ${nounFor(type)} is due`, check);
  return event;
}

export function* next(type, check) {
  return insistOnType(yield type, type, check);
}

/** The rules leave nothing in this event to choice. */
export function insistOnData(event, wanted, check) {
  insistOnKeys(event.data, Object.keys(wanted), check);
  compare(event, wanted, check);
  return event;
}

export function* due(type, wanted, check) {
  return insistOnData(yield* next(type, check), wanted, check);
}

export class Referee {
  seedsMatched = 0;
  cardsCompared = 0;
  deckSort = null; // "sha256-v1", "mt19937" or "stacked"
  undealt = []; // The next card is the last.
  round = null; // The one that is being played or disclosed.
  #seedsUsed = new Set();
  #lastSeed = null;

  constructor(account) {
    this.account = account;
    this.settings = account.settings;
    account.rules = this.settings.rules;
    this.ranking = new Ranking(account.rules);
  }

  /** The round keeps the rules that are now in force. */
  fixRules() {
    Object.assign(this.round, { rules: this.account.rules, ranking: this.ranking });
  }

  /** The move that begins a table's next append. */
  *awaitMove(waiting) {
    this.account.waiting = waiting;
    const move = yield AT_REST;
    this.account.waiting = null;
    return move;
  }

  matchSeed(player, seed, commitment) {
    const fits = isHex(seed) && commitmentTo(seed) === commitment;
    insist(fits, `the seed does not match the commitment of ${who(player)}`, COMMITMENTS);
    this.seedsMatched++;
  }

  /** A table's deck. `seeds` are the players', in seat order. */
  shuffleAtTable(event, commitment, seeds) {
    const { data } = insistOnType(event, "DeckShuffled", SHUFFLE);
    insistOnKeys(data, ["algorithm", "seed"], SHUFFLE);
    compare(event, { algorithm: "sha256-v1" }, SHUFFLE);
    this.matchSeed(HOUSE, data.seed, commitment);
    this.#useDeck(data.algorithm, () => this.#hashed(data.seed, seeds));
  }

  /** A deck away from a table. `stackFits` says whether a stacked deck of some length may be used. */
  takeDeck(event, stackFits) {
    const { type, data } = event;
    if (type === "DeckStacked") {
      return this.#useDeck("stacked", () => this.#stacked(data, stackFits));
    }
    insistOnType(event, "DeckShuffled", SHUFFLE);
    const algorithm = (name) => name === "sha256-v1" || name === "mt19937";
    insistOnShape(data, { algorithm, seed: (seed) => typeof seed === "string" }, SHUFFLE);
    this.#useDeck(data.algorithm, () =>
      data.algorithm === "mt19937" ? this.#twisted(data.seed) : this.#hashed(data.seed, []),
    );
  }

  #useDeck(sort, cards) {
    this.deckSort ??= sort;
    insist(sort === this.deckSort, `the game's decks were ${this.deckSort} until now`, SHUFFLE);
    this.undealt = [...cards()].reverse();
  }

  #hashed(seed, playersSeeds) {
    insist(isHex(seed), "the seed is not 64 hex digits", SHUFFLE);
    insist(!this.#seedsUsed.has(seed), "the seed has been used before in this game", SHUFFLE);
    this.#seedsUsed.add(seed);
    return sha256Shuffle(freshDeck(this.settings), [seed, ...playersSeeds]);
  }

  #twisted(digits) {
    const fits = /^(0|[1-9]\d{0,77})$/.test(digits) && BigInt(digits) < 2n ** 256n;
    insist(fits, "the seed is not a number below 2^256", SHUFFLE);
    const seed = BigInt(digits);
    const follows = this.#lastSeed === null || seed === this.#lastSeed + 1n;
    insist(follows, "the seed is not one more than the last", SHUFFLE);
    this.#lastSeed = seed;
    return mt19937Shuffle(freshDeck(this.settings), seed);
  }

  #stacked(data, stackFits) {
    insistOnShape(data, { cards: isCards }, SHUFFLE);
    insist(stackFits(data.cards.length), "the stacked deck does not fit this game", SHUFFLE);
    insist(fitsInDeck(data.cards, this.settings), "the stacked deck has a card too often", SHUFFLE);
    return data.cards;
  }

  /** Deals round `order`. Gives the {cards} as dealt, and the judged {hands} by seat. */
  *deal(order) {
    const { round } = this;
    const cards = [];
    const hands = new Map(order.map((player) => [player, { cards: [], seqs: [] }]));
    // A hand that was shown has been public since then.
    round.hands = new Map([...hands, ...round.hands]);
    for (let lap = 0; lap < this.settings.hand_size; lap++) {
      for (const [player, hand] of hands) {
        const card = this.undealt.pop();
        const { seq, data } = yield* due("CardDealt", { card, player }, SHUFFLE);
        hand.cards.push(card);
        hand.seqs.push(seq);
        cards.push(data);
        this.cardsCompared++;
      }
    }
    for (const hand of hands.values()) Object.assign(hand, round.ranking.judge(hand.cards));
    return { cards, hands };
  }

  /** Format 1 holds a text itself, and later formats its hash. */
  holdsText(longest) {
    return this.settings.format === 1 ? (text) => isText(text, longest) : isHex;
  }

  *aftermath() {
    const event = yield AT_REST;
    if (event.type !== "GameVoided") throw misplaced(event, "after the game's end");
    insistOnShape(event.data, { by: this.holdsText(40), reason: this.holdsText(500) });
    const texts = this.settings.format === 1 ? event.data : { by: null, reason: null };
    this.account.voided = { seq: event.seq, at: event.at, ...texts };
    throw misplaced(yield AT_REST, "after a void");
  }
}

/** The report that a scored round must hold. A dealt game's is that of a showdown with no steps. */
export function reportOf({ players, hands, steps }, dealt, { winners, gains, pots = [] }) {
  const takes = ([player, chips]) => `P${player} takes ${chips}`;
  const signed = ([player, gain]) => `P${player} ${gain < 0 ? "" : "+"}${gain}`;
  return [
    cardLines(dealt),
    handLines(hands, hands.has(DEALER) ? [...players, DEALER] : players),
    steps.map(({ player, word, cost }) => `P${player} ${word}${cost ? ` ${cost}` : ""}`),
    pots.map(
      ({ chips, paid }, at) => `Pot ${at + 1}: ${chips} (${[...paid].map(takes).join(", ")})`,
    ),
    gains ? `Chips: ${[...gains].map(signed).join(", ")}` : [],
    resultLine(winners, players, Boolean(gains)),
  ]
    .flat()
    .join("\n");
}

function cardLines(dealt) {
  return dealt.map(({ player, card }) => `${player === DEALER ? "D" : `P${player}`} <- ${card}`);
}

function handLines(hands, players) {
  return players.map((player) => {
    const { cards, category } = hands.get(player);
    return `${player === DEALER ? "Dealer" : `Player ${player}`}: ${cards.join(" ")} (${category})`;
  });
}

function resultLine(winners, players, withChips) {
  if (!winners.length) return "Result: no player wins";
  if (winners.length === 1) return `Result: player ${winners[0]} wins`;
  if (!withChips && winners.length === players.length) return "Result: draw";
  const list = `${winners.slice(0, -1).join(", ")} and ${winners.at(-1)}`;
  return `Result: players ${list} ${withChips ? "win" : "split"}`;
}

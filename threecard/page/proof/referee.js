// What both kinds of game need of a referee. It is a generator that reads like the game: each
// `yield` waits for one event. It yields the type that is due, or AT_REST where an append may end.

import { COMMITMENTS, Fault, insist, insistOnKeys, insistOnShape } from "./faults.js";
import { isSame, RULES, shown, SHUFFLE, who } from "./faults.js";
import { commitmentTo, DEALER, fitsInDeck, freshDeck, HOUSE } from "./format.js";
import { isCards, isHex, isText } from "./format.js";
import { Ranking } from "./ranking.js";
import { mt19937Shuffle, sha256Shuffle } from "./shuffles.js";

export const AT_REST = null;

/** Holds an event's data to the values that the rules give. */
export function compare({ type, data }, wanted, check = RULES) {
  for (const [key, due] of Object.entries(wanted)) {
    if (isSame(data[key], due)) continue;
    const [is, owed] = key === "report" ? firstDifference(data.report, due) : [data[key], due];
    const words = `its ${shown(key)} has ${shown(is)}, but should have ${shown(owed)}`;
    throw new Fault(words, check, { type, data: wanted });
  }
}

function firstDifference(report, due) {
  const [lines, dueLines] = [typeof report === "string" ? report : "", due].map((it) =>
    it.split("\n"),
  );
  const at = [...dueLines, ""].findIndex((line, place) => line !== lines[place]);
  return [lines.at(at) ?? "", dueLines[at] ?? ""];
}

export function misplaced({ type }, when) {
  return new Fault(`it is ${shown(type)}, which cannot come ${when}`);
}

export function insistOnType(event, type, check = RULES) {
  if (event.type !== type)
    throw new Fault(`it is ${shown(event.type)}, but "${type}" is due`, check);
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

  /** A deck away from a table. `stackFits` says whether a stacked deck of some length will do. */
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

  /** Takes a round's cards from the deck, going round `order`. Gives the judged hands by seat. */
  takeHands(order) {
    const taken = this.undealt.splice(-order.length * this.settings.hand_size).reverse();
    const handOf = (_, place) => {
      const cards = taken.filter((_, at) => at % order.length === place);
      return [order[place], { cards, seqs: [], ...this.round.ranking.judge(cards) }];
    };
    return new Map(order.map(handOf));
  }

  /** Gives the data of each CardDealt. */
  *deal(hands) {
    const dealt = [];
    // A hand that was shown has been public since then.
    this.round.hands = new Map([...hands, ...this.round.hands]);
    for (let lap = 0; lap < this.settings.hand_size; lap++) {
      for (const [player, { cards, seqs }] of hands) {
        const { seq, data } = yield* due("CardDealt", { card: cards[lap], player }, SHUFFLE);
        seqs.push(seq);
        dealt.push(data);
        this.cardsCompared++;
      }
    }
    return dealt;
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

// The referee of a game with a play, in formats 2 and 3: its phases, moves, deadlines and ending.

import { COMMITMENTS, insist, insistOnShape, shown, who } from "./faults.js";
import { ascending, best, fitsInDeck, HOUSE, isCards, isHex, isObject, upTo } from "./format.js";
import { playOf } from "./plays.js";
import { Ranking } from "./ranking.js";
import { compare, due, insistOnData, misplaced, next, Referee, reportOf } from "./referee.js";
import { Roster } from "./roster.js";
import { checkRules, exactly, MOST_CHIPS, within } from "./settings.js";

const LONGEST_GAME = 200_000;
const WAGER = { ante: within(1, MOST_CHIPS), pair_plus: within(0, MOST_CHIPS) };
const PHASE_MOVES = { commit: "SeedCommitted", reveal: "SeedRevealed", act: "PlayerActed" };

/** Thrown to leave a round from any of its phases. */
const GAME_OVER = Symbol("game over");

export class TableReferee extends Referee {
  #kind = playOf(this.settings);
  #roster;
  #housesCommitments = new Set();
  #sealed = []; // {play, deck} of each round that awaits disclosure.
  #sealedCards = 0;
  #waited = null; // What the table waited for before the move in hand.
  #commitments = new Map(); // The data of each seat's, in the present round.
  #play = null; // From the end of the reveal phase until the round is over.
  #oldestSeen = 0; // For moves other than reveals and turns.
  #toRemove = []; // Once the round is over.

  /** What each move does in every phase. A move that brings more events is a generator. */
  #moves = {
    PlayerJoined: (move) => this.#roster.seat(move),
    PlayerLeft: (move) => this.#roster.unseat(this.#checked(move)),
    CloseRequested: (move) => this.#close(move),
    DeadlineMissed: (move) => this.#checkDeadline(move),
    GameAbandoned: (move) => this.#abandon(move),
    ...(this.settings.format > 2 && {
      PlayerReturned: (move) => this.#roster.bringBack(this.#checked(move)),
      PlayerSatOut: (move) => this.#roster.sitOut(this.#checked(move)),
      ChipsBought: (move) => this.#buy(move),
      PlayerRemoved: (move) => this.#giveWay(move),
      RemovalRequested: (move) => this.#requestRemoval(move),
      RulesChanged: (move) => this.#changeRules(move),
      TablePaused: (move) => this.#pause(move, true),
      TableResumed: (move) => this.#pause(move, false),
      PlayStopped: (move) => this.#stopInMidRound(move),
    }),
  };

  constructor(account, signatures) {
    super(account);
    this.#roster = new Roster(account, this.#kind.price, signatures);
  }

  *follow() {
    try {
      if (!this.settings.table) yield* this.#seatEveryone();
      for (;;) {
        this.round = this.account.addRound();
        yield* this.settings.table ? this.#roundAtTable() : this.#roundAwayFromTable();
        yield* this.#afterRound();
      }
    } catch (thrown) {
      if (thrown !== GAME_OVER) throw thrown;
    }
    yield* this.aftermath();
  }

  *#seatEveryone() {
    for (const _ of upTo(this.settings.players)) this.#roster.seat(yield* next("PlayerJoined"));
  }

  *#roundAwayFromTable() {
    const wagers = new Map();
    for (const player of this.settings.pays ? this.#roster.payers : []) {
      const { data } = yield* next("WagerPlaced");
      insistOnShape(data, { player: exactly(player), round: exactly(this.round.number), ...WAGER });
      wagers.set(player, this.#roster.covered(data));
    }
    const play = this.#begin(yield* this.#start(this.#roster.payers), [], wagers);
    while (play.inTurn) yield* this.#act(yield* next("PlayerActed"));
    const cards = play.dealtTo.length * this.settings.hand_size;
    this.takeDeck(yield "DeckShuffled", (length) => length === cards);
    yield* this.#score(play);
  }

  *#roundAtTable() {
    const { round } = this;
    const commitment = yield* this.#open();
    yield* this.#commitPhase();
    yield* this.#start(ascending(this.#commitments.keys()));
    const { seeds, gone, endedAt } = yield* this.#revealPhase();
    if (!seeds.length || (this.settings.format === 2 && round.withheld.length)) {
      const { seq, data } = yield* next("RoundCalledOff");
      insistOnShape(data, { round: exactly(round.number), seed: isHex });
      this.matchSeed(HOUSE, data.seed, commitment);
      round.calledOff = seq;
      return;
    }
    const play = this.#begin(endedAt, gone, this.#commitments);
    yield* this.#actPhase(endedAt);
    if (this.settings.disclose === "end") return yield* this.#seal(play, [commitment, seeds]);
    this.shuffleAtTable(yield "DeckShuffled", commitment, seeds);
    yield* this.#score(play);
  }

  *#open() {
    const { seq, data } = yield* next("SeedCommitted", COMMITMENTS);
    const tests = { player: exactly(HOUSE), round: exactly(this.round.number), commitment: isHex };
    insistOnShape(data, tests, COMMITMENTS);
    const isNew = !this.#housesCommitments.has(data.commitment);
    insist(isNew, "the house has committed to this seed before", COMMITMENTS);
    this.#housesCommitments.add(data.commitment);
    this.#commitments = new Map();
    this.#oldestSeen = seq;
    return data.commitment;
  }

  *#commitPhase() {
    const [commitments, roster] = [this.#commitments, this.#roster];
    const awaited = () =>
      roster.payers.filter((player) => !roster.sittingOut.has(player) && !commitments.has(player));
    const tooFew = () => commitments.size < this.#kind.enough;
    while (tooFew() || awaited().length) {
      const move = yield* this.#move("commit", awaited());
      for (const player of commitments.keys()) {
        if (roster.present.has(player) && move.type !== "RulesChanged") continue;
        commitments.delete(player);
        this.round.committed.delete(player);
      }
      if (move.type === "SeedCommitted") this.#commit(move);
      else if (move.type === "RulesChanged") this.#oldestSeen = move.seq;
      else if (move.type === "CloseRequested") yield* this.#stop("closed");
      else if (move.type === "DeadlineMissed")
        yield* tooFew() ? this.#stop("idle") : roster.miss(move.seq, awaited(), this.round);
    }
  }

  #commit(move) {
    const { pays } = this.settings;
    const { seq, data } = this.#checked(move, { commitment: isHex, ...(pays && WAGER) });
    const { player } = data;
    insist(this.#roster.payers.includes(player), `${who(player)} has too few chips to play`);
    insist(!this.#commitments.has(player), `${who(player)} has committed already`, COMMITMENTS);
    this.#commitments.set(player, pays ? this.#roster.covered(data) : data);
    this.round.committed.set(player, seq);
    this.#roster.sittingOut.delete(player);
  }

  *#start(players) {
    const { seq } = yield* due("RoundStarted", { round: this.round.number, players });
    Object.assign(this.round, { players, startedAt: seq });
    this.fixRules();
    return seq;
  }

  /** Gives the seeds in seat order, the seats that are folded from the start, and the last seq. */
  *#revealPhase() {
    const { round } = this;
    const [seeds, gone] = [new Map(), new Set()];
    let [awaited, endedAt] = [round.players, 0];
    while (awaited.length && !(this.settings.format === 2 && round.withheld.length)) {
      const move = yield* this.#move("reveal", awaited);
      const { player, seed } = move.data;
      endedAt = move.seq;
      if (move.type === "SeedRevealed") {
        this.#checked(move, { seed: isHex }, round.startedAt);
        insist(awaited.includes(player), `${who(player)} has no seed to reveal`, COMMITMENTS);
        this.matchSeed(player, seed, this.#commitments.get(player).commitment);
        seeds.set(player, seed);
        round.revealed.set(player, move.seq);
      } else if (move.type === "PlayerLeft" && round.players.includes(player)) {
        gone.add(player);
      } else if (move.type === "DeadlineMissed") {
        for (const late of awaited) gone.add(late);
        endedAt = yield* this.#roster.miss(move.seq, awaited, round);
      }
      round.withheld = ascending(gone).filter((each) => !seeds.has(each));
      awaited = awaited.filter((each) => !seeds.has(each) && !gone.has(each));
    }
    const inOrder = ascending(seeds.keys()).map((player) => seeds.get(player));
    return { seeds: inOrder, gone: ascending(gone), endedAt };
  }

  #begin(seq, gone, wagers) {
    this.#play = new this.#kind.Round(this.account, this.round);
    this.#play.begin(seq, gone, wagers);
    return this.#play;
  }

  *#actPhase(turnBeganAt) {
    const play = this.#play;
    while (play.inTurn) {
      const { turn, inTurn } = play;
      const move = yield* this.#move("act", [inTurn]);
      let { seq } = move;
      if (move.type === "PlayerActed") {
        seq = yield* this.#act(move, turnBeganAt);
      } else if (move.type === "PlayerLeft") {
        play.leave(seq, move.data.player);
      } else if (move.type === "DeadlineMissed") {
        play.step(seq, inTurn, "timeout");
        seq = yield* this.#roster.miss(seq, [inTurn], this.round);
        if (this.#roster.present.has(inTurn)) play.timeOut(inTurn);
        else play.leave(seq, inTurn);
      }
      if (play.turn !== turn) turnBeganAt = seq;
    }
  }

  /** Gives the seq of the action's last event. */
  *#act(move, turnBeganAt) {
    const [play, { player, action }] = [this.#play, move.data];
    const looks = action === "look";
    const tests = {
      turn: Number.isInteger,
      action: (word) => typeof word === "string",
      cost: Number.isInteger,
    };
    this.#checked(move, tests, looks ? this.#oldestSeen : turnBeganAt);
    const isInTurn = looks || player === play.inTurn;
    insist(isInTurn, `${who(player)} acts in the turn of ${who(play.inTurn)}`);
    const cost = play.options(player).get(action);
    insist(cost !== undefined, `the rules do not let ${who(player)} ${shown(action)} now`);
    compare(move, { turn: looks ? 0 : play.turn, cost });
    if (!looks) this.#roster.forgive(player);
    play.act(move.seq, player, action, cost);
    if (action !== "accept") return move.seq;
    const claim = yield* next("SideshowSettled");
    insistOnShape(claim.data, { loser: Number.isInteger });
    play.settleSideshow(claim);
    return claim.seq;
  }

  /** The next move. What is the same in every phase is done here; the phase's own move is not. */
  *#move(step, seats) {
    const lacksPlayers = step === "commit" && this.#roster.payers.length < this.#kind.enough;
    const move = yield* this.#await(lacksPlayers ? "seat" : step, seats);
    if (move.type === PHASE_MOVES[step]) return move;
    if (!Object.hasOwn(this.#moves, move.type))
      throw misplaced(move, `while the table waits for players to ${step}`);
    yield* this.#moves[move.type](move) ?? [];
    return move;
  }

  *#await(step, seats) {
    this.#waited = { step, seats, sittingOut: this.#roster.sittingOut, play: this.#play };
    return yield* this.awaitMove(this.#waited);
  }

  #checked(move, tests = {}, oldestSeen = this.#oldestSeen) {
    this.#roster.checkMove(move, { round: exactly(this.round.number), ...tests }, oldestSeen);
    return move;
  }

  #isInRound(player) {
    return this.round.players.includes(player);
  }

  #checkDeadline(move) {
    insistOnShape(move.data, { round: exactly(this.round.number), waiting_for: Array.isArray });
    insist(!this.account.paused, "a deadline is missed while the table is paused");
    compare(move, { waiting_for: this.#waited.seats });
  }

  #buy(move) {
    const { player } = this.#checked(move, { amount: Number.isInteger }).data;
    insist(!this.#isInRound(player), `${who(player)} buys chips in the middle of a round`);
    this.#roster.topUp(move);
  }

  /** A seat makes room for a newcomer: it has been idle, or is the same person's earlier seat. */
  *#giveWay(move) {
    const roster = this.#roster;
    insistOnShape(move.data, {
      player: within(1, this.account.seats.length),
      reason: (reason) => reason === "absence" || reason === "moved",
    });
    const { player, reason } = move.data;
    insist(!this.#isInRound(player), `${who(player)} must give way in the middle of a round`);
    if (reason === "moved") roster.bar(player);
    else {
      insist(roster.present.has(player), `${who(player)} has no seat at the table`);
      insist(roster.isFull, `${who(player)} must give way although a seat is free`);
      insist(!this.account.paused, `${who(player)} must give way while the table is paused`);
    }
    roster.unseat(move);
    roster.seat(yield* next("PlayerJoined"));
  }

  #close({ data }) {
    insistOnShape(data, {});
    insist(!this.account.closing, "the table has been asked to close already");
    this.account.closing = true;
  }

  #pause({ data }, paused) {
    insistOnShape(data, {});
    insist(this.account.paused !== paused, `the table is ${paused ? "paused" : "running"} already`);
    this.account.paused = paused;
  }

  *#requestRemoval({ data }) {
    insistOnShape(data, { player: within(1, this.account.seats.length) });
    const { player } = data;
    this.#roster.bar(player);
    if (this.#isInRound(player)) this.#toRemove.push(player);
    else yield* this.#roster.remove(player, "host");
  }

  #changeRules({ data }) {
    insist("boot" in this.settings, "only a pot game's rules may change");
    insistOnShape(data, { rules: isObject });
    checkRules(data.rules, this.settings.format);
    this.account.rules = data.rules;
    this.ranking = new Ranking(data.rules);
  }

  *#seal(play, deck) {
    const { round, settings } = this;
    const cardsShown = [];
    for (const player of play.toShow) {
      const claim = yield* next("HandShown");
      const isHand = (list) => isCards(list) && list.length === settings.hand_size;
      insistOnShape(claim.data, { player: exactly(player), cards: isHand });
      const { cards } = claim.data;
      cardsShown.push(...cards);
      insist(fitsInDeck(cardsShown, settings), "it shows a card more often than the deck has it");
      const seqs = cards.map(() => claim.seq);
      round.hands.set(player, { cards, seqs, ...round.ranking.judge(cards) });
      const isTrue = (hands) => hands.get(player).cards.join() === cards.join();
      play.claims.push({ claim, about: [player], isTrue });
    }
    const event = yield* next("RoundSettled");
    const result = play.settle(event.seq);
    insistOnData(event, statement(round, result));
    this.#conclude(result);
    round.sealed = true;
    this.#sealed.push({ play, deck });
    this.#sealedCards += play.dealtTo.length * settings.hand_size;
  }

  *#score(play) {
    const { round } = this;
    const hands = this.takeHands(play.dealtTo);
    play.checkClaims(hands);
    const dealt = yield* this.deal(hands);
    const event = yield* next("RoundScored");
    const result = round.result ?? play.settle(event.seq);
    const report = reportOf(round, dealt, result);
    insistOnData(event, { ...statement(round, result), report });
    if (!round.sealed) this.#conclude(result);
    round.result.report = report;
    Object.assign(round, { sealed: false, scoredAt: event.seq });
  }

  #conclude(result) {
    this.round.result = { seq: this.account.seq, ...result };
    this.#play.payOut(result);
    this.#play = null;
    this.#roster.forgiveThePunctual(this.round);
    for (const player of result.winners) this.account.seat(player).wins++;
  }

  *#afterRound() {
    const [{ account, settings }, roster] = [this, this.#roster];
    for (const player of ascending(this.#toRemove.splice(0))) yield* roster.remove(player, "host");
    const players = settings.rebuys ? roster.present.size : roster.payers.length;
    if (this.round.number === settings.rounds) yield* this.#stop("rounds");
    if (account.closing) yield* this.#stop("closed");
    if (players < this.#kind.enough) yield* this.#stop("too-few");
    if (account.seq + this.#sealedCards >= LONGEST_GAME) yield* this.#stop("length");
  }

  *#stop(reason) {
    if (this.#sealed.length) yield* this.#disclose(yield* due("PlayStopped", { reason }));
    const { seats, rounds } = this.account;
    const { format, chips } = this.settings;
    const wanted = {
      reason,
      winners: this.#winners(new Set(rounds.flatMap((round) => round.order))),
      wins: seats.map((seat) => seat.wins),
      ...(chips && { chips: seats.map((seat) => seat.chips) }),
      ...(chips && format > 2 && { bought: seats.map((seat) => seat.bought) }),
    };
    const { seq, at } = yield* due("GameEnded", wanted);
    this.account.ending = { seq, at, undisclosed: [], ...wanted };
    throw GAME_OVER;
  }

  #winners(dealtIn) {
    const { format, chips, pays } = this.settings;
    // In format 2 every seat counts, once any round has been dealt.
    const result = (seat) => (chips ? seat.chips - seat.bought : seat.wins);
    const counts = ({ player }) => (format === 2 ? dealtIn.size : dealtIn.has(player));
    const seats = this.account.seats.filter(counts);
    const ahead = pays && format > 2 ? seats.filter((it) => result(it) > 0) : best(seats, result);
    return ahead.map((seat) => seat.player);
  }

  *#stopInMidRound(move) {
    insist(this.#sealed.length, "play stops for a disclosure, but no round is sealed");
    insistOnShape(move.data, { reason: exactly("abandoned") });
    this.#returnStakes();
    yield* this.#disclose(move);
    this.#abandon(yield* next("GameAbandoned"));
  }

  *#disclose({ seq, data }) {
    this.account.stopped = { seq, reason: data.reason };
    for (const { play, deck } of this.#sealed) {
      this.round = play.round;
      const move = yield* this.#await("disclose", []);
      if (move.type === "GameAbandoned") this.#abandon(move);
      this.shuffleAtTable(move, ...deck);
      yield* this.#score(play);
    }
  }

  #abandon(move) {
    const { step, seats: waitingFor } = this.#waited;
    insistOnShape(move.data, { seed: exactly(null), waiting_for: Array.isArray });
    compare(move, { waiting_for: waitingFor });
    this.#returnStakes();
    const undisclosed = this.account.sealedRounds.map((round) => round.number);
    const how = { abandoned: true, waitingFor, step, undisclosed };
    this.account.ending = { seq: move.seq, at: move.at, ...how };
    throw GAME_OVER;
  }

  #returnStakes() {
    this.#play?.payOut({});
    this.#play = null;
  }
}

/** What the house must state of a round's result. */
function statement({ number }, { winners, gains }) {
  return { round: number, winners, ...(gains && { gains: [...gains.values()] }) };
}

// The referee of format 2: seats that come and go, phases, deadlines and chips.

import { COMMITMENTS, insist, insistOnKeys, insistOnShape, shown, who } from "./faults.js";
import { ascending, best, HOUSE, isHex, upTo } from "./format.js";
import { playOf } from "./plays.js";
import { compare, due, misplaced, next, Referee, reportOf } from "./referee.js";
import { Roster } from "./roster.js";
import { exactly, MOST_CHIPS, within } from "./settings.js";

const LONGEST_GAME = 200_000;

const WAGER = { ante: within(1, MOST_CHIPS), pair_plus: within(0, MOST_CHIPS) };

/** Thrown to leave a round from any of its phases. */
const GAME_OVER = Symbol("game over");

export class TableReferee extends Referee {
  #play = playOf(this.settings);
  #roster;
  #wins = new Map();
  #housesCommitments = new Set();
  #closing = false;
  #round = null;
  #openedAt = 0;

  constructor(account, signatures) {
    super(account);
    this.#roster = new Roster(account, this.#play.price, signatures);
  }

  *follow() {
    try {
      yield* this.settings.table ? this.#atTable() : this.#awayFromTable();
    } catch (thrown) {
      if (thrown !== GAME_OVER) throw thrown;
    }
    yield* this.aftermath({ by: isHex, reason: isHex }, () => ({ by: null, reason: null }));
  }

  *#awayFromTable() {
    for (const _ of upTo(this.settings.players)) this.#roster.seat(yield* next("PlayerJoined"));
    for (;;) {
      const round = (this.#round = this.account.addRound());
      const wagers = new Map();
      for (const player of this.settings.pays ? this.#roster.payers : []) {
        const { data } = yield* next("WagerPlaced");
        insistOnShape(data, { player: exactly(player), round: exactly(round.number), ...WAGER });
        wagers.set(player, this.#roster.covered(data));
      }
      const play = this.#begin(yield* this.#start(this.#roster.payers), wagers);
      while (play.inTurn) yield* this.#act(yield* next("PlayerActed"), play);
      const cards = play.dealtTo.length * this.settings.hand_size;
      this.takeDeck(yield "DeckShuffled", (length) => length === cards);
      yield* this.#score(play);
      yield* this.#endIfDue();
    }
  }

  *#atTable() {
    for (;;) {
      yield* this.#playRound();
      yield* this.#endIfDue();
    }
  }

  *#playRound() {
    const round = (this.#round = this.account.addRound());
    const commitment = yield* this.#open();
    const commitments = yield* this.#commitPhase();
    const startedAt = yield* this.#start(ascending(commitments.keys()));
    const seeds = yield* this.#revealPhase(commitments, startedAt);
    if (!seeds) {
      const { seq, data } = yield* next("RoundCalledOff");
      insistOnShape(data, { round: exactly(round.number), seed: isHex });
      this.matchSeed(HOUSE, data.seed, commitment);
      round.calledOff = seq;
      return;
    }
    const revealedAt = Math.max(...round.revealed.values());
    const play = this.#begin(revealedAt, commitments);
    yield* this.#actPhase(play, revealedAt);
    yield* this.shuffleAtTable(commitment, seeds);
    yield* this.#score(play);
  }

  *#open() {
    const { seq, data } = yield* next("SeedCommitted", COMMITMENTS);
    const tests = { player: exactly(HOUSE), round: exactly(this.#round.number), commitment: isHex };
    insistOnShape(data, tests, COMMITMENTS);
    const isNew = !this.#housesCommitments.has(data.commitment);
    insist(isNew, "the house has committed to this seed before", COMMITMENTS);
    this.#housesCommitments.add(data.commitment);
    this.#openedAt = seq;
    return data.commitment;
  }

  /** Gives each commitment's data, by seat. */
  *#commitPhase() {
    const commitments = new Map();
    const awaited = () =>
      this.#roster.payers.filter(
        (player) => !this.#roster.sittingOut.has(player) && !commitments.has(player),
      );
    const tooFew = () => commitments.size < this.#play.enough;
    while (tooFew() || awaited().length) {
      const move = yield* this.#move("SeedCommitted", "commit", awaited());
      const { player } = move.data;
      if (move.type === "SeedCommitted") {
        this.#checkMove(
          move,
          { commitment: isHex, ...(this.settings.pays && WAGER) },
          this.#openedAt,
        );
        insist(this.#roster.payers.includes(player), `${who(player)} has too few chips to play`);
        insist(!commitments.has(player), `${who(player)} has committed already`, COMMITMENTS);
        commitments.set(player, this.settings.pays ? this.#roster.covered(move.data) : move.data);
        this.#round.committed.set(player, move.seq);
        this.#roster.sittingOut.delete(player);
      } else if (move.type === "PlayerLeft") {
        commitments.delete(player);
      } else if (move.type === "CloseRequested") {
        yield* this.#end("closed");
      } else if (move.type === "DeadlineMissed") {
        yield* tooFew() ? this.#end("idle") : this.#roster.miss(awaited(), this.#round);
      }
    }
    return commitments;
  }

  /** Gives the seeds in seat order, or null if the round is called off. */
  *#revealPhase(commitments, startedAt) {
    const { players, revealed } = this.#round;
    const seeds = new Map();
    while (seeds.size < players.length) {
      const awaited = players.filter((player) => !seeds.has(player));
      const move = yield* this.#move("SeedRevealed", "reveal", awaited);
      const { player, seed } = move.data;
      if (move.type === "SeedRevealed") {
        this.#checkMove(move, { seed: isHex }, startedAt);
        insist(awaited.includes(player), `${who(player)} has no seed to reveal`, COMMITMENTS);
        this.matchSeed(player, seed, commitments.get(player).commitment);
        seeds.set(player, seed);
        revealed.set(player, move.seq);
      } else if (move.type === "PlayerLeft" && awaited.includes(player)) {
        return null;
      } else if (move.type === "DeadlineMissed") {
        yield* this.#roster.miss(awaited, this.#round);
        return null;
      }
    }
    return players.map((player) => seeds.get(player));
  }

  *#actPhase(play, turnBeganAt) {
    while (play.inTurn) {
      const { turn, inTurn } = play;
      const move = yield* this.#move("PlayerActed", "act", [inTurn], play);
      let { seq } = move;
      if (move.type === "PlayerActed") {
        seq = yield* this.#act(move, play, turnBeganAt);
      } else if (move.type === "PlayerLeft") {
        play.leave(seq, move.data.player);
      } else if (move.type === "DeadlineMissed") {
        play.step(seq, inTurn, "timeout").refuses = Boolean(play.asker);
        yield* this.#roster.miss([inTurn], this.#round);
        if (this.#roster.present.has(inTurn)) play.timeOut(inTurn);
        else play.leave(++seq, inTurn);
      }
      if (play.turn !== turn) turnBeganAt = seq;
    }
  }

  /** The next move. What is the same in every phase is done here; the phase's `own` move is not. */
  *#move(own, step, awaited, play = null) {
    const lacksPlayers = step === "commit" && this.#roster.payers.length < this.#play.enough;
    const waiting = {
      step: lacksPlayers ? "seat" : step,
      seats: awaited,
      sittingOut: this.#roster.sittingOut,
      play,
    };
    const move = yield* this.awaitMove(waiting);
    const { type, data, seq, at } = move;
    if (type === "PlayerJoined") {
      this.#roster.seat(move);
    } else if (type === "PlayerLeft") {
      this.#checkMove(move, {}, this.#openedAt);
      this.#roster.unseat(data.player, { seq, removed: false });
    } else if (type === "CloseRequested") {
      insistOnShape(data, {});
      insist(!this.#closing, "the table has been asked to close already");
      this.#closing = true;
    } else if (type === "DeadlineMissed") {
      insistOnShape(data, { round: exactly(this.#round.number), waiting_for: Array.isArray });
      compare(data, { waiting_for: awaited });
    } else if (type === "GameAbandoned") {
      insistOnShape(data, { seed: exactly(null), waiting_for: Array.isArray });
      compare(data, { waiting_for: awaited });
      this.account.ending = { seq, at, abandoned: true, waitingFor: awaited, step, seedLost: true };
      throw GAME_OVER;
    } else if (type !== own) {
      throw misplaced(move, `while the table waits for players to ${step}`);
    }
    return move;
  }

  #checkMove(move, tests, oldestSeen) {
    this.#roster.checkMove(move, { round: exactly(this.#round.number), ...tests }, oldestSeen);
  }

  *#start(players) {
    const { seq } = yield* due("RoundStarted", { round: this.#round.number, players });
    Object.assign(this.#round, { players, startedAt: seq });
    return seq;
  }

  #begin(seq, wagers) {
    const play = new this.#play.Round(this.settings, this.#round, this.#roster.chips);
    const gone = this.#round.players.filter((player) => !this.#roster.present.has(player));
    play.begin(seq, gone, wagers);
    return play;
  }

  /** Gives the seq of the action's last event. */
  *#act(move, play, turnBeganAt) {
    const { player, action } = move.data;
    const looks = action === "look";
    const tests = {
      turn: Number.isInteger,
      action: (word) => typeof word === "string",
      cost: Number.isInteger,
    };
    this.#checkMove(move, tests, looks ? this.#openedAt : turnBeganAt);
    insist(
      looks || player === play.inTurn,
      `${who(player)} acts in the turn of ${who(play.inTurn)}`,
    );
    const cost = play.options(player).get(action);
    insist(cost !== undefined, `the rules do not let ${who(player)} ${shown(action)} now`);
    compare(move.data, { turn: looks ? 0 : play.turn, cost });
    if (!looks) this.#roster.forgive(player);
    play.act(move.seq, player, action, cost);
    if (action !== "accept") return move.seq;
    const { seq, data } = yield* next("SideshowSettled");
    insistOnShape(data, { loser: Number.isInteger });
    play.settleSideshow(seq, data.loser);
    return seq;
  }

  *#score(play) {
    const round = this.#round;
    const dealt = yield* this.deal(round, play.dealtTo);
    const { seq, data } = yield* next("RoundScored");
    const result = play.settle(seq);
    const { winners, gains } = result;
    const report = reportOf(round, dealt, result);
    const wanted = {
      round: round.number,
      winners,
      ...(gains && { gains: [...gains.values()] }),
      report,
    };
    insistOnKeys(data, Object.keys(wanted));
    compare(data, wanted);
    round.result = { seq, report, ...result };
    this.#roster.forgiveThePunctual(round);
    for (const player of winners) this.#wins.set(player, (this.#wins.get(player) ?? 0) + 1);
  }

  *#endIfDue() {
    const { number, result, calledOff } = this.#round;
    if (number === this.settings.rounds) yield* this.#end("rounds");
    if (this.#closing) yield* this.#end("closed");
    if (this.#roster.payers.length < this.#play.enough) yield* this.#end("too-few");
    if ((calledOff ?? result.seq) >= LONGEST_GAME) yield* this.#end("length");
  }

  *#end(reason) {
    const players = upTo(this.account.seats.length);
    const wins = players.map((player) => this.#wins.get(player) ?? 0);
    const chips = "chips" in this.settings && [...this.#roster.chips.values()];
    const wasPlayed = this.account.rounds.some((round) => round.result);
    const winners = wasPlayed ? best(players, (player) => (chips || wins)[player - 1]) : [];
    const wanted = { reason, winners, wins, ...(chips && { chips }) };
    const { seq, at } = yield* due("GameEnded", wanted);
    this.account.ending = { seq, at, ...wanted };
    throw GAME_OVER;
  }
}

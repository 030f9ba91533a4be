// The referee of a dealt game, in formats 1 and 3. Only format 1 has them at a table.

import { COMMITMENTS, insist, insistOnKeys, insistOnShape, who } from "./faults.js";
import { best, HOUSE, isHex, upTo } from "./format.js";
import { compare, due, insistOnType, misplaced, next, Referee, reportOf } from "./referee.js";
import { exactly, within } from "./settings.js";

export class DealtReferee extends Referee {
  #players = upTo(this.settings.players);

  *follow() {
    yield* this.settings.table ? this.#atTable() : this.#awayFromTable();
    if (!this.account.ending) yield* this.#end();
    yield* this.aftermath();
  }

  *#awayFromTable() {
    const { rounds, reshuffle, players, hand_size: handSize } = this.settings;
    const stackFits = (length) => !reshuffle && length >= rounds * players * handSize;
    let round = this.#addRound();
    let event = yield "DeckShuffled";
    const named = event.type === "PlayerJoined";
    while (this.account.seats.length < players) {
      if (!named) this.account.addSeat(1);
      else {
        this.#seat(insistOnType(event, "PlayerJoined"));
        event = yield this.account.seats.length < players ? "PlayerJoined" : "DeckShuffled";
      }
    }
    this.takeDeck(event, stackFits);
    yield* this.#score(round);
    while (round.number < rounds) {
      round = this.#addRound();
      if (reshuffle || this.undealt.length < players * handSize) {
        this.takeDeck(yield "DeckShuffled", stackFits);
      }
      yield* this.#score(round);
    }
  }

  *#atTable() {
    while (this.account.rounds.length < this.settings.rounds) {
      const round = this.#addRound();
      const { data } = yield* next("SeedCommitted", COMMITMENTS);
      insistOnShape(data, { player: exactly(HOUSE), commitment: isHex }, COMMITMENTS);
      const [commitments, seeds] = [new Map([[HOUSE, data.commitment]]), new Map()];
      while (seeds.size < this.settings.players) {
        const move = yield* this.awaitMove(this.#waiting(round));
        if (move.type === "PlayerJoined") this.#seat(move);
        else if (move.type === "SeedCommitted") this.#commit(move, round, commitments);
        else if (move.type === "SeedRevealed") this.#reveal(move, round, commitments, seeds);
        else if (move.type === "GameAbandoned") return this.#abandon(move, round, commitments);
        else throw misplaced(move, "before every player has revealed");
      }
      const bySeat = this.#players.map((player) => seeds.get(player));
      this.shuffleAtTable(yield "DeckShuffled", data.commitment, bySeat);
      yield* this.#score(round);
    }
  }

  #addRound() {
    this.round = this.account.addRound();
    this.fixRules();
    return this.round;
  }

  #seat({ seq, data }) {
    const { seats } = this.account;
    insist(seats.length < this.settings.players, "a player joins when every seat is taken");
    insistOnShape(data, { player: exactly(seats.length + 1), name: this.holdsText(40) });
    if (this.settings.format > 1) return this.account.addSeat(seq);
    insist(!seats.some(({ name }) => name === data.name), "another player has the same name");
    this.account.addSeat(seq, data);
  }

  #commit({ seq, data }, round, commitments) {
    const player = within(HOUSE, this.account.seats.length);
    insistOnShape(data, { player, commitment: isHex }, COMMITMENTS);
    insist(!commitments.has(data.player), `${who(data.player)} has committed already`, COMMITMENTS);
    commitments.set(data.player, data.commitment);
    round.committed.set(data.player, seq);
  }

  #reveal({ seq, data }, round, commitments, seeds) {
    const { players } = this.settings;
    insistOnShape(data, { player: within(1, players), seed: isHex }, COMMITMENTS);
    insist(commitments.size > players, "a seed is revealed before all have committed", COMMITMENTS);
    insist(!seeds.has(data.player), `${who(data.player)} has revealed already`, COMMITMENTS);
    this.matchSeed(data.player, data.seed, commitments.get(data.player));
    seeds.set(data.player, data.seed);
    round.revealed.set(data.player, seq);
  }

  #waiting({ committed, revealed }) {
    return [
      { step: "seat", seats: this.#players.slice(this.account.seats.length) },
      { step: "commit", seats: this.#players.filter((player) => !committed.has(player)) },
      { step: "reveal", seats: this.#players.filter((player) => !revealed.has(player)) },
    ].find(({ seats }) => seats.length);
  }

  #abandon(move, round, commitments) {
    const { seq, at, data } = move;
    const { step, seats: waitingFor } = this.#waiting(round);
    insistOnKeys(data, ["waiting_for", "seed"]);
    compare(move, { waiting_for: waitingFor });
    if (data.seed !== null) this.matchSeed(HOUSE, data.seed, commitments.get(HOUSE));
    this.account.ending = { seq, at, abandoned: true, waitingFor, step, undisclosed: [] };
  }

  *#score(round) {
    const players = (round.players = round.order = this.#players);
    const dealt = yield* this.deal(this.takeHands(players));
    const winners = best(players, (player) => round.hands.get(player).strength);
    const report = reportOf(round, dealt, { winners });
    const { seq } = yield* due("RoundScored", { round: round.number, winners, report });
    round.result = { seq, winners, report };
    round.scoredAt = seq;
    for (const player of winners) this.account.seat(player).wins++;
  }

  *#end() {
    const wins = this.account.seats.map((seat) => seat.wins);
    const winners = best(this.#players, (player) => wins[player - 1]);
    const { seq, at } = yield* due("GameEnded", { winners, wins });
    this.account.ending = { seq, at, reason: "rounds", wins, winners, undisclosed: [] };
  }
}

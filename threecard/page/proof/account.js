// What the checks have worked out about a game. It holds nothing from an event that broke the
// rules, or from any after it. Each `seq` is the event at which something happened.

export class Account {
  settings = null; // GameStarted's data.
  seq = 0; // The last event that kept to the rules.
  /** By seat, from 0: {player, seq, name, key, bot, gone: {seq, removed} or null}. */
  seats = [];
  /** By number, from 0. Rounds that were called off are here too, and the one in play. */
  rounds = [];
  /** {seq, at, reason, wins, chips, winners}, or {seq, at, abandoned: true, waitingFor}. */
  ending = null;
  /** {seq, at, by, reason}. A text that is missing is null. */
  voided = null;
  /** Between an open table's appends: {step, seats}; in format 2, `sittingOut` and `play` too. */
  waiting = null;

  seat(player) {
    return this.seats[player - 1];
  }

  nameOf(player) {
    return this.seat(player)?.name ?? `Player ${player}`;
  }

  addSeat(seq, { name = null, key = null, bot = false } = {}) {
    this.seats.push({ player: this.seats.length + 1, seq, name, key, bot, gone: null });
  }

  /** The new round begins with the next event. */
  addRound() {
    this.rounds.push(new RoundAccount(this.rounds.length + 1, this.seq + 1));
    return this.rounds.at(-1);
  }
}

class RoundAccount {
  players = []; // The round's seats, ascending.
  startedAt = null; // The seq of RoundStarted.
  committed = new Map(); // Each seat's seq.
  revealed = new Map();
  /** {seq, player, word, cost}, in the report's words. A sideshow has whom it `asks`, and a
   * timeout that only `refuses` one says so. */
  steps = [];
  /** By seat, and the dealer's at 0: {cards, seqs}, and what `Ranking.judge` says once scored. */
  hands = new Map();
  /** {seq, winners, report}. With chips, `gains` by seat and `pots`, each {chips, paid by seat};
   * against the dealer, `dealerQualifies` and `payouts` by seat. */
  result = null;
  calledOff = null; // A seq.

  constructor(number, seq) {
    this.number = number;
    this.seq = seq;
  }
}

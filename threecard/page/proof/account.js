// What the checks have worked out about a game. Each `seq` is the event at which something
// happened, so the game can be shown as it stood at any event up to `Account.seq`.

export class Account {
  settings = null; // GameStarted's data.
  seq = 0; // The last event that kept to the rules.
  rules = null; // For the next round to start.
  /** By seat, from 0. */
  seats = [];
  /** By number, from 0. Rounds that were called off are here too, and the one in play. */
  rounds = [];
  paused = false;
  closing = false;
  /** {seq, reason}, once play has stopped with sealed rounds to disclose. */
  stopped = null;
  /** {seq, at, reason, wins, winners, chips, bought}, or {seq, at, abandoned: true, waitingFor,
   * step}. Both have `undisclosed`: the numbers of the rounds that stay sealed. */
  ending = null;
  /** {seq, at, by, reason}. A text that is missing is null. */
  voided = null;
  /** Between an open table's appends: {step, seats}; with a play, `sittingOut` and `play` too. */
  waiting = null;

  seat(player) {
    return this.seats[player - 1];
  }

  nameOf(player) {
    return this.seat(player)?.name ?? `Player ${player}`;
  }

  get sealedRounds() {
    return this.rounds.filter((round) => round.sealed);
  }

  addSeat(seq, who) {
    this.seats.push(new SeatAccount(this.seats.length + 1, seq, this.settings.chips ?? 0, who));
  }

  /** The new round begins with the next event. */
  addRound() {
    this.rounds.push(new RoundAccount(this.rounds.length + 1, this.seq + 1));
    return this.rounds.at(-1);
  }
}

class SeatAccount {
  /** {seq, what}: "left", "missed" (three deadlines), "absent", "moved" (to a new seat),
   * "removed" (by the host), "returned", "sat-out", or "bought" with `chips`. */
  changes = [];
  gone = null; // The change that took it away, until it returns.
  wins = 0;

  constructor(player, seq, chips, { name = null, key = null, bot = false } = {}) {
    Object.assign(this, { player, seq, name, key, bot, chips, bought: chips });
  }
}

class RoundAccount {
  players = []; // The round's seats, ascending.
  order = []; // The same, in turn order.
  rules = null;
  ranking = null;
  startedAt = null; // The seq of RoundStarted.
  committed = new Map(); // Each seat's seq.
  revealed = new Map();
  withheld = [];
  /** {seq, player, word, cost}, in the report's words. In a pot game a step may be `blind`, may
   * leave its seat `allIn`, and in a show or a sideshow is `against` the other seat. */
  steps = [];
  sideshows = []; // {pair, loser}, with the asker first.
  /** By seat, and the dealer's at 0: {cards, seqs}, and what `Ranking.judge` says of it. `seqs`
   * has the event that made each card public. A sealed round has only the shown hands. */
  hands = new Map();
  /** {seq, winners}, and `report` once it is scored. With chips, `gains` by seat and `pots`, each
   * {chips, paid by seat, rivals, owners, returned}; against the dealer, `dealerQualifies` and
   * `payouts` by seat. */
  result = null;
  sealed = false;
  scoredAt = null;
  calledOff = null; // A seq.

  constructor(number, seq) {
    this.number = number;
    this.seq = seq;
  }
}

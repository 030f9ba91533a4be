// The moves that this browser makes without being asked: its seats' commitments and reveals, and
// all of its bots' decisions.

import { commitmentTo, newSecret } from "../proof/format.js";
import { sha256 } from "../proof/sha256.js";
import { LEAST_WORTH_PLAYING, potAction, usualWager } from "./bots.js";
import { atChosenPace } from "./memory.js";

// Time for a person to see whose turn it is, and what was done in the last.
const THINKING = 1100;
const THINKING_UNWATCHED = 650;

export class Autoplay {
  #client;
  #thinking = null;

  constructor(client) {
    this.#client = client;
  }

  makeMoves() {
    const { state, memory, moves, hands, seating } = this.#client;
    const isPresent = ({ player, token }) => token && state.seat(player)?.gone === null;
    const seats = memory.seats.filter(isPresent);
    if (memory.get("leaving")) {
      // One at a time, since a leaving may end the round that the next would be signed for.
      const [next] = seats.sort((one, other) => one.player - other.player);
      return next ? moves.send(next, "PlayerLeft", {}) : memory.remove("leaving");
    }
    // A commitment could start the round without the bots that are still to be seated.
    if (state.waiting.step === "commit" && !seating.isWanted) this.#commitInOrder(seats);
    for (const seat of seats) {
      if (state.awaits(seat.player, "reveal")) this.#reveal(seat);
      hands.catchUp(seat);
      if (seat.bot && state.awaits(seat.player, "act")) this.#think(seat);
    }
  }

  /** A person's seed exists once they have pressed Deal. */
  prepareToCommit(player, wager) {
    const { state, memory } = this.#client;
    const seed = this.keptSeed(player) ?? newSecret();
    if (wager) memory.set(`wager/${state.round}/${player}`, wager);
    memory.set(`seed/${state.round}/${player}/${commitmentTo(seed)}`, seed);
  }

  keptSeed(player) {
    const { state, memory } = this.#client;
    return memory.entries(`seed/${state.round}/${player}/`)[0]?.[1];
  }

  act(seat, action) {
    const { state, moves } = this.#client;
    const cost = state.options(seat.player).get(action);
    if (cost === undefined) return;
    moves.send(seat, "PlayerActed", { turn: action === "look" ? 0 : state.turn, action, cost });
  }

  /** The table does not wait for those who sit out, so they go first. */
  #commitInOrder(seats) {
    const { state, own } = this.#client;
    // Bots wait for a person, since their commitments would start that person's clock.
    const botsAreCalled =
      state.settings.format === 1 ||
      state.present.some(({ committed, bot }) => committed && !bot) ||
      (state.awaits(own, "commit") && this.keptSeed(own));
    const willing = seats.filter(({ player, bot }) => {
      const { committed, canPay } = state.seat(player);
      return canPay && !committed && (bot ? botsAreCalled : this.keptSeed(player));
    });
    const returning = willing.filter(({ player }) => state.seat(player).sittingOut);
    for (const seat of returning.length ? returning : willing) this.#commit(seat);
  }

  #commit(seat) {
    const { state, memory, moves } = this.#client;
    const { player, chips } = state.seat(seat.player);
    if (moves.isPending(player)) return;
    if (!this.keptSeed(player)) {
      this.prepareToCommit(player, state.hasDealer && usualWager(state.settings.chips, chips));
    }
    const commitment = commitmentTo(this.keptSeed(player));
    const wager = memory.get(`wager/${state.round}/${player}`);
    moves.send(seat, "SeedCommitted", { commitment, ...wager });
  }

  #reveal(seat) {
    const { state, memory, moves, events } = this.#client;
    if (moves.isPending(seat.player)) return;
    const { commitment } = events[state.current.committed.get(seat.player) - 1].data;
    const seed = memory.seedBehind(state.round, seat.player, commitment);
    if (seed) moves.send(seat, "SeedRevealed", { seed });
  }

  #think(seat) {
    const { state, own } = this.#client;
    const turn = `${state.round}/${state.turn}`;
    if (this.#thinking?.turn !== turn) {
      const thinking = (this.#thinking = { turn, isDone: false });
      const wake = () => {
        thinking.isDone = true;
        this.#client.review();
      };
      const isWatched = state.seat(own)?.inRound && !state.seat(own).out;
      const wait = atChosenPace(isWatched ? THINKING : THINKING_UNWATCHED);
      // A hidden tab's timers may be held back for a minute, and a short turn would be lost.
      if (document.hidden || state.settings.timeout < 5) thinking.isDone = true;
      else setTimeout(wake, wait);
    }
    const action = this.#decision(seat);
    if (action === "look" || this.#thinking.isDone) this.act(seat, action);
  }

  #decision({ player, token }) {
    const { state, hands, strength } = this.#client;
    const hand = hands.to(player, state.round).get(player);
    const { seen, steps, chips } = state.seat(player);
    if (!hand && (seen || state.hasDealer)) return null;
    if (state.hasDealer) {
      return hand.strength >= strength.judge(LEAST_WORTH_PLAYING).strength ? "play" : "fold";
    }
    const rivals = state.seats.filter((it) => it.inRound && !it.out && it.player !== player);
    return potAction(state.options(player), {
      share: hand ? strength.shareBeaten(hand) : null,
      rivals: rivals.length,
      seenRivals: rivals.filter((it) => it.seen).length,
      bets: steps.filter(({ cost }) => cost).length - 1,
      raises: Math.log2(state.stake / state.settings.boot),
      pot: state.pot,
      chips,
      // From its token, so that it keeps to one decision however often it is asked.
      luck: sha256(`${token} ${state.round} ${state.turn}`)[0] / 256,
    });
  }
}

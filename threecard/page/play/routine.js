// The moves that this browser makes without being asked: its seats' commitments and reveals, and
// all of its bots' decisions.

import { commitmentTo, newSecret } from "../proof/format.js";
import { sha256 } from "../proof/sha256.js";
import { LEAST_WORTH_PLAYING, potAction, usualWager } from "./bots.js";
import { atChosenPace } from "./memory.js";

// Time for a person to see whose turn it is, and what was done in the last.
const THINKING = 1100;
const THINKING_UNWATCHED = 650;

export class Routine {
  #sitting;
  #thinking = null;

  constructor(sitting) {
    this.#sitting = sitting;
  }

  makeMoves() {
    const { scene, memory, moves, told, seating } = this.#sitting;
    const isPresent = ({ player, token }) => token && scene.seat(player)?.gone === null;
    const seats = memory.seats.filter(isPresent);
    if (memory.get("leaving")) {
      // One at a time, since a leaving may end the round that the next would be signed for.
      const [next] = seats.sort((one, other) => one.player - other.player);
      return next ? moves.send(next, "PlayerLeft", {}) : memory.remove("leaving");
    }
    // A commitment could start the round without the bots that are still to be seated.
    if (scene.waiting.step === "commit" && !seating.isWanted) this.#commitInOrder(seats);
    for (const seat of seats) {
      if (scene.awaits(seat.player, "reveal")) this.#reveal(seat);
      told.catchUp(seat);
      if (seat.bot && scene.awaits(seat.player, "act")) this.#think(seat);
    }
  }

  /** A person's seed exists once they have pressed Deal. */
  prepareToCommit(player, wager) {
    const { scene, memory } = this.#sitting;
    const seed = this.keptSeed(player) ?? newSecret();
    if (wager) memory.set(`wager/${scene.round}/${player}`, wager);
    memory.set(`seed/${scene.round}/${player}/${commitmentTo(seed)}`, seed);
  }

  keptSeed(player) {
    const { scene, memory } = this.#sitting;
    return memory.entries(`seed/${scene.round}/${player}/`)[0]?.[1];
  }

  act(seat, action) {
    const { scene, moves } = this.#sitting;
    const cost = scene.options(seat.player).get(action);
    if (cost === undefined) return;
    moves.send(seat, "PlayerActed", { turn: action === "look" ? 0 : scene.turn, action, cost });
  }

  /** The table does not wait for those who sit out, so they go first. */
  #commitInOrder(seats) {
    const { scene, own } = this.#sitting;
    // Bots wait for a person, since their commitments would start that person's clock.
    const botsAreCalled =
      scene.settings.format === 1 ||
      scene.present.some(({ committed, bot }) => committed && !bot) ||
      (scene.awaits(own, "commit") && this.keptSeed(own));
    const willing = seats.filter(({ player, bot }) => {
      const { committed, canPay } = scene.seat(player);
      return canPay && !committed && (bot ? botsAreCalled : this.keptSeed(player));
    });
    const returning = willing.filter(({ player }) => scene.seat(player).sittingOut);
    for (const seat of returning.length ? returning : willing) this.#commit(seat);
  }

  #commit(seat) {
    const { scene, memory, moves } = this.#sitting;
    const { player, chips } = scene.seat(seat.player);
    if (moves.isPending(player)) return;
    if (!this.keptSeed(player)) {
      this.prepareToCommit(player, scene.hasDealer && usualWager(scene.settings.chips, chips));
    }
    const commitment = commitmentTo(this.keptSeed(player));
    const wager = memory.get(`wager/${scene.round}/${player}`);
    moves.send(seat, "SeedCommitted", { commitment, ...wager });
  }

  #reveal(seat) {
    const { scene, memory, moves, events } = this.#sitting;
    if (moves.isPending(seat.player)) return;
    const { commitment } = events[scene.current.committed.get(seat.player) - 1].data;
    const seed = memory.seedBehind(scene.round, seat.player, commitment);
    if (seed) moves.send(seat, "SeedRevealed", { seed });
  }

  #think(seat) {
    const { scene, own } = this.#sitting;
    const turn = `${scene.round}/${scene.turn}`;
    if (this.#thinking?.turn !== turn) {
      const thinking = (this.#thinking = { turn, isDone: false });
      const wake = () => {
        thinking.isDone = true;
        this.#sitting.review();
      };
      const isWatched = scene.seat(own)?.inRound && !scene.seat(own).out;
      const wait = atChosenPace(isWatched ? THINKING : THINKING_UNWATCHED);
      // A hidden tab's timers may be held back for a minute, and a short turn would be lost.
      if (document.hidden || scene.settings.timeout < 5) thinking.isDone = true;
      else setTimeout(wake, wait);
    }
    const action = this.#decision(seat);
    if (action === "look" || this.#thinking.isDone) this.act(seat, action);
  }

  #decision({ player, token }) {
    const { scene, told, strength } = this.#sitting;
    const hand = told.to(player, scene.round).get(player);
    const { seen, steps, chips } = scene.seat(player);
    if (!hand && (seen || scene.hasDealer)) return null;
    if (scene.hasDealer) {
      return hand.strength >= strength.judge(LEAST_WORTH_PLAYING).strength ? "play" : "fold";
    }
    const rivals = scene.seats.filter((it) => it.inRound && !it.out && it.player !== player);
    return potAction(scene.options(player), {
      share: hand ? strength.shareBeaten(hand) : null,
      rivals: rivals.length,
      seenRivals: rivals.filter((it) => it.seen).length,
      bets: steps.filter(({ cost }) => cost).length - 1,
      raises: Math.log2(scene.stake / scene.settings.boot),
      pot: scene.pot,
      chips,
      // From its token, so that it keeps to one decision however often it is asked.
      luck: sha256(`${token} ${scene.round} ${scene.turn}`)[0] / 256,
    });
  }
}

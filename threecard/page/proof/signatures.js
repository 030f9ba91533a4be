// What players and the house sign in a game with a play.

import { inSlices } from "../lib/slices.js";
import { isSignedBy } from "./ed25519.js";
import { insist, SIGNATURES } from "./faults.js";
import { canonical } from "./format.js";
import { bytesOf } from "./sha256.js";

const AT_ONCE = 64;

/** The text that a seat signs. `data` is the event's, with `seen`. */
export function moveMessage(origin, { game, type, data }) {
  const signed = { ...data };
  delete signed.signature;
  if (type === "PlayerJoined") delete signed.player;
  return `threecard-move-v2\n${canonical({ data: signed, game, origin, type })}`;
}

/** The text that the house signs. `deal` is the hash of the round's RoundStarted. */
export function handMessage(origin, { cards, deal, game, player, round }) {
  return `threecard-hand-v2\n${canonical({ cards, deal, game, origin, player, round })}`;
}

/** The referee cannot wait for WebCrypto, so it leaves the players' signatures here. */
export class MoveSignatures {
  total = 0;
  verified = 0;
  forged = null; // The first move whose signature is bad.
  #waiting = [];
  #verifying = Promise.resolve();
  #seqOf = new Map();
  #lastMoveBy = new Map();

  note({ hash, seq }) {
    this.#seqOf.set(hash, seq);
  }

  /** The move must have seen an event from `oldest` to `newest`, and its seat's last move. */
  expect(move, key, oldest, newest) {
    const seen = this.#seqOf.get(move.data.seen);
    insist(
      seen <= newest,
      "the player signed for a history that is not this one",
      SIGNATURES,
      "unsigned",
    );
    const isFresh = seen >= Math.max(oldest, this.#lastMoveBy.get(key) ?? 0);
    insist(isFresh, "the player signed it too early for it to count here", SIGNATURES, "unsigned");
    this.#lastMoveBy.set(key, move.seq);
    this.#waiting.push({ move, key });
    this.total++;
  }

  verify(origin, progress) {
    const moves = this.#waiting.splice(0);
    return (this.#verifying = this.#verifying.then(() => this.#verifyAll(origin, moves, progress)));
  }

  async #verifyAll(origin, moves, progress) {
    const isGood = ({ move, key }) =>
      isSignedBy(bytesOf(key), bytesOf(move.data.signature), moveMessage(origin, move));
    const batches = [];
    while (moves.length) batches.push(moves.splice(0, AT_ONCE));
    for await (const batch of inSlices(batches, "the players' signatures", progress)) {
      if (this.forged) return;
      const answers = await Promise.all(batch.map(isGood));
      this.verified += answers.filter(Boolean).length;
      this.forged = batch[answers.indexOf(false)]?.move ?? null;
    }
  }
}

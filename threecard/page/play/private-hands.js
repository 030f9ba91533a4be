// The cards that the house tells this browser's seats before a round is scored. They are kept, with
// its signature, until the watchdog has compared them with the disclosed deck.

import { get, patiently, pause } from "../lib/api.js";
import { verifierKey } from "../proof/checkpoints.js";
import { isSignedBy } from "../proof/ed25519.js";
import { isCard, isHex } from "../proof/format.js";
import { bytesOf } from "../proof/sha256.js";
import { handMessage } from "../proof/signatures.js";

const ASK_AGAIN_AFTER = 1000;
const UNPROVABLE =
  "The house’s signature on these cards does not match its key. This page will still notice if " +
  "they are false, but you could not prove it to others.";

export class PrivateHands {
  #client;
  #asking = new Set();

  constructor(client) {
    this.#client = client;
  }

  /** By owner, the hands that one seat has been told in a round. */
  to(player, round) {
    const { memory, strength } = this.#client;
    const hands = memory.entries(`hand/${round}/${player}/`).map(([, hand]) => hand);
    return new Map(hands.map((hand) => [hand.player, strength.judge(hand.cards)]));
  }

  /** Ask for any cards that a seat has the right to see and has not been told. */
  async catchUp({ player, token }) {
    if (this.#asking.has(player) || !this.#isOwed(player)) return;
    this.#asking.add(player);
    const { id } = this.#client;
    try {
      while (this.#isOwed(player)) {
        const { round } = this.#client.state;
        const ask = () => get(`games/${id}/seat`, token);
        const answer = await patiently(ask, () => this.#isOwed(player));
        // An answer that crossed the round's end speaks of other cards.
        if (answer?.round === round) this.#keep(player, answer);
        if (this.#isOwed(player)) await pause(ASK_AGAIN_AFTER);
      }
      this.#asking.delete(player);
    } catch (error) {
      this.#client.refuse(error.message);
    }
    this.#client.review();
  }

  #isOwed(player) {
    const { state, memory } = this.#client;
    const seat = state.seat(player);
    if (!state.isBetting || !seat?.inRound || seat.gone || !this.#client.mayPlay) return false;
    const maySee = state.hasDealer || seat.seen;
    const owed = maySee ? 1 + state.sideshowsOf(player) : 0;
    return (
      memory.seats.length > 0 && memory.entries(`hand/${state.round}/${player}/`).length < owed
    );
  }

  #keep(player, { round, hand, shown, signatures }) {
    const { memory, state } = this.#client;
    for (const [owner, cards] of Object.entries({ ...shown, [player]: hand })) {
      const key = `hand/${round}/${player}/${owner}`;
      const isHand = cards?.length === state.settings.hand_size && [...cards].every(isCard);
      if (!isHand || memory.get(key)) continue;
      const told = { round, player: Number(owner), cards, signature: signatures?.[owner] };
      memory.set(key, told);
      this.#checkSignature(told);
    }
  }

  async #checkSignature(hand) {
    const { id, origin, houseKey, events, checks } = this.#client;
    const deal = events[checks.account.rounds[hand.round - 1].startedAt - 1].hash;
    const key = verifierKey(houseKey);
    const message = handMessage(origin, { game: id, deal, ...hand });
    const isWhole = key && isHex(hand.signature, 128);
    if (isWhole && (await isSignedBy(key.bytes, bytesOf(hand.signature), message))) return;
    this.#client.refuse(UNPROVABLE);
  }
}

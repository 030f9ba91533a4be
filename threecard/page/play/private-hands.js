// The cards that the house tells this seat in private. They are kept, with its signature, until the
// watchdog has compared them with the disclosed deck.

import { isSignedBy } from "../proof/ed25519.js";
import { isCard, isHex } from "../proof/format.js";
import { bytesOf } from "../proof/sha256.js";
import { handMessage } from "../proof/signatures.js";
import { house } from "./house.js";

const UNPROVABLE =
  "The house’s signature on these cards does not match its key. This page will still notice if " +
  "they are false, but you could not prove it to others.";

/** The signed hands that are kept for a game, as lines for its receipt. */
export function handLines(game, memory) {
  const signed = memory.values("hand/").filter(({ signature }) => isHex(signature, 128));
  return signed.map((hand) => ({ game, ...hand }));
}

export class PrivateHands {
  #client;
  #told = new Map(); // The felt can still be at a round whose hands the watchdog has put away.

  constructor(client) {
    this.#client = client;
    for (const hand of client.memory.values("hand/")) this.#note(hand);
  }

  /** The cards that this seat was told in a round, by their owner. */
  of(round) {
    return this.#told.get(round) ?? new Map();
  }

  #note({ round, player, cards }) {
    this.#told.set(round, this.of(round).set(player, cards));
  }

  /** `view` is an update's `seat`. */
  keep({ player, round, hand, shown, signatures }) {
    const { memory, state } = this.#client;
    if (round !== state.round || !state.isInRound(player)) return;
    for (const [owner, cards] of Object.entries({ ...shown, [player]: hand })) {
      const isHand = cards?.length === state.settings.hand_size && [...cards].every(isCard);
      if (!isHand || this.of(round).has(Number(owner))) continue;
      const told = { round, player: Number(owner), cards, signature: signatures?.[owner] };
      memory.offer(`hand/${round}/${owner}`, told);
      this.#note(told);
      this.#checkSignature(told);
    }
  }

  async #checkSignature(hand) {
    const { id, events, state } = this.#client;
    const deal = events[state.current.startedAt - 1].hash;
    const message = handMessage(house.origin, { game: id, deal, ...hand });
    const isWhole = isHex(hand.signature, 128);
    if (isWhole && (await isSignedBy(house.key.bytes, bytesOf(hand.signature), message))) return;
    this.#client.refuse(UNPROVABLE);
  }
}

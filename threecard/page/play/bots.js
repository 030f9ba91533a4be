// How the page's bots decide. A bot is given its own hand and what anyone at the table can see.

/** Playing this hand or better is the best that can be done against the dealer. */
export const LEAST_WORTH_PLAYING = ["QS", "6H", "4D"];

/** A hundredth of what a seat starts with, and no Pair Plus. */
export function usualWager(startingChips, chips) {
  const ante = Math.max(1, Math.min(Math.floor(startingChips / 100), Math.floor(chips / 2)));
  return { ante, pair_plus: 0 };
}

/**
 * An action from `options`, a Map to costs, in a pot game.
 *
 * share    of all hands, how many this one beats; null while the bot is blind
 * rivals   how many others are still in, of whom `seenRivals` have looked
 * bets     how often it has paid in this round, beyond the boot
 * raises   how often the stake has doubled
 * luck     a number from 0 to 1 that no one else knows
 */
export function potAction(options, view) {
  const { share, rivals, seenRivals, bets, raises, pot, chips, luck } = view;
  const first = (...actions) => actions.find((action) => options.has(action));
  if (share === null) {
    const staysBlind = bets < 2 && !raises && luck < 0.45 && options.get("bet") * 20 <= chips;
    return staysBlind ? "bet" : "look";
  }
  // Those who have looked and keep paying hold better hands than most, and better still after a raise.
  const weakestRival = Math.min(0.85, 0.1 + 0.14 * bets + 0.15 * raises);
  const beatsOne = Math.max(0, (share - weakestRival) / (1 - weakestRival));
  if (options.has("accept")) return beatsOne > 0.45 ? "accept" : "refuse";
  const cost = options.get("bet");
  const blindRivals = rivals - seenRivals;
  const beatsAll = beatsOne ** Math.min(seenRivals, 2.5) * share ** Math.min(blindRivals, 2);
  // A blind rival cannot be asked for a show, and pays half: staying may cost many more bets.
  const needed = Math.max(cost / (pot + cost), blindRivals && !seenRivals ? 0.55 : 0);
  if (beatsAll < needed) return bets < 2 && seenRivals && luck > 0.88 ? "bet" : "fold";
  if (beatsAll > 0.72 && (bets < 4 || !seenRivals))
    return luck < 0.5 ? first("raise", "bet") : "bet";
  return bets ? first("show", "sideshow", "bet") : "bet";
}

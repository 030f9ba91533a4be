// The middle of the felt: the pot while it is played for, then the result, then the game's outcome.

import { element } from "../lib/dom.js";
import { dateAndTime, figure, listed, signed } from "../lib/words.js";
import { endingInWords, namesIn, outcomeInWords, payoutsInWords } from "../narration/results.js";
import {
  potsOf,
  reasonsInWords,
  roundTitle,
  voidInWords,
  winsOrLoses,
} from "../narration/results.js";
import { cardName } from "./card.js";

const line = (kind, ...children) => element("p", { class: kind }, children);

export function caption(state, own) {
  const { result, shown, settings } = state;
  const title = roundTitle(state, shown?.number ?? state.round);
  const round = line("round", title);
  if (state.ending) {
    const won = result && settings.rounds > 1 && line("", `${headline(state, own)}.`);
    const last = result && element("div", { class: "last" }, round, won, explanation(state, own));
    return [outcome(state), last];
  }
  if (state.isBetting && state.hasDealer)
    return [
      round,
      line("headline quiet", "Play or fold"),
      line("why", "The dealer needs queen high."),
    ];
  if (state.isBetting) {
    const pot = line(
      "headline pot",
      element("span", { class: "coin" }),
      `Pot ${figure(state.pot)}`,
    );
    return [
      round,
      pot,
      line("why", `Stake ${figure(state.stake)} · limit ${figure(settings.pot_limit)}`),
    ];
  }
  if (shown?.calledOff) {
    const why = "Too few revealed their share of the shuffle. Nothing was staked.";
    return [round, line("headline quiet", "Called off"), line("why", why)];
  }
  if (!result) return line("headline quiet", title);
  return [round, line("headline", headline(state, own)), explanation(state, own)];
}

function headline(state, own) {
  const [{ winners, gains }, name, pots] = [state.result, namesIn(state), potsOf(state)];
  if (state.hasDealer && gains.has(own))
    return `You ${winsOrLoses(gains.get(own), "break even", "")}`;
  if (state.hasDealer && gains.size === 1) return payoutsInWords(state)[0].replace(/:[^:]*$/, "");
  const wins = (seats, prize) => {
    if (seats.length > 1)
      return `${listed(seats.map(name))} ${state.hasDealer ? "win" : "share"}${prize}`;
    return `${seats[0] === own ? "You win" : `${name.listed(seats, "No one")} wins`}${prize}`;
  };
  if (!pots.length) return wins(winners, state.hasDealer ? "" : " the round");
  return wins([...pots[0].paid.keys()], ` ${pots[0].name} of ${figure(pots[0].chips)}`);
}

/** Against the dealer there is room only for the viewer's own wagers. */
function explanation(state, own) {
  const { players } = state.shown;
  const seats = players.length === 1 ? players : players.filter((seat) => seat === own);
  // Among players, the headline has given the first payout.
  const payouts = payoutsInWords(state, seats).slice(state.hasDealer ? 0 : 1);
  const reasons = reasonsInWords(state, seats).join("; ");
  const { cards } = state.handOf(own);
  const holding = own > 0 && cards.length > 0 && `You hold ${listed(cards.map(cardName), 7)}.`;
  const why = [...payouts, reasons && `Why: ${reasons}.`].join(" ");
  return [line("why", why), holding && line("unseen", holding)];
}

export function outcome(state) {
  const { ending, voided, seats, hasChips } = state;
  const why = endingInWords(state);
  const leaders = seats.toSorted((one, other) => other.result - one.result).slice(0, 3);
  const score = (seat) =>
    `${namesIn(state)(seat.player)} (${(hasChips ? signed : figure)(seat.result)})`;
  const hasScores = state.results.length > 0 && !voided;
  const scores = hasScores && `${hasChips ? "Chips" : "Wins"}: ${leaders.map(score).join(", ")} · `;
  return [
    line(state.status === "ended" ? "headline" : "headline quiet", outcomeInWords(state)),
    voided
      ? line("ending void", voidInWords(voided))
      : why && line("ending", `Ended early: ${why}.`),
    line("ending", scores, dateAndTime((voided ?? ending).at)),
  ];
}

// The middle of the felt: the pot while it is played for, then the result, then the game's outcome.

import { element } from "../lib/dom.js";
import { counted, dateAndTime, figure, isolated, listed, sentence } from "../lib/words.js";
import { DEALER } from "../proof/format.js";
import { cardName } from "./card.js";
import { comparisonInWords, handInWords } from "./hands.js";

const ENDINGS = {
  closed: "The operator closed the table.",
  "too-few": "Too few could pay for another round.",
  length: "The game reached its greatest length.",
  idle: "The table waited too long for players.",
};
const LONGEST_REASON = 90;

const line = (kind, ...children) => element("p", { class: kind }, children);
const namesOf = (state, players) => listed(players.map((player) => state.nameOf(player)));

export function caption(state, own) {
  const { result, shown, settings } = state;
  const round = line(
    "round",
    `Round ${shown?.number ?? state.round} of ${figure(settings.rounds)}`,
  );
  if (state.ending) return [outcome(state), result && lastRound(state, own, round)];
  if (state.isBetting) return [round, state.hasDealer ? dealersTerms() : pot(state)];
  if (shown?.calledOff) {
    const why = "A player did not reveal their share of the shuffle. Nothing was staked.";
    return [round, line("headline quiet", "Called off"), line("why", why)];
  }
  if (!result) return line("headline quiet", round.textContent);
  return [round, line("headline", resultInWords(state, own)), reason(state, own)];
}

function pot(state) {
  const { pots, settings } = state;
  const parts = pots.length > 1 && `In ${pots.length} pots: ${pots.map(figure).join(" + ")} · `;
  return [
    line("headline pot", element("span", { class: "coin" }), `Pot ${figure(state.pot)}`),
    line("why", parts, `Stake ${figure(state.stake)} · limit ${figure(settings.pot_limit)}`),
  ];
}

function dealersTerms() {
  return [line("headline quiet", "Play or fold"), line("why", "The dealer needs queen high.")];
}

function resultInWords(state, own) {
  const { winners, gains } = state.result;
  if (state.hasDealer && gains.has(own)) {
    const gain = gains.get(own);
    return gain ? `You ${gain > 0 ? "win" : "lose"} ${figure(Math.abs(gain))}` : "You break even";
  }
  if (!winners.length) return "No player wins";
  const prize = state.isPotGame ? ` the pot of ${figure(state.pot)}` : "";
  const names = namesOf(state, winners);
  if (winners.length === 1) return `${winners[0] === own ? "You win" : `${names} wins`}${prize}`;
  if (state.hasChips) return `${names} ${state.hasDealer ? "win" : "share"}${prize}`;
  return winners.length === state.shown.players.length ? "A draw" : `${names} split`;
}

function reason(state, own) {
  const { cards } = state.handOf(own);
  const holding = own > 0 && cards.length > 0 && `You hold ${listed(cards.map(cardName), 7)}.`;
  const why = state.hasDealer ? againstTheDealer(state, own) : amongPlayers(state);
  return [line("why", sentence(why)), holding && line("unseen", holding)];
}

function amongPlayers(state) {
  const { steps, settings, result } = state;
  const wasShow = steps.some(({ word }) => word === "show");
  const lostShow = (player) => wasShow && steps.at(-1).player === player;
  const compared = state.seats.filter((it) => it.inRound && (!it.out || lostShow(it.player)));
  if (compared.length < 2) return compared.length ? "no one else stayed in" : "everyone has left";
  const hands = compared.map(({ player }) => state.handOf(player));
  const isTie = hands.every(({ strength }) => strength === hands[0].strength);
  if (wasShow && isTie) return "the hands are equal, so the one who paid for the show loses";
  if (result.pots?.length > 1) {
    const takers = ({ chips, paid }) => `${figure(chips)} to ${namesOf(state, [...paid.keys()])}`;
    return `all in, so there are side pots: ${result.pots.map(takers).join("; ")}`;
  }
  const atLimit = state.pot >= settings.pot_limit;
  const when = wasShow ? "at the show, " : atLimit ? "at the pot limit, " : "";
  return `${when}${comparisonInWords(hands, settings.rules)}`;
}

function againstTheDealer(state, own) {
  const { rules } = state.settings;
  const dealers = state.handOf(DEALER);
  const has = `the dealer has ${handInWords(dealers, rules)}`;
  const seat = state.seat(own);
  if (seat?.out) return `you folded; ${has}`;
  if (!state.result.dealerQualifies) return `${has} and does not qualify, so the ante wins`;
  return seat?.inRound ? comparisonInWords([state.handOf(own), dealers], rules) : has;
}

function lastRound(state, own, round) {
  const headline = state.settings.rounds > 1 && line("", `${resultInWords(state, own)}.`);
  return element("div", { class: "last" }, round, headline, reason(state, own));
}

export function outcome(state) {
  const { ending, voided } = state;
  const [headline, why] = voided
    ? voiding(voided)
    : ending.abandoned
      ? abandoning(state)
      : end(state);
  const hasWinner = state.status === "ended" && ending.winners.length > 0;
  return [
    line(hasWinner ? "headline" : "headline quiet", headline),
    why && line("ending", why),
    line("ending", scoreInWords(state), dateAndTime((voided ?? ending).at)),
  ];
}

function voiding({ by, reason: text }) {
  const letters = [...(text ?? "")];
  const brief = letters.slice(0, LONGEST_REASON).join("") + (letters[LONGEST_REASON] ? "…" : "");
  return ["Voided", [by && `By ${isolated(by)}`, isolated(brief)].filter(Boolean).join(": ")];
}

function abandoning(state) {
  const { seedLost, step, waitingFor } = state.ending;
  if (seedLost) return ["Abandoned", "The house says that it lost its seed for this round."];
  const awaited =
    step === "seat"
      ? counted(waitingFor.length, "more player")
      : `${namesOf(state, waitingFor)} to ${step === "commit" ? "press Deal" : step}`;
  return ["Abandoned", `The server says that it waited for ${awaited}.`];
}

function end(state) {
  const { winners, reason: why } = state.ending;
  if (!winners.length) return ["The game is over", ENDINGS[why]];
  const verb = winners.length === 1 ? "wins" : "share";
  return [`${namesOf(state, winners)} ${verb} the game`, ENDINGS[why]];
}

function scoreInWords(state) {
  if (!state.results.length) return "";
  const score = (seat) => (state.hasChips ? seat.chips : seat.wins);
  const leaders = state.seats.toSorted((one, other) => score(other) - score(one)).slice(0, 3);
  const scores = leaders.map((seat) => `${state.nameOf(seat.player)} (${figure(score(seat))})`);
  return `${state.hasChips ? "Chips" : "Wins"}: ${scores.join(", ")} · `;
}

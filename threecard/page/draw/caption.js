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
const namesOf = (scene, players) => listed(players.map((player) => scene.nameOf(player)));

export function caption(scene, own) {
  const { result, shown, settings } = scene;
  const round = line(
    "round",
    `Round ${shown?.number ?? scene.round} of ${figure(settings.rounds)}`,
  );
  if (scene.ending) return [outcome(scene), result && lastRound(scene, own, round)];
  if (scene.isBetting) return [round, scene.hasDealer ? dealersTerms() : pot(scene)];
  if (shown?.calledOff) {
    const why = "A player did not reveal their share of the shuffle. Nothing was staked.";
    return [round, line("headline quiet", "Called off"), line("why", why)];
  }
  if (!result) return line("headline quiet", round.textContent);
  return [round, line("headline", resultInWords(scene, own)), reason(scene, own)];
}

function pot(scene) {
  const { pots, settings } = scene;
  const parts = pots.length > 1 && `In ${pots.length} pots: ${pots.map(figure).join(" + ")} · `;
  return [
    line("headline pot", element("span", { class: "coin" }), `Pot ${figure(scene.pot)}`),
    line("why", parts, `Stake ${figure(scene.stake)} · limit ${figure(settings.pot_limit)}`),
  ];
}

function dealersTerms() {
  return [line("headline quiet", "Play or fold"), line("why", "The dealer needs queen high.")];
}

function resultInWords(scene, own) {
  const { winners, gains } = scene.result;
  if (scene.hasDealer && gains.has(own)) {
    const gain = gains.get(own);
    return gain ? `You ${gain > 0 ? "win" : "lose"} ${figure(Math.abs(gain))}` : "You break even";
  }
  if (!winners.length) return "No player wins";
  const prize = scene.isPotGame ? ` the pot of ${figure(scene.pot)}` : "";
  const names = namesOf(scene, winners);
  if (winners.length === 1) return `${winners[0] === own ? "You win" : `${names} wins`}${prize}`;
  if (scene.hasChips) return `${names} ${scene.hasDealer ? "win" : "share"}${prize}`;
  return winners.length === scene.shown.players.length ? "A draw" : `${names} split`;
}

function reason(scene, own) {
  const { cards } = scene.handOf(own);
  const holding = own > 0 && cards.length > 0 && `You hold ${listed(cards.map(cardName), 7)}.`;
  const why = scene.hasDealer ? againstTheDealer(scene, own) : amongPlayers(scene);
  return [line("why", sentence(why)), holding && line("unseen", holding)];
}

function amongPlayers(scene) {
  const { steps, settings, result } = scene;
  const wasShow = steps.some(({ word }) => word === "show");
  const lostShow = (player) => wasShow && steps.at(-1).player === player;
  const compared = scene.seats.filter((it) => it.inRound && (!it.out || lostShow(it.player)));
  if (compared.length < 2) return compared.length ? "no one else stayed in" : "everyone has left";
  const hands = compared.map(({ player }) => scene.handOf(player));
  const isTie = hands.every(({ strength }) => strength === hands[0].strength);
  if (wasShow && isTie) return "the hands are equal, so the one who paid for the show loses";
  if (result.pots?.length > 1) {
    const takers = ({ chips, paid }) => `${figure(chips)} to ${namesOf(scene, [...paid.keys()])}`;
    return `all in, so there are side pots: ${result.pots.map(takers).join("; ")}`;
  }
  const atLimit = scene.pot >= settings.pot_limit;
  const when = wasShow ? "at the show, " : atLimit ? "at the pot limit, " : "";
  return `${when}${comparisonInWords(hands, settings.rules)}`;
}

function againstTheDealer(scene, own) {
  const { rules } = scene.settings;
  const dealers = scene.handOf(DEALER);
  const has = `the dealer has ${handInWords(dealers, rules)}`;
  const seat = scene.seat(own);
  if (seat?.out) return `you folded; ${has}`;
  if (!scene.result.dealerQualifies) return `${has} and does not qualify, so the ante wins`;
  return seat?.inRound ? comparisonInWords([scene.handOf(own), dealers], rules) : has;
}

function lastRound(scene, own, round) {
  const headline = scene.settings.rounds > 1 && line("", `${resultInWords(scene, own)}.`);
  return element("div", { class: "last" }, round, headline, reason(scene, own));
}

export function outcome(scene) {
  const { ending, voided } = scene;
  const [headline, why] = voided
    ? voiding(voided)
    : ending.abandoned
      ? abandoning(scene)
      : end(scene);
  const hasWinner = scene.status === "ended" && ending.winners.length > 0;
  return [
    line(hasWinner ? "headline" : "headline quiet", headline),
    why && line("ending", why),
    line("ending", scoreInWords(scene), dateAndTime((voided ?? ending).at)),
  ];
}

function voiding({ by, reason: text }) {
  const letters = [...(text ?? "")];
  const brief = letters.slice(0, LONGEST_REASON).join("") + (letters[LONGEST_REASON] ? "…" : "");
  return ["Voided", [by && `By ${isolated(by)}`, isolated(brief)].filter(Boolean).join(": ")];
}

function abandoning(scene) {
  const { seedLost, step, waitingFor } = scene.ending;
  if (seedLost) return ["Abandoned", "The house says that it lost its seed for this round."];
  const awaited =
    step === "seat"
      ? counted(waitingFor.length, "more player")
      : `${namesOf(scene, waitingFor)} to ${step === "commit" ? "press Deal" : step}`;
  return ["Abandoned", `The server says that it waited for ${awaited}.`];
}

function end(scene) {
  const { winners, reason: why } = scene.ending;
  if (!winners.length) return ["The game is over", ENDINGS[why]];
  const verb = winners.length === 1 ? "wins" : "share";
  return [`${namesOf(scene, winners)} ${verb} the game`, ENDINGS[why]];
}

function scoreInWords(scene) {
  if (!scene.results.length) return "";
  const score = (seat) => (scene.hasChips ? seat.chips : seat.wins);
  const leaders = scene.seats.toSorted((one, other) => score(other) - score(one)).slice(0, 3);
  const scores = leaders.map((seat) => `${scene.nameOf(seat.player)} (${figure(score(seat))})`);
  return `${scene.hasChips ? "Chips" : "Wins"}: ${scores.join(", ")} · `;
}

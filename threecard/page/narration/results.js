// Who did what, who won what, and why, in the words of threecard/games/narration/results.py.
// `state` is a GameState. The seat `own`, if there is one, is called "you".

import { counted, figure, isolated, listed, MOST_ROUNDS } from "../lib/words.js";
import { DEALER } from "../proof/format.js";
import { comparisonInWords, handInWords, owned } from "./hands.js";

const RESERVED_NAMES = ["the house", "the dealer", "the host", "the operator"];
// The steps that put a seat out of a round, as they are said afterwards.
const OUT = {
  fold: (name) => `${name} folded`,
  leave: (name) => `${name} left`,
  lose: (name) => `${name} lost a sideshow`,
  timeout: (name) => `the house says that ${name} ran out of time`,
  withhold: (name) => `${name} did not reveal`,
};
const WAGERS = { ante: "the ante", play: "the play", bonus: "the bonus", pairPlus: "Pair Plus" };
export const ENDINGS = new Map([
  ["rounds", "its last round was played"],
  ["closed", "the host closed the table"],
  ["too-few", "too few players were left"],
  ["idle", "the house says that it waited for players, and too few came"],
  ["length", "the table reached the greatest length that a game may have"],
  ["abandoned", "the house says that it could not go on"],
]);

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const inFull = (items) => listed(items, Infinity);
const were = (name, seats) => `${name.listed(seats)} ${seats.length === 1 ? "was" : "were"}`;

/** A table that allows the most rounds has no set length. */
export function roundTitle({ settings: { rounds } }, number) {
  return `Round ${number}${rounds < MOST_ROUNDS ? ` of ${figure(rounds)}` : ""}`;
}

/** A function that gives a seat's name, never to be taken for another's. */
function namer(names) {
  const name = (seat) => {
    if (seat === DEALER) return "the dealer";
    const text = Number.isInteger(seat) ? (names[seat - 1] ?? `Player ${seat}`) : "someone";
    const isShared = names.indexOf(text) !== names.lastIndexOf(text);
    const isClear = !isShared && !RESERVED_NAMES.includes(text.toLowerCase());
    return isolated(text) + (isClear ? "" : ` (seat ${seat})`);
  };
  return Object.assign(name, {
    listed: (seats, none = "no one") => inFull(seats.map(name)) || none,
  });
}

/** `game` is a GameState or an account, as in the functions below. */
export function namesIn(game) {
  return namer((game.account ?? game).seats.map((it) => it.name ?? `Player ${it.player}`));
}

export function actionInWords(game, { player, word, cost, blind, allIn, against }, own) {
  const [name, isOwn] = [namesIn(game), player === own];
  const [s, paid] = [isOwn ? "" : "s", figure(cost)];
  const other = against === own && own ? "you" : name(against);
  if (word === "timeout") {
    const so = against ? "refused the sideshow" : "folded";
    return `The house says that ${isOwn ? "you" : name(player)} ran out of time, and so ${so}.`;
  }
  const does = new Map([
    ["boot", `pay${s} the boot of ${paid}`],
    ["ante", `ante${s} ${paid}`],
    ["pair-plus", `wager${s} ${paid} on Pair Plus`],
    ["withhold", `did not reveal, and so fold${s}`],
    ["look", `look${s} at the cards`],
    ["fold", `fold${s}`],
    ["bet", `bet${s} ${paid}${blind ? " blind" : ""}`],
    ["raise", `raise${s}, paying ${paid}${blind ? " blind" : ""}`],
    ["show", `pay${s} ${paid} for a show`],
    ["sideshow", `pay${s} ${paid}${against ? ` to ask ${other}` : ""} for a sideshow`],
    ["accept", `accept${s} the sideshow`],
    ["refuse", `refuse${s} the sideshow`],
    ["lose", `lose${s} to ${other} on comparing hands`],
    ["play", `play${s}, wagering ${paid} more`],
    ["leave", `leave${s} the table, and so fold${s}`],
  ]).get(word);
  const andSo = allIn ? `, and ${isOwn ? "are" : "is"} all in` : "";
  return `${isOwn ? "You" : name(player)} ${does ?? "acts"}${andSo}.`;
}

/** For a live table, which leaves out what every seat pays to take part. */
export function stepInWords(state, step, own) {
  return ["boot", "ante", "pair-plus"].includes(step.word) ? null : actionInWords(state, step, own);
}

/** One of a seat's `changes`. */
export function changeInWords(game, player, { what, chips }, own) {
  const name = namesIn(game)(player);
  const [Who, who, s, is, has] =
    player === own ? ["You", "you", "", "are", "have"] : [name, name, "s", "is", "has"];
  return {
    left: `${Who} leave${s} the table.`,
    returned: `${Who} come${s} back to the table.`,
    "sat-out": `${Who} sit${s} out.`,
    bought: `${Who} buy${s} ${counted(chips ?? 0, "chip")}.`,
    missed: `${Who} ${is} removed, after three missed deadlines in a row.`,
    absent: `The house says that ${who} ${has} long been idle, and gives the seat to a newcomer.`,
    moved: `The house says that ${who} ${has} moved to another device, and to a new seat.`,
    removed: `${Who} ${is} removed by the host.`,
  }[what];
}

/** The pots that were played for, each with its `name`. */
export function potsOf({ result }) {
  const pots = result.pots?.filter((pot) => !pot.returned) ?? [];
  const main = pots.length > 1 ? "the main pot" : "the pot";
  return pots.map((pot, place) => ({ ...pot, name: place ? `side pot ${place}` : main }));
}

export function winsOrLoses(gain, neither, s = "s") {
  return gain ? `${gain > 0 ? "win" : "lose"}${s} ${figure(Math.abs(gain))}` : neither;
}

/** Of the round that is shown. Against the dealer, it can be kept to some `seats`. */
export function payoutsInWords(state, seats = state.shown.players) {
  const [name, { winners, gains, pots = [], payouts }] = [namesIn(state), state.result];
  const wagers = (paid) =>
    Object.entries(WAGERS)
      .filter(([wager]) => paid[wager] || ["ante", "play"].includes(wager))
      .map(([wager, label]) => `${label} ${winsOrLoses(paid[wager], "is returned")}`);
  const againstTheDealer = (seat) => {
    const paid = payouts.get(seat);
    const how = paid ? inFull(wagers(paid)) : "the hand was given up, and the wagers with it";
    return `${name(seat)} ${winsOrLoses(gains.get(seat), "breaks even")}: ${how}.`;
  };
  if (payouts) return seats.map(againstTheDealer);
  const verb = winners.length > 1 ? "share" : "wins";
  if (!pots.length) return [`${name.listed(winners, "No one")} ${verb} the round.`];
  const goesTo = ({ name: title, chips, paid }) => {
    const share = ([seat, taken]) => name(seat) + (paid.size > 1 ? ` (${figure(taken)})` : "");
    return `${capitalised(title)} of ${figure(chips)} goes to ${inFull([...paid].map(share))}.`;
  };
  const goesBack = ({ chips, paid }) =>
    `${name.listed([...paid.keys()])} takes back ${figure(chips)} that no one else won.`;
  return [...potsOf(state).map(goesTo), ...pots.filter((pot) => pot.returned).map(goesBack)];
}

/** Each can follow "Why:". They tell only of hands that the house has made public. */
export function reasonsInWords(state, seats = state.shown.players) {
  const { rules, play, steps, result, shown, settings } = state;
  const [name, hand] = [namesIn(state), (seat) => shown.hands.get(seat)];
  const bestOf = (rivals) =>
    comparisonInWords(
      rivals.map((seat) => [name(seat), hand(seat)]),
      rules,
      play,
    );
  const out = new Map();
  for (const { player, word, against } of steps) {
    if (OUT[word] && !(word === "timeout" && against) && !out.has(player)) out.set(player, word);
  }
  const stillIn = shown.players.filter((seat) => !out.has(seat));
  if (result.payouts) {
    const phrase = handInWords(hand(DEALER), rules, play);
    if (!result.dealerQualifies)
      return [`the dealer has ${phrase}, and needs queen high to qualify`];
    const playing = stillIn.filter((seat) => seats.includes(seat));
    return [`the dealer qualifies, with ${phrase}`, ...playing.map((it) => bestOf([it, DEALER]))];
  }

  const [reasons, pots] = [[], potsOf(state)];
  const wasShow = steps.some(({ word }) => word === "show");
  for (const step of steps.filter(({ word }) => word === "lose")) {
    const { player: loser, against: winner } = step;
    const when = wasShow && step === steps.at(-1) ? "at the show" : "in a sideshow";
    if (!hand(loser)?.category || !hand(winner)?.category) {
      reasons.push(`the house says that ${name(loser)} lost a sideshow to ${name(winner)}`);
    } else if (hand(loser).strength !== hand(winner).strength) {
      reasons.push(`${when}, ${bestOf([winner, loser])}`);
    } else {
      const both = `${name(winner)} and ${name(loser)} both have ${handInWords(hand(loser), rules, play)}`;
      reasons.push(`${when}, ${both}, and a tie goes against ${name(loser)}, who paid`);
    }
  }
  if (state.pot >= settings.pot_limit && !wasShow)
    reasons.push(
      `the pot reached its limit of ${figure(settings.pot_limit)}, which ends the betting`,
    );
  for (const { name: title, rivals } of result.pots?.length ? pots : [{ rivals: stillIn }]) {
    const which = pots.length > 1 ? `for ${title}, ` : "";
    if (rivals.length > 1) reasons.push(which + bestOf(rivals.toSorted((a, b) => a - b)));
    else if (!rivals.length) reasons.push("everyone gave up the round");
    else if (!wasShow) reasons.push(`${which}no one but ${name(rivals[0])} was still in`);
  }
  const allIn = new Map(); // By the first pot that they could not win, if there is one.
  for (const { player } of steps.filter((step) => step.allIn && !out.has(step.player))) {
    const barred = pots.find(({ rivals }) => !rivals.includes(player));
    allIn.set(barred, [...(allIn.get(barred) ?? []), player]);
  }
  for (const [barred, players] of allIn) {
    const so = barred ? `, and so could not win ${barred.name}` : "";
    reasons.push(`${were(name, players)} all in${so}`);
  }
  const toBeat = result.winners.map((seat) => hand(seat)?.strength).filter(Number.isFinite);
  for (const [seat, word] of out) {
    if (!toBeat.length || !(hand(seat)?.strength > Math.max(...toBeat))) continue;
    const better = owned(name(seat), hand(seat), rules, play);
    reasons.push(`${better} was better, but ${OUT[word](name(seat))}`);
  }
  return reasons;
}

/** A game's `winners` have the best result, but only a seat that gained chips has won. */
function champions({ play, winners, results }) {
  if (!results?.length) return winners;
  const isEach = winners.length && play === "three-card-poker";
  return (isEach ? results.map((_, at) => at + 1) : winners).filter((it) => results[it - 1] > 0);
}

/** A game as the server's list gives it. */
function summaryOf({ status, play, seats, ending, hasChips, results }) {
  return {
    ...{ status, play, winners: ending?.winners ?? [], rounds_played: results.length },
    names: seats.map(({ name, player }) => name ?? `Player ${player}`),
    results: hasChips ? seats.map((seat) => seat.result) : [],
  };
}

export function isChampion(state, player) {
  return state.status === "ended" && champions(summaryOf(state)).includes(player);
}

/** The headline of a whole game, from its summary. */
export function gameInWords(summary) {
  const { status, play, results = [] } = summary;
  if (status !== "ended") return status === "open" ? "Still in play" : capitalised(status);
  if (!summary.rounds_played) return "No round was played";
  const best = champions(summary);
  const names = namer(summary.names).listed(best.length ? best : [1]);
  const result = results[(best[0] ?? 1) - 1];
  if (play === "three-card-poker" && best.length > 1) return `${names} finish ahead`;
  if (play === "three-card-poker" && (best.length || results.length === 1))
    return `${names} ${result ? `finishes ${aheadOrBehind(result)}` : "breaks even"}`;
  if (!best.length) return "No one finishes ahead";
  const lead = results.length ? `, ${aheadOrBehind(result)}` : "";
  return `${names} ${best.length === 1 ? "wins" : "share"} the game${lead}`;
}

export const outcomeInWords = (state) => gameInWords(summaryOf(state));

function aheadOrBehind(result) {
  return `${counted(Math.abs(result), "chip")} ${result > 0 ? "ahead" : "behind"}`;
}

export function standingInWords(state, own) {
  const { result } = state.seat(own);
  const place = 1 + state.seats.filter((seat) => seat.result > result).length;
  const chips = result ? aheadOrBehind(result) : "even";
  const rank = state.hasDealer ? "" : `, in place ${place} of ${state.seats.length}`;
  return `You finish ${state.hasChips ? chips : `with ${counted(result, "win")}`}${rank}.`;
}

/** Why a game stopped before its last round, or nothing. */
export function endingInWords(state) {
  const [name, { reason, abandoned }] = [namesIn(state), state.ending];
  if (abandoned) return abandonment(state);
  if (reason !== "too-few") return reason && reason !== "rounds" ? ENDINGS.get(reason) : "";
  const seats = (test) => state.seats.filter(test).map((seat) => seat.player);
  if (state.present.length >= (state.hasDealer ? 1 : 2))
    return `${name.listed(seats((it) => !it.gone && !it.canPay))} could not pay for another round`;
  const left = seats(({ gone }) => gone?.what === "left");
  const removed = seats(({ gone }) => gone && gone.what !== "left");
  const gone = [
    left.length && `${name.listed(left)} left`,
    removed.length && `${were(name, removed)} removed`,
  ];
  return `${inFull(gone.filter(Boolean))}, so too few players remained`;
}

export function abandonment(game) {
  const { settings, ending } = game;
  if (ending?.undisclosed.length) {
    const rounds = counted(ending.undisclosed.length, "sealed round");
    return `the house did not disclose ${rounds}, so the results are only its word`;
  }
  if (settings.format === 1 && ending) {
    const awaited =
      ending.step === "seat" ? "more players" : namesIn(game).listed(ending.waitingFor);
    return `the house says that it waited for ${awaited}`;
  }
  const why =
    settings.format < 3 ? "the house says that it lost its seed" : ENDINGS.get("abandoned");
  return why + (settings.chips ? ", and any stakes of the unfinished round went back" : "");
}

export function voidInWords({ by, reason }) {
  return `Voided by ${isolated(by ?? "(erased)")}: ${isolated(reason ?? "(erased)")}`;
}

// A game's events as they are stored, in the words of threecard/games/narration/events.py.

import { counted, figure, isolated } from "../lib/words.js";
import { HOUSE, isCard } from "../proof/format.js";
import { cardInWords } from "./hands.js";
import { abandonment, actionInWords, capitalised, changeInWords, ENDINGS } from "./results.js";
import { namesIn, voidInWords } from "./results.js";

const CHANGES = { PlayerLeft: "left", PlayerReturned: "returned", PlayerSatOut: "sat-out" };
const REMOVALS = { misses: "missed", absence: "absent", moved: "moved", host: "removed" };
const STEPS = { PlayerLeft: "leave", SideshowSettled: "lose", DeadlineMissed: "timeout" };
const REFUSALS = {
  unsigned: "that player did not sign it",
  illegal: "the rules do not allow that here",
  untrue: "the cards that were disclosed say otherwise",
};

const brief = (value) => isolated(`${value}`.replace(/^(.{120}).+/su, "$1…"));
const card = (data) => (isCard(data.card) ? cardInWords(data.card) : "an unreadable card");
const reason = (data) => ENDINGS.get(data.reason) ?? "the log gives no known reason";

function wager({ ante, pair_plus: side }) {
  return `antes ${figure(ante)}${side ? `, with ${figure(side)} on Pair Plus` : ""}`;
}

/** A damaged game is listed too, and its events may hold values of any shape. */
export function eventInWords(event, account) {
  try {
    const words = stepOf(event, account) ?? byItself(event, account);
    if (words) return words;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  return `This event, ${brief(JSON.stringify(event.type)).replaceAll('"', "")}, cannot be read.`;
}

/** The round's step for an event knows more than the event does. */
function stepOf({ seq, type, data }, account) {
  const round = seq <= account.seq && account.rounds.findLast((it) => it.seq <= seq);
  if (!round) return null;
  const isDealing = round.startedAt !== null && round.startedAt < seq;
  const word = type === "PlayerActed" ? data.action : STEPS[type];
  // A seat that leaves in the reveal phase folds only when that phase ends.
  const isIts = (step) => step.seq === seq || (step.seq > seq && step.player === data.player);
  const step = isDealing && round.steps.find((it) => it.word === word && isIts(it));
  if (step) return actionInWords(account, step);
  if (type !== "DeadlineMissed" || !data.waiting_for.length) return null;
  const late = namesIn(account).listed(data.waiting_for);
  return `The house says that ${late} did not ${isDealing ? "reveal" : "commit"} in time.`;
}

function byItself({ type, data }, account) {
  const [name, { player }] = [namesIn(account), data];
  const who = player === HOUSE ? "The dealer" : name(player);
  const round = `Round ${brief(data.round)}`;
  const scored = (verb) => {
    const seats = data.gains && account.rounds[data.round - 1]?.players.slice(0, data.gains.length);
    if (!seats?.length) return `${round} goes to ${name.listed(data.winners)}.`;
    const gain = (seat, at) =>
      `${name(seat)} ${data.gains[at] < 0 ? "" : "+"}${figure(data.gains[at])}`;
    return `${round} is ${verb}: ${seats.map(gain).join(", ")}.`;
  };
  const says = {
    GameStarted: () => (data.table ? "The table opens." : "The game starts."),
    PlayerJoined: () => `${who} takes seat ${brief(player)}.`,
    SeedCommitted: () =>
      player === HOUSE
        ? "The house commits to a secret seed."
        : `${who} commits to a secret seed${"ante" in data ? `, and ${wager(data)}` : ""}.`,
    WagerPlaced: () => `${who} ${wager(data)}.`,
    RoundStarted: () => `${round} starts, with ${name.listed(data.players)}.`,
    SeedRevealed: () => `${who} reveals that seed.`,
    PlayerActed: () => actionInWords(account, { player, word: data.action, cost: data.cost }),
    SideshowSettled: () => `${name(data.loser)} loses the sideshow.`,
    ChipsBought: () => changeInWords(account, player, { what: "bought", chips: data.amount }),
    PlayerRemoved: () =>
      changeInWords(account, player, { what: REMOVALS[data.reason ?? "misses"] }),
    DeadlineMissed: () =>
      `The house says that it waited in vain for ${name.listed(data.waiting_for, "more players")}.`,
    RoundCalledOff: () => `${round} is called off, with nothing staked.`,
    HandShown: () => `The house shows that ${who} holds ${brief(data.cards.join(" "))}.`,
    RoundSettled: () => scored("settled, and its deck is sealed"),
    DeckShuffled: () =>
      data.algorithm === "mt19937"
        ? `The deck is shuffled by the chosen seed ${brief(data.seed)}.`
        : "The house discloses its seed, and the deck is shuffled.",
    DeckStacked: () => "The deck is stacked: its cards were chosen.",
    CardDealt: () => `${who} is dealt ${card(data)}.`,
    RoundScored: () => scored("scored"),
    CloseRequested: () => "The host asks for the table to close.",
    TablePaused: () => "The host pauses the clocks.",
    TableResumed: () => "The host starts the clocks again.",
    RemovalRequested: () => `The host asks for ${who} to be removed.`,
    RulesChanged: () => `The host changes the rules to ${brief(data.rules.name)}.`,
    PlayStopped: () => `Play stops: ${reason(data)}. The house now discloses the sealed rounds.`,
    GameEnded: () =>
      "reason" in data
        ? `The game ends: ${reason(data)}.`
        : `The game ends, and goes to ${name.listed(data.winners)}.`,
    GameAbandoned: () => {
      const lost = account.settings.format === 1 && !data.seed ? ", and that it lost its seed" : "";
      return `The table is abandoned: ${abandonment(account)}${lost}.`;
    },
    GameVoided: () => voidInWords(account.voided ?? (account.settings.format === 1 ? data : {})),
  };
  if (Object.hasOwn(CHANGES, type)) return changeInWords(account, player, { what: CHANGES[type] });
  return Object.hasOwn(says, type) && says[type]();
}

/**
 * What is wrong with an event, for a player. `due` is the {type, data} that should be there, or
 * why the event is refused.
 */
export function faultInWords(account, event, due, round, source = "the record") {
  const said = (it) => `"${eventInWords({ type: it.type, data: it.data }, account).slice(0, -1)}"`;
  const fault =
    typeof due === "string"
      ? `says ${said(event)}, but ${REFUSALS[due]}`
      : (event.type === due.type && difference(account, event.data, due.data, round)) ||
        mismatch(said(event), said({ type: due.type, data: { ...event.data, ...due.data } }));
  return round ? `Round ${round}: ${source} ${fault}.` : `${capitalised(source)} ${fault}.`;
}

function mismatch(is, due) {
  if (is === due) return `says ${is}, but its details do not follow from the play`;
  return `says ${is}, where ${due} is due`;
}

function difference(account, data, due, round) {
  const name = namesIn(account);
  if (due.card && data.player === due.player)
    return `deals ${name(due.player)} ${card(data)}, but the deck gives ${card(due)}`;
  const gains = mostInflated(data.gains, due.gains);
  if (gains) {
    const [place, gain, owed] = gains;
    const [who, chips] = [name(account.rounds[round - 1]?.players[place]), Math.abs(gain)];
    const has =
      gain < 0
        ? `takes ${counted(chips, "chip")} from ${who}`
        : `gives ${who} ${counted(chips, "chip")}`;
    const give = owed < 0 ? `take ${figure(-owed)} from ${who}` : `give ${who} ${figure(owed)}`;
    return `${has}, but the cards and bets ${give}`;
  }
  const [place, left, owed] = mostInflated(data.chips, due.chips) ?? [];
  if (place >= 0)
    return `leaves ${name(place + 1)} with ${counted(left, "chip")}, but the rounds leave ${figure(owed)}`;
  if (!Array.isArray(data.winners) || !due.winners) return null;
  const [ours, theirs] = [data, due].map(({ winners }) => name.listed(winners));
  return ours !== theirs && `gives the win to ${ours}, but the cards give it to ${theirs}`;
}

/** Of the places whose numbers differ, the one that profits most: [place, stored, due]. */
function mostInflated(stored, due = []) {
  return due
    .map((owed, place) => [place, stored?.[place], owed])
    .filter(([, is, owed]) => Number.isInteger(is) && is !== owed)
    .sort((one, other) => other[1] - other[2] - (one[1] - one[2]))[0];
}

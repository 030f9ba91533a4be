// A game's events, steps and payouts, in words. `game` is a GameState.

import { counted, figure, isolated, listed } from "../lib/words.js";
import { DEALER, isCard, isObject, isWithin, JOKER } from "../proof/format.js";
import { cardName } from "./card.js";

const text = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? "?"));
const brief = (value) => isolated(text(value).replace(/^(.{120}).+/su, "$1…"));
const chips = (number) => counted(number, "chip");

const STEPS = new Map([
  ["boot", "pays the boot"],
  ["ante", "antes"],
  ["pair-plus", "wagers on Pair Plus"],
  ["look", "looks at the cards"],
  ["fold", "folds"],
  ["bet", "bets"],
  ["raise", "raises"],
  ["show", "pays for a show"],
  ["sideshow", "asks for a sideshow"],
  ["accept", "accepts the sideshow"],
  ["refuse", "refuses the sideshow"],
  ["play", "plays"],
  ["lose", "loses the comparison, and is out"],
  ["timeout", "runs out of time, and folds"],
  ["leave", "leaves, and folds"],
]);

function namesOf(game, seats, most) {
  const name = (seat) => (isWithin(seat, 0, 1000) ? game.nameOf(seat) : brief(seat));
  return listed([seats].flat().map(name), most) || "no player";
}

export function stepInWords({ player, word, cost, asks, refuses }, game) {
  const did =
    (asks && `asks ${game.nameOf(asks)} for a sideshow`) ||
    (refuses && "runs out of time, and so refuses the sideshow") ||
    (STEPS.get(word) ?? brief(word));
  const paid = Number.isInteger(cost) && cost ? ` (${chips(cost)})` : "";
  return `${namesOf(game, player)} ${did}${paid}`;
}

/** A damaged game is listed too, so no value is relied on to be what it should. */
export function eventInWords({ type, data, seq }, game) {
  if (!isObject(data)) return `${brief(type)}, unreadable: ${brief(data)}`;
  const player = namesOf(game, data.player);
  const round = `Round ${brief(data.round)}`;
  switch (type) {
    case "GameStarted":
      return data.table ? "The table opens" : "The game starts";
    case "PlayerJoined": {
      const isPlain = game.settings?.format === 1;
      const unsigned = !isPlain && game.settings?.table && !data.key ? ", unsigned" : "";
      return `${isPlain ? brief(data.name) : player} takes seat ${brief(data.player)}${unsigned}`;
    }
    case "SeedCommitted":
      if (data.player === 0) return "The house commits to a seed";
      return `${player} commits to a seed${"ante" in data ? `, and ${wager(data)}` : ""}`;
    case "WagerPlaced":
      return `${player} ${wager(data)}`;
    case "RoundStarted":
      return `${round} starts, with ${namesOf(game, data.players)}`;
    case "SeedRevealed":
      return `${player} reveals the seed`;
    case "PlayerActed":
      return stepInWords({ player: data.player, word: data.action, cost: data.cost }, game);
    case "SideshowSettled":
      return `${namesOf(game, data.loser)} loses the sideshow`;
    case "PlayerLeft":
      return `${player} leaves the table`;
    case "DeadlineMissed":
      return `The house says that time ran out for ${awaitedIn(data, game)}`;
    case "PlayerRemoved":
      return `${player} is removed, after three missed deadlines`;
    case "RoundCalledOff":
      return `${round} is called off, with nothing staked`;
    case "DeckShuffled":
      return `The deck is ${data.algorithm === "mt19937" ? "shuffled from a chosen seed" : "shuffled"}`;
    case "DeckStacked":
      return "The deck is stacked";
    case "CardDealt":
      return `${player} is dealt ${isCard(data.card) ? "the " : ""}${cardName(data.card)}`;
    case "RoundScored":
      return `${round} goes to ${namesOf(game, data.winners)}`;
    case "CloseRequested":
      return "The operator asks for the table to close";
    case "GameEnded":
      return `The game goes to ${namesOf(game, data.winners)}`;
    case "GameAbandoned":
      return `The table is abandoned, waiting for ${awaitedIn(data, game)}`;
    case "GameVoided": {
      const { by, reason } =
        game.voided?.seq === seq ? game.voided : game.settings?.format === 1 ? data : {};
      return `${by ? brief(by) : "The operator"} voids the game${reason ? `: ${brief(reason)}` : ""}`;
    }
    default:
      return `${brief(type)}, an event that this page does not know`;
  }
}

function wager({ ante, pair_plus: pairPlus }) {
  return `antes ${brief(ante)}${pairPlus ? `, with ${brief(pairPlus)} on Pair Plus` : ""}`;
}

function awaitedIn({ waiting_for: seats }, game) {
  const lacksPlayers = game.ending?.step === "seat" || seats?.length === 0;
  return lacksPlayers ? "more players" : namesOf(game, seats);
}

/** Which cards of a scored hand count, and what each wild one stood for; nothing if that is plain. */
export function countingInWords({ cards, counted: three }) {
  const wilds = three.filter(({ place, card }) => cards[place] !== card);
  const the = (card) => `${card === JOKER ? "a" : "the"} ${cardName(card)}`;
  return [
    cards.length > 3 && `counts ${listed(three.map(({ place }) => the(cards[place])))}`,
    ...wilds.map(({ place, card }) => `${the(cards[place])} stands for ${the(card)}`),
  ]
    .filter(Boolean)
    .join("; ");
}

/** Sentences on who took what in the round that is shown. */
export function payoutsInWords(game) {
  const { winners, pots, payouts, dealerQualifies } = game.result;
  if (payouts) {
    const paid = [...payouts].map(
      ([player, each]) => `${game.nameOf(player)}: ${wagersInWords(each)}`,
    );
    const how = dealerQualifies ? "qualifies" : "has less than queen high, and does not qualify";
    return [`${game.nameOf(DEALER)} ${how}`, ...paid];
  }
  if (!pots) {
    const verb = winners.length === 1 ? "wins" : "tie for";
    return [`${namesOf(game, winners, Infinity)} ${verb} the round`];
  }
  return pots.map(({ chips: size, paid }, place) => {
    const pot = pots.length === 1 ? "The pot" : place ? `Side pot ${place}` : "The main pot";
    const share = ([player, taken]) =>
      game.nameOf(player) + (paid.size > 1 ? ` (${figure(taken)})` : "");
    return `${pot} of ${chips(size)} goes to ${listed([...paid].map(share), Infinity)}`;
  });
}

function wagersInWords({ ante, play, bonus, pairPlus }) {
  const fate = (gain) =>
    gain ? `${gain > 0 ? "wins" : "loses"} ${figure(Math.abs(gain))}` : "is returned";
  const parts = [
    `the ante ${fate(ante)}`,
    `the play ${fate(play)}`,
    bonus && `the bonus pays ${figure(bonus)}`,
    pairPlus && `Pair Plus ${fate(pairPlus)}`,
  ];
  return listed(parts.filter(Boolean));
}

// A game's events and endings, in words.

import { counted, listed } from "../lib/words.js";
import { isCard, isObject } from "../proof/format.js";
import { cardName } from "./card.js";

const text = (value) => (typeof value === "string" ? value : String(JSON.stringify(value)));

function namesOf(game, seats) {
  const name = (seat) => (Number.isInteger(seat) ? game.nameOf(seat) : text(seat));
  return listed([seats].flat().map(name));
}

export function eventInWords({ type, data }, game) {
  if (!isObject(data)) return `${type}, unreadable: ${text(data).slice(0, 120)}`;
  const player = namesOf(game, data.player);
  switch (type) {
    case "GameStarted":
      return data.table ? "The table opens" : "The game starts";
    case "PlayerJoined":
      return `${text(data.name)} takes seat ${text(data.player)}`;
    case "SeedCommitted":
      return `${player} commits to a seed`;
    case "SeedRevealed":
      return `${player} reveals the seed`;
    case "DeckShuffled":
      return `The deck is shuffled (${text(data.algorithm)})`;
    case "DeckStacked":
      return "The deck is stacked";
    case "CardDealt":
      return `${player} is dealt ${isCard(data.card) ? "the " : ""}${cardName(data.card)}`;
    case "RoundScored":
      return `Round ${text(data.round)} goes to ${namesOf(game, data.winners)}`;
    case "GameEnded":
      return `The game goes to ${namesOf(game, data.winners)}`;
    case "GameAbandoned":
      return `The table is abandoned, waiting for ${namesOf(game, data.waiting_for)}`;
    case "GameVoided":
      return `${text(data.by)} voids the game: ${text(data.reason)}`;
    default:
      return `${type}, an event that this page does not know`;
  }
}

/** What a table waits for, or was waiting for when it was abandoned. */
export function awaited(game, seats = game.waitingFor) {
  if (game.step === "seat") return counted(seats.length, "more player");
  if (!seats.length) return "the house";
  return `${namesOf(game, seats)} to ${game.step === "commit" ? "press Deal" : "reveal"}`;
}

/** How the game ended, or nothing while it is open. */
export function endingInWords(game) {
  const { status, winners, voided } = game;
  if (status === "voided") return `Voided by ${text(voided.by)}: ${text(voided.reason)}`;
  if (status === "abandoned") {
    return `Abandoned: the server says that it waited for ${awaited(game, game.blamed)}.`;
  }
  if (status === "open") return "";
  const names = namesOf(game, winners);
  return `${names} ${winners.length === 1 ? "wins" : "share"} the game.`;
}

// What the bar under a live table says: what is awaited, what it means, and what comes at 0:00.

import { handInWords } from "../draw/hands.js";
import { stepInWords } from "../draw/steps.js";
import { counted, figure, listed } from "../lib/words.js";
import { LEAST_WORTH_PLAYING } from "../play/bots.js";

const ENDS = {
  ended: "The game is over.",
  abandoned: "The table was abandoned.",
  voided: "The game was voided.",
};

const namesOf = (state, players) =>
  listed(
    players.map((player) => state.nameOf(player)),
    3,
  );

export function statusOf(state, own) {
  if (state.ending) return ENDS[state.status];
  const seat = state.seat(own);
  const last = state.isBetting && state.steps.findLast(({ word }) => word !== "look");
  const news = (last && stepInWords(state, last, own)) || "";
  if (!state.waiting) return news || (state.result ? "The round is over." : "Dealing…");
  const { step, seats } = state.waiting;
  if (step === "seat") return `Waiting for ${counted(state.playersNeeded, "more player")}.`;
  if (state.awaits(own, "act")) return `${news} Your turn.`.trim();
  // The page reveals by itself, so there is nothing for the player to do.
  if (state.awaits(own, "reveal")) return "Shuffling…";
  if (seat?.canPay && !seat.gone && !seat.committed && step === "commit") {
    return seat.sittingOut ? "You are sitting out." : `Press Deal to play round ${state.round}.`;
  }
  const lead = seat ? "" : "You are watching. ";
  if (step === "act") return `${lead}${news} ${namesOf(state, seats)} to play.`.trim();
  if (step === "reveal") return `${lead}Waiting for ${namesOf(state, seats)} to reveal.`;
  // With too few committed, even those who sit out are needed.
  const needed = state.present.filter((it) => it.canPay && !it.committed).map((it) => it.player);
  const people = seats.filter((player) => !state.seat(player).bot);
  const awaited = [people, seats, needed].find((list) => list.length) ?? [];
  return `${lead}Waiting for ${namesOf(state, awaited)} to press Deal.`;
}

/** A line for someone who has never played. `hand` is the viewer's, once they have been told it. */
export function adviceFor(state, own, hand, strength) {
  const seat = state.seat(own);
  if (!seat) return "";
  if (state.ending)
    return state.status === "ended" && state.results.length ? standing(state, seat) : "";
  if (seat.gone?.removed) return "You missed three deadlines in a row, and lost your seat.";
  if (seat.gone) return "You have left the table.";
  if (!seat.canPay) return "You have too few chips for another round.";
  if (state.isBetting && seat.inRound && !seat.out) {
    return state.hasDealer
      ? againstTheDealer(state, hand, strength)
      : inThePot(state, seat, hand, strength);
  }
  if (seat.sittingOut) return "You missed a deadline. Press Deal between rounds to come back.";
  if (state.isBetting)
    return `You are ${seat.out ? "out of this round" : "in from the next round"}.`;
  if (state.results.length || !state.awaits(own, "commit")) return "";
  if (state.hasDealer)
    return "The ante is your stake. Pair Plus is a side bet on a pair or better.";
  if (!state.isPotGame) return "Everyone gets cards face up, and the best hand wins.";
  return `Everyone puts ${figure(state.settings.boot)} in the pot and gets cards face down.`;
}

function standing(state, own) {
  const score = (seat) => (state.hasChips ? seat.chips : seat.wins);
  const place = 1 + state.seats.filter((seat) => score(seat) > score(own)).length;
  const held = counted(score(own), state.hasChips ? "chip" : "win");
  return `You finish with ${held}, in place ${place} of ${state.seats.length}.`;
}

function againstTheDealer(state, hand, strength) {
  if (!hand) return "Asking the house for your cards…";
  const isGood = hand.strength >= strength.judge(LEAST_WORTH_PLAYING).strength;
  const rule = isGood ? "Q-6-4 or better is worth playing." : "Below Q-6-4, folding loses less.";
  return `You hold ${handInWords(hand, state.settings.rules)}. ${rule}`;
}

function inThePot(state, { player, seen, chips }, hand, strength) {
  const options = state.options(player);
  if (!seen && !chips) return "You are all in, and play for the pot as it then stood.";
  if (!seen) {
    const more = options.has("show") ? "Show ends the round." : "Raise doubles the stake.";
    return `Look at your cards, or bet blind at half the price. ${options.has("bet") ? more : ""}`;
  }
  if (!hand) return "Asking the house for your cards…";
  const share = Math.min(99, Math.round(100 * strength.shareBeaten(hand)));
  const holding = `You hold ${handInWords(hand, state.settings.rules)}: it beats about ${share}% of hands.`;
  const meanings = {
    accept: "If you accept, the weaker of you two folds.",
    show: "Show compares hands and ends the round.",
    sideshow: "Sideshow asks the player before you to compare.",
    bet: "Bet to stay in, or fold.",
  };
  const [, meaning = ""] = Object.entries(meanings).find(([action]) => options.has(action)) ?? [];
  return `${holding} ${chips ? meaning : "You are all in."}`;
}

export function atTheDeadline(state, own) {
  const { step, seats } = state.waiting;
  if (state.settings.format === 1) return "the table is abandoned";
  if (step === "reveal") return "the round is called off";
  if (step !== "act" && !state.enoughCommitted) return "the table closes";
  const isOwn = seats.includes(own);
  if (step === "commit") return `the round starts without ${isOwn ? "you" : "them"}`;
  const verb = state.asker ? "refuse" : "fold";
  return isOwn ? `you ${verb} and sit out` : `${state.nameOf(seats[0])} ${verb}s`;
}

// What the bar under a live table says: what is awaited, what it means, and what comes at 0:00.
// Each function takes the client, and `state`, which is what the felt shows and may be behind.

import { counted, figure, listed } from "../lib/words.js";
import { handInWords } from "../narration/hands.js";
import { changeInWords, standingInWords, stepInWords } from "../narration/results.js";

// Playing this hand or better is the best that can be done against the dealer.
const LEAST_WORTH_PLAYING = ["QS", "6H", "4D"];
const ENDS = {
  ended: "The game is over.",
  abandoned: "The table was abandoned.",
  voided: "The game was voided.",
};

function namesOf(state, seats) {
  const names = seats.map(({ player }) => state.nameOf(player));
  return listed(names, 3);
}

export function statusOf(client, state) {
  const { own } = client;
  if (state.ending) return ENDS[state.status];
  const last = state.isBetting && state.steps.findLast(({ word }) => word !== "look");
  const news = (last && stepInWords(state, last, own)) || "";
  if (!state.waiting) return news || (state.result ? "The round is over." : "Dealing…");
  const { step, seats } = state.waiting;
  const awaited = namesOf(
    state,
    seats.map((player) => state.seat(player)),
  );
  const lead = state.seat(own) ? "" : "You are watching. ";
  if (step === "disclose") return "Play is over. The house is disclosing its decks…";
  if (state.awaits(own, "act")) return `${news} Your turn.`.trim();
  if (step === "act") return `${lead}${news} ${awaited} to play.`.trim();
  // The page reveals by itself, so there is nothing for the player to do.
  if (state.awaits(own, "reveal")) return "Shuffling…";
  if (step === "reveal") return `${lead}Waiting for ${awaited} to reveal.`;
  return lead + betweenRounds(client, state);
}

function betweenRounds({ own, autoplay }, state) {
  const seat = state.seat(own);
  if (state.isPaused) return "The host has paused the table.";
  if (seat && !seat.gone && !seat.canPay) return "You have too few chips for another round.";
  if (state.waiting.step === "seat") {
    const broke = state.settings.rebuys ? state.present.filter(({ canPay }) => !canPay) : [];
    if (broke.length) return `Waiting for ${namesOf(state, broke)} to buy in.`;
    return `Waiting for ${counted(state.playersNeeded, "more player")}.`;
  }
  if (seat && !seat.gone && !seat.committed) {
    if (autoplay.isIn) return `Round ${state.round} is dealt in a moment.`;
    return seat.sittingOut ? "You are sitting out." : `Press Deal to play round ${state.round}.`;
  }
  // Bots wait for people. With too few committed, even those who sit out are needed.
  const people = state.present.filter(({ canPay, committed, bot }) => canPay && !committed && !bot);
  const awaited = people.filter(({ sittingOut }) => !sittingOut);
  const names = namesOf(state, awaited.length ? awaited : people);
  return names ? `Waiting for ${names} to be dealt in.` : "Waiting for a player.";
}

/** A line for someone who has never played. `hand` is the viewer's, once they have been told it. */
export function adviceFor(client, state, hand) {
  const { own, autoplay } = client;
  const seat = state.seat(own);
  if (state.ending) return atTheEnd(client, state);
  if (!seat) return "";
  if (seat.gone) return changeInWords(state, own, seat.gone, own);
  if (state.isBetting && seat.inRound && !seat.out) {
    if (!hand && (seat.seen || state.hasDealer)) return "Waiting for your cards…";
    return (state.hasDealer ? againstTheDealer : inThePot)(client, state, hand);
  }
  if (autoplay.wishes("buy")) return "You buy in when this round is over.";
  if (state.nextRules !== state.rules) return `The host has chosen ${state.nextRules.name} rules.`;
  if (state.isClosing) return "The host has made this the last round.";
  if (!seat.canPay) return state.settings.rebuys ? "Buy in to play on." : "";
  if (seat.committed && seat.sittingOut) return "You play this round, and then sit out.";
  if (seat.sittingOut && !autoplay.isIn)
    return "No one waits for you until you ask to be dealt in.";
  if (state.isBetting) return autoplay.isIn ? "You are in from the next round." : "";
  if (state.results.length || seat.committed || state.waiting?.step !== "commit") return "";
  if (state.hasDealer)
    return "The ante is your stake. Pair Plus is a side bet on a pair or better.";
  if (!state.isPotGame) return "Everyone gets cards face up, and the best hand wins.";
  return `Everyone puts ${figure(state.settings.boot)} in the pot and gets cards face down.`;
}

function atTheEnd({ own, alarm }, state) {
  const sealed = state.ending.undisclosed.length;
  const rounds = state.results.length;
  if (alarm || !rounds) return "";
  const decks = rounds > 1 ? `the decks of all ${rounds} rounds` : "the round’s deck";
  const checked = sealed
    ? `The house never disclosed the decks of ${counted(sealed, "round")}, so their results are only its word.`
    : `This browser has checked ${decks}, and found no fault.`;
  const standing = state.status === "ended" && state.seat(own) && standingInWords(state, own);
  return [standing, checked].filter(Boolean).join(" ");
}

function againstTheDealer(client, { rules, play }, hand) {
  const isGood = hand.strength >= client.strengthUnder(rules).judge(LEAST_WORTH_PLAYING).strength;
  const rule = isGood ? "Q-6-4 or better is worth playing." : "Below Q-6-4, folding loses less.";
  return `You hold ${handInWords(hand, rules, play)}. ${rule}`;
}

function inThePot(client, state, hand) {
  const { own } = client;
  const options = state.options(own);
  const share = hand && Math.round(100 * client.strengthUnder(state.rules).shareBeaten(hand));
  const holding = hand
    ? `You hold ${handInWords(hand, state.rules, state.play)}: it beats about ${Math.min(99, share)}% of hands.`
    : "Look at your cards, or bet blind at half the price.";
  if (!state.seat(own).chips) return `${hand ? holding : ""} You are all in.`.trim();
  if (options.has("accept")) return `${holding} If you accept, the weaker of you two folds.`;
  const refused = options.has("bet") ? [comparingAction(state), "raise"] : [];
  const reasons = refused.map((action) => whyNot(state, own, action));
  return `${holding} ${reasons.find(Boolean) ?? ""}`.trim();
}

const activeSeats = (state) => state.seats.filter((it) => it.inRound && !it.out && it.chips);

/** Whichever of a show and a sideshow could be asked for with this many in the round. */
export function comparingAction(state) {
  return activeSeats(state).length < 3 || state.play === "brag" ? "show" : "sideshow";
}

/** Why an action is greyed, or null if it is not. */
export function whyNot(state, own, action) {
  if (state.options(own).has(action)) return null;
  const { seen } = state.seat(own);
  if (action === "look") return seen ? "You have looked already." : null;
  if (!state.awaits(own, "act")) return "It is not your turn.";
  const rivals = activeSeats(state).filter(({ player }) => player !== own);
  const blind = rivals.filter((rival) => !rival.seen);
  const reasons = [
    [action === "raise" && rivals.length > 0, "you have too few chips"],
    [!rivals.length, "the others are all in"],
    [action === "show" && rivals.length > 1, "more than two are still in"],
    [action === "sideshow" && !seen, "you have not looked"],
    [seen && blind.length > 0, `${namesOf(state, blind)} ${blind[1] ? "are" : "is"} blind`],
    [true, "you have too few chips"],
  ];
  return `No ${action}: ${reasons.find(([holds]) => holds)[1]}.`;
}

export function atTheDeadline(state, own) {
  const { step, seats } = state.waiting;
  const isOwn = seats.includes(own);
  if (step === "disclose") return "";
  if (step === "reveal") return `${isOwn ? "you" : "they"} fold`;
  if (step !== "act" && !state.enoughCommitted) return "the table closes";
  if (step === "commit") return `the round starts without ${isOwn ? "you" : "them"}`;
  const verb = state.asker ? "refuse" : "fold";
  return isOwn ? `you ${verb} and sit out` : `${state.nameOf(seats[0])} ${verb}s`;
}

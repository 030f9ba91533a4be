// A round's steps as a commentary, in which the viewer is "you".

import { figure } from "../lib/words.js";

/** Null for what every seat pays to take part. */
export function stepInWords(state, { player, word, cost, asks, refuses }, own) {
  const words = {
    look: "looked",
    fold: "folded",
    bet: `bet ${figure(cost)}`,
    raise: `raised, paying ${figure(cost)}`,
    show: `paid ${figure(cost)} for a show`,
    sideshow: `paid ${figure(cost)} to ask ${asks === own ? "you" : state.nameOf(asks)} for a sideshow`,
    accept: "accepted the sideshow",
    refuse: "refused the sideshow",
    lose: "lost on comparing hands",
    play: `played for ${figure(cost)}`,
    timeout: refuses ? "ran out of time, and so refused" : "ran out of time, and so folded",
    leave: "left",
  }[word];
  return words ? `${player === own ? "You" : state.nameOf(player)} ${words}.` : null;
}

// The round that a replay shows, in words: its steps so far, then its hands and its payouts.

import { element } from "../lib/dom.js";
import { signed } from "../lib/words.js";
import { handInWords } from "./hands.js";
import { countingInWords, payoutsInWords, stepInWords } from "./story.js";

function list(title, items) {
  if (!items.length) return null;
  const rows = items.map((item) => element("li", {}, item));
  return element("div", {}, element("h3", {}, title), element("ul", { "aria-label": title }, rows));
}

export function roundInWords(state) {
  const { result, steps, shown } = state;
  const moves = list(
    "Moves",
    steps.map((step) => stepInWords(step, state)),
  );
  if (!result) {
    const why = shown?.calledOff ? "It was called off." : "It has not been scored yet.";
    return moves ?? element("p", { class: "detail" }, why);
  }
  const hands = [...shown.hands].map(([player, hand]) => [
    element("strong", {}, state.nameOf(player)),
    `: ${handInWords(hand, state.settings.rules)}`,
    countingInWords(hand) && element("span", { class: "detail" }, ` (${countingInWords(hand)})`),
  ]);
  const gains = [...(result.gains ?? [])].map(
    ([seat, gain]) => `${state.nameOf(seat)} ${signed(gain)}`,
  );
  const payouts = [...payoutsInWords(state), gains.length > 0 && `In all: ${gains.join(", ")}`];
  return [list("Result", payouts.filter(Boolean)), list("Hands", hands), moves];
}

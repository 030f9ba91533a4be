// What the watchdog has to say, for the live table and the replay alike.

import { button, element } from "../lib/dom.js";

/** Clears all that this browser remembers of a table, and starts afresh. */
export function forgetButton(memory) {
  return button("Forget my seat and what I saw", () => {
    memory.forgetAll();
    location.reload();
  });
}

/** For `Watchdog.objection`: something that no honest server does. */
export function accusation(words, ...remedies) {
  return [
    element("strong", {}, "Do not trust this game."),
    element("p", {}, words),
    element("div", { class: "row" }, remedies),
  ];
}

/** For `Watchdog.doubt`: what is known, and a way to clear it. */
export function doubt(words, ...remedies) {
  return [element("p", {}, words), element("div", { class: "row" }, remedies)];
}

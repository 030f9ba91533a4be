// Small pieces of English.

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** `Ann`, `Ann and Bob`, `Ann, Bob and Cy`; a crowd is cut short. */
export function listed(items, most = 4) {
  const shown =
    items.length > most
      ? [...items.slice(0, most - 1), `${items.length - most + 1} others`]
      : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}

export function sentence(text) {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

export function minutesAndSeconds(milliseconds) {
  const seconds = Math.max(0, Math.ceil(milliseconds / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export function settingsInWords({ rules, players, rounds, hand_size, decks, jokers }) {
  return [
    typeof rules?.name === "string" && `${rules.name} rules`,
    counted(players, "seat"),
    counted(rounds, "round"),
    hand_size > 3 && `best three of ${hand_size} cards`,
    decks > 1 && counted(decks, "deck"),
    jokers > 0 && counted(jokers, "joker"),
  ]
    .filter(Boolean)
    .join(" · ");
}

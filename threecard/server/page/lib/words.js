// Small pieces of English.

const USUAL_RANKS = "2 3 4 5 6 7 8 9 10 J Q K A";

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

/** Any rules may bear any name, even a preset's, so what they say is shown too. */
export function rulesInWords(rules) {
  const { categories, ranks, ace_low_straight: aceLow, top_triple: topTriple, wild } = rules ?? {};
  const lists = [categories, ranks, wild, [aceLow, topTriple ?? ""]];
  const isText = (list) => Array.isArray(list) && list.every((each) => typeof each === "string");
  if (!lists.every(isText)) return "";
  return [
    categories.join(" > "),
    ranks.join(" ") !== USUAL_RANKS && `ranks, lowest first: ${ranks.join(" ")}`,
    aceLow !== "none" && `${ranks.at(-1)}-${ranks[0]}-${ranks[1]} straight: ${aceLow}`,
    topTriple && `top triple: ${topTriple}`,
    wild.length > 0 && `wild: ${wild.join(" ")}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

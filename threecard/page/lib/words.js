// Small pieces of English.

// The log's format allows no more. A table with this many is played until its host ends it.
export const MOST_ROUNDS = 10_000;

export const PLAY_NAMES = {
  "teen-patti": "Teen Patti",
  brag: "Brag",
  "three-card-poker": "Three Card Poker",
  showdown: "Showdown",
};

// Line separators and the controls that reorder text could make one name pass for another.
const DISRUPTIVE = /[\u2028-\u202e\u2066-\u2069]/g;
const ISOLATE_OR_DISRUPTIVE =
  /\u2068[^\u2028-\u202e\u2066-\u2069]*\u2069|[\u2028-\u202e\u2066-\u2069]/g;
const RIGHT_TO_LEFT =
  /[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
// No script stacks more marks than this on a letter, and a taller pile covers other lines.
const PILE_OF_MARKS = /(\p{M}{4})\p{M}+/gu;

const escaped = (char) => `\\u${char.charCodeAt(0).toString(16)}`;

/** Text that cannot disturb the text around it. */
export function harmless(text) {
  return String(text)
    .replace(ISOLATE_OR_DISRUPTIVE, (found) => (found.length > 1 ? found : escaped(found)))
    .replace(PILE_OF_MARKS, "$1");
}

/** A name for use in a sentence. One that reads from the right would drag its neighbours along. */
export function isolated(name) {
  const plain = name.replace(DISRUPTIVE, escaped);
  return RIGHT_TO_LEFT.test(plain) ? `\u2068${plain}\u2069` : plain;
}

export function figure(number) {
  return number.toLocaleString("en");
}

/** `+10`, `−10` or `0`. */
export function signed(number) {
  return `${number > 0 ? "+" : number < 0 ? "−" : ""}${figure(Math.abs(number))}`;
}

export function counted(number, noun) {
  return `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function dateAndTime(time) {
  return new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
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

/** `Teen Patti`, or `Teen Patti (muflis)` if the rules are not the play's own. */
export function playInWords(play, rulesName) {
  const usual = !play || play === "showdown" ? "basic" : play;
  const title = PLAY_NAMES[play ?? "showdown"] ?? play;
  return rulesName === usual ? title : `${title} (${isolated(rulesName)})`;
}

export function settingsInWords(settings) {
  const { play, rules, players, rounds, hand_size, decks, jokers, chips, boot } = settings;
  return [
    Object.hasOwn(PLAY_NAMES, play) && PLAY_NAMES[play],
    typeof rules?.name === "string" && rules.name !== play && `${rules.name} rules`,
    counted(players, "seat"),
    rounds < MOST_ROUNDS && counted(rounds, "round"),
    hand_size > 3 && `best three of ${hand_size} cards`,
    decks > 1 && counted(decks, "deck"),
    jokers > 0 && counted(jokers, "joker"),
    chips > 0 && `${counted(chips, "chip")} each`,
    boot > 0 && `boot ${figure(boot)}`,
    settings.pot_limit > 0 && `pot limit ${figure(settings.pot_limit)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

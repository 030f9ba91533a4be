// What a GameStarted may hold.

import { MOST_ROUNDS } from "../lib/words.js";
import { insist, insistOnShape, isSame } from "./faults.js";
import { isObject, isText, isWithin, RANKS } from "./format.js";

export const MOST_CHIPS = 10 ** 9;
const MOST_CARDS = 60_000;
const LARGEST_INT = 2 ** 31 - 1;
const CATEGORIES = ["straight flush", "three of a kind", "straight", "flush", "pair", "high card"];

const DEALERS_RULES = {
  name: "three-card-poker",
  categories: CATEGORIES,
  ranks: RANKS,
  ace_low_straight: "lowest",
  top_triple: null,
  wild: [],
};
const PAYS = {
  ante_bonus: { "straight flush": 5, "three of a kind": 4, straight: 1 },
  pair_plus: { "straight flush": 40, "three of a kind": 30, straight: 6, flush: 4, pair: 1 },
};

export const within = (least, most) => (value) => isWithin(value, least, most);
export const exactly = (wanted) => (value) => isSame(value, wanted);
export const isBoolean = (value) => typeof value === "boolean";

const someOf = (all, value) =>
  Array.isArray(value) &&
  new Set(value).size === value.length &&
  value.every((each) => all.includes(each));

const potGame = ({ boot, chips }) => ({
  players: within(2, 10),
  chips: within(1, MOST_CHIPS),
  boot: within(1, chips),
  pot_limit: (limit) => isWithin(limit, 1, 1024 * boot),
});

const PLAYS = new Map([
  ["showdown", () => ({})],
  ["teen-patti", potGame],
  ["brag", potGame],
  [
    "three-card-poker",
    () => ({
      players: within(1, 7),
      hand_size: exactly(3),
      jokers: exactly(0),
      rules: exactly(DEALERS_RULES),
      chips: within(2, MOST_CHIPS),
      pays: exactly(PAYS),
    }),
  ],
]);

/** Whether a later version of threecard made this game. */
export function isOfLaterFormat({ type, data }) {
  return type === "GameStarted" && isWithin(data.format, 4, LARGEST_INT);
}

export function checkedSettings({ type, data }) {
  insist(type === "GameStarted", "the game does not begin with its start");
  const seconds = within(1, LARGEST_INT);
  const hasPlay = data.format === 2 || (data.format === 3 && "play" in data);
  const ofPlay = hasPlay ? PLAYS.get(data.play)?.(data) : {};
  const isTable3 = hasPlay && data.format === 3 && data.table;
  insistOnShape(data, {
    format: within(1, 3),
    players: within(2, 100),
    hand_size: within(3, 7),
    decks: within(1, 8),
    jokers: within(0, 8),
    rounds: within(1, MOST_ROUNDS),
    table: hasPlay || data.format === 1 ? isBoolean : exactly(false),
    reshuffle: data.table || hasPlay ? exactly(true) : isBoolean,
    rules: isObject,
    ...(data.table && { timeout: seconds }),
    ...(hasPlay && { play: (play) => PLAYS.has(play), ...ofPlay }),
    ...(hasPlay && data.table && { wait: seconds, invite_only: isBoolean }),
    ...(hasPlay && data.format === 3 && { disclose: exactly("round") }),
    ...(isTable3 && { deal_timeout: seconds }),
    ...(isTable3 && ofPlay?.chips && { rebuys: isBoolean }),
    ...(isTable3 && ofPlay?.boot && { disclose: (when) => when === "round" || when === "end" }),
  });
  checkRules(data.rules, data.format);
  const cards = (data.players + (data.pays ? 1 : 0)) * data.hand_size;
  insist(cards <= 52 * data.decks + data.jokers, "its deck is too small for one round");
  insist(isTable3 || cards * data.rounds <= MOST_CARDS, "it would deal more cards than a game may");
  return data;
}

export function checkRules(rules, format) {
  insistOnShape(rules, {
    name: (name) => isText(name, 40),
    categories: (list) => someOf(CATEGORIES, list) && list.at(-1) === "high card",
    ranks: (list) => someOf(RANKS, list) && list.length === RANKS.length,
    ace_low_straight: (place) => ["none", "lowest", "second", "highest"].includes(place),
    top_triple: (rank) => rank === null || RANKS.includes(rank),
    wild: (list) =>
      Array.isArray(list) &&
      isSame(
        list,
        rules.ranks.filter((rank) => list.includes(rank)),
      ),
    ...(format > 1 && "lowest_wins" in rules && { lowest_wins: exactly(true) }),
  });
}

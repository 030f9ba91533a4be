// The fields for a new table's settings. Each shows the limits that the others and the server set.

import { element, fill, hint, wholeNumber } from "../lib/dom.js";
import { figure, rulesInWords } from "../lib/words.js";

const MOST_CARDS_DEALT = 60_000;
const MOST_CHIPS = 1e9;
const MOST_DECKS = 8;

const PLAYS = {
  "teen-patti": { seats: [2, 10], players: 4, rounds: 10, rules: "teen-patti", pot: true },
  brag: { seats: [2, 10], players: 4, rounds: 10, rules: "brag", pot: true },
  "three-card-poker": { seats: [1, 7], players: 3, rounds: 10, dealer: true },
  showdown: { seats: [2, 100], players: 2, rounds: 3, rules: "basic" },
};
const LABELS = {
  players: "Seats",
  rounds: "Rounds",
  timeout: "Seconds a turn",
  hand_size: "Cards in a hand",
  decks: "Decks",
  jokers: "Jokers",
  chips: "Chips each",
  boot: "Boot",
  pot_limit: "Pot limit",
};
// What is left blank is the server's to choose.
const OPTIONAL = ["timeout", "pot_limit"];

export class TableSettings {
  #play;
  #rules = element("select", { id: "setting-rules" });
  #ranking = hint();
  #inviteOnly = element("input", { type: "checkbox" });
  #numbers = {};
  #presets = [];
  #server = { max_cards: MOST_CARDS_DEALT, table_timeout: 2 ** 31 - 1 };

  constructor() {
    const fields = Object.entries(LABELS).map(([key, label]) => {
      const [id, limits] = [`setting-${key}`, element("small", { id: `limits-${key}` })];
      const input = element("input", { id, type: "number", "aria-describedby": limits.id });
      const node = labelled(label, input, limits);
      this.#numbers[key] = { input, limits, node };
      return node;
    });
    this.rulesField = labelled("Rules", this.#rules);
    this.node = element(
      "fieldset",
      { class: "settings", oninput: ({ target }) => this.#adjust(target) },
      element("legend", { class: "unseen" }, "Table settings"),
      this.rulesField,
      this.#ranking,
      element("div", { class: "fields" }, fields),
      element("label", { class: "tick" }, this.#inviteOnly, "Only people with my link may sit"),
    );
  }

  /** Show a play's usual settings, or the `values` that were last typed for it. */
  choose(play, values) {
    this.#play = play;
    const { players, rounds, rules = play } = PLAYS[play];
    const usual = { players, rounds, hand_size: 3, decks: 1, jokers: 0, chips: 1000, boot: 10 };
    for (const [key, { input }] of Object.entries(this.#numbers)) {
      input.value = values?.[key] ?? usual[key] ?? "";
    }
    this.#inviteOnly.checked = Boolean(values?.invite_only);
    this.#offerRules(values?.rules ?? rules);
  }

  learn(presets, limits) {
    [this.#presets, this.#server] = [presets, limits];
    this.#offerRules(this.#rules.value);
  }

  /** As typed, for `choose`. */
  get values() {
    const numbers = Object.entries(this.#numbers).map(([key, { input }]) => [key, input.value]);
    const others = { rules: this.#rules.value, invite_only: this.#inviteOnly.checked };
    return { ...Object.fromEntries(numbers), ...others };
  }

  /** The body of a request for this table. A value beyond its limits is thrown as an error. */
  request() {
    const { rules, invite_only } = this.values;
    const body = { play: this.#play, rules, invite_only };
    for (const key of Object.keys(this.#ranges())) {
      const { input } = this.#numbers[key];
      const isBlank = !input.value && !input.validity.badInput;
      if (!(isBlank && OPTIONAL.includes(key))) body[key] = wholeNumber(input, LABELS[key]);
    }
    return body;
  }

  #offerRules(wanted) {
    const names = this.#presets.length ? this.#presets.map(({ name }) => name) : [wanted];
    const options = names.map((name) => element("option", { value: name }, name));
    fill(this.#rules, options);
    this.#rules.value = names.includes(wanted) ? wanted : PLAYS[this.#play].rules;
    this.#adjust();
  }

  #adjust(edited) {
    const { decks, timeout, pot_limit } = this.#numbers;
    const [fewestDecks] = this.#ranges().decks;
    if (edited !== decks.input && decks.input.valueAsNumber < fewestDecks) {
      decks.input.value = fewestDecks;
    }
    const ranges = this.#ranges();
    for (const [key, { input, limits, node }] of Object.entries(this.#numbers)) {
      node.hidden = !ranges[key];
      if (node.hidden) continue;
      [input.min, input.max] = ranges[key];
      fill(limits, ranges[key].map(inBrief).join(" to "));
    }
    timeout.input.placeholder = this.#presets.length ? this.#server.table_timeout : "";
    pot_limit.input.placeholder = 64 * this.#number("boot", 1, MOST_CHIPS);
    this.rulesField.hidden = Boolean(PLAYS[this.#play].dealer);
    fill(this.#ranking, rulesInWords(this.#presets.find(({ name }) => name === this.#rules.value)));
  }

  /** [least, most] for each setting that the play has. One that limits another comes before it. */
  #ranges() {
    const { seats, pot, dealer } = PLAYS[this.#play];
    const handSize = dealer ? 3 : this.#number("hand_size", 3, 7);
    const jokers = dealer ? 0 : this.#number("jokers", 0, 8);
    const mostCards = Math.min(this.#server.max_cards, MOST_CARDS_DEALT);
    const mostHands = Math.floor(Math.min(52 * MOST_DECKS + jokers, mostCards) / handSize);
    const players = [seats[0], Math.min(seats[1], mostHands - (dealer ? 1 : 0))];
    const cards = (this.#number("players", ...players) + (dealer ? 1 : 0)) * handSize;
    return {
      ...(!dealer && { hand_size: [3, 7], jokers: [0, 8] }),
      players,
      decks: [Math.max(1, Math.ceil((cards - jokers) / 52)), MOST_DECKS],
      rounds: [1, Math.min(10_000, Math.floor(mostCards / cards))],
      timeout: [1, this.#server.table_timeout],
      ...(dealer && { chips: [2, MOST_CHIPS] }),
      ...(pot && {
        chips: [1, MOST_CHIPS],
        boot: [1, this.#number("chips", 1, MOST_CHIPS)],
        pot_limit: [1, 1024 * this.#number("boot", 1, MOST_CHIPS)],
      }),
    };
  }

  #number(key, least, most) {
    return Math.max(least, Math.min(most, Math.floor(this.#numbers[key].input.valueAsNumber) || 0));
  }
}

function inBrief(number) {
  return number === MOST_CHIPS ? "1 billion" : figure(number);
}

function labelled(label, control, below) {
  const name = element("label", { for: control.id }, label);
  return element("div", { class: "field" }, name, control, below);
}

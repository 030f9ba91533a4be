// The fields for a new table's settings. What a person sets stays as it is, whatever else they
// change, and is remembered. A field that they have not touched shows what is usual for the play.

import { club } from "../club/membership.js";
import { button, element, fill, hint, mark, wholeNumber } from "../lib/dom.js";
import { figure } from "../lib/words.js";
import { rulesInWords } from "../narration/hands.js";
import { preferences } from "../play/memory.js";
import { MOST_CHIPS } from "../proof/settings.js";

const MOST_DECKS = 8;
const DEAL_TIMEOUT = 30;

const PLAYS = {
  "teen-patti": { seats: [2, 10], players: 4, practice: 10, rules: "teen-patti", pot: true },
  brag: { seats: [2, 10], players: 4, practice: 10, rules: "brag", pot: true },
  "three-card-poker": { seats: [1, 7], players: 3, practice: 10, dealer: true },
  showdown: { seats: [2, 100], players: 2, practice: 3, rules: "basic" },
};
const USUAL = { hand_size: 3, jokers: 0, chips: 1000, boot: 10, rebuys: true, sealed: true };
const NUMBERS = {
  players: "Seats",
  rounds: "Rounds",
  timeout: "Seconds a turn",
  hand_size: "Cards in a hand",
  decks: "Decks",
  jokers: "Jokers",
  chips: "Chips each",
  boot: "Boot",
  pot_limit: "Pot limit",
  deal_timeout: "Seconds to deal",
};
const MAY_BE_BLANK = ["rounds", "timeout", "pot_limit", "deal_timeout"];
const TICKS = {
  rebuys: "Players may buy in again",
  sealed: "Hands that are not shown stay secret until the table ends",
  invite_only: "Only people with my link may sit",
};

export class TableSettings {
  #play;
  #presets;
  #limits;
  #set = preferences.get("table-settings") ?? {};
  #fields = {}; // By setting: {input, node, below}.
  #aboutRounds = hint();
  #reset = button("Use the usual settings", () => this.#keep({}));

  /** `presets` and `limits` are the server's. */
  constructor(presets, limits) {
    [this.#presets, this.#limits] = [presets, limits];
    const options = presets.map(({ name }) => element("option", { value: name }, name));
    // Some browsers change a number when the wheel turns over it.
    const number = () => element("input", { type: "number", onwheel: (it) => it.target.blur() });
    const numbers = Object.entries(NUMBERS).map(([key, label]) => this.#add(key, label, number()));
    this.node = element(
      "fieldset",
      { class: "settings", oninput: ({ target }) => this.#note(target) },
      element("legend", { class: "unseen" }, "Table settings"),
      this.#add("rules", "Rules", element("select", {}, options)),
      element("div", { class: "fields" }, numbers),
      this.#aboutRounds,
      Object.entries(TICKS).map(([key, label]) =>
        this.#add(key, label, element("input", { type: "checkbox" })),
      ),
      this.#reset,
    );
    fill(
      this.#fields.invite_only.below,
      "The table is not listed, and only they see its names. Its moves and cards stay in the " +
        "public feed, with players' keys but no names.",
    );
  }

  #add(key, text, input) {
    const below = element("small", { id: `about-${key}` });
    Object.assign(input, { id: `setting-${key}`, name: key });
    input.setAttribute("aria-describedby", below.id);
    const label = element("label", { for: input.id }, text);
    const [kind, parts] = key in TICKS ? ["tick", [input, label]] : ["field", [label, input]];
    this.#fields[key] = { input, below, node: element("div", { class: kind }, parts, below) };
    return this.#fields[key].node;
  }

  choose(play) {
    this.#play = play;
    this.#draw();
  }

  /** The body of a request for this table. A value beyond its limits is thrown as an error. */
  request(isPractice) {
    const { practice, pot, dealer } = PLAYS[this.#play];
    const { ranges, cards } = this.#bounds();
    const body = { play: this.#play, invite_only: this.#isOn("invite_only") && !club.private };
    if (!dealer) body.rules = this.#fields.rules.input.value;
    if (pot || dealer) body.rebuys = this.#isOn("rebuys");
    if (pot) body.disclose = this.#isOn("sealed") ? "end" : "round";
    for (const key of Object.keys(ranges)) {
      const { input } = this.#fields[key];
      if (MAY_BE_BLANK.includes(key) && !input.value && !input.validity.badInput) continue;
      const why = key === "decks" && input.min > 1 ? `, to deal ${cards} cards a round,` : "";
      body[key] = wholeNumber(input, NUMBERS[key] + why);
    }
    body.rounds ??= Math.min(ranges.rounds[1], isPractice ? practice : Infinity);
    return body;
  }

  #isOn(key) {
    return this.#fields[key].input.checked;
  }

  #note(input) {
    const value = input.type === "checkbox" ? input.checked : input.value;
    // A play's own rules are no choice to carry over to another play.
    const isOwn = input.name === "rules" && value === PLAYS[this.#play].rules;
    this.#keep({ ...this.#set, [input.name]: isOwn ? undefined : value }, input);
  }

  #keep(set, edited) {
    this.#set = set;
    preferences.offer("table-settings", set);
    this.#draw(edited);
  }

  /** The field that is being `edited` is left alone, or a half-typed number would be lost. */
  #draw(edited) {
    const { players, rules, practice, pot, dealer } = PLAYS[this.#play];
    const usual = { ...USUAL, players, rules };
    for (const [key, { input }] of Object.entries(this.#fields)) {
      const value = this.#set[key] ?? usual[key] ?? "";
      if (input !== edited) input[key in TICKS ? "checked" : "value"] = value;
    }
    const { decks, rules: choice, timeout, rounds, pot_limit, deal_timeout } = this.#fields;
    choice.input.value ||= rules; // The server may no longer offer what was remembered.
    const { ranges, isForFriends } = this.#bounds();
    if (this.#set.decks === undefined) decks.input.value = ranges.decks[0];
    const others = {
      rules: !dealer,
      rebuys: pot || dealer,
      sealed: pot,
      invite_only: !club.private,
    };
    for (const [key, { input, below, node }] of Object.entries(this.#fields)) {
      node.hidden = !ranges[key] && !others[key];
      if (!ranges[key]) continue;
      [input.min, input.max] = ranges[key];
      mark(input, "invalid", !input.validity.valid);
      fill(below, ranges[key].map(inBrief).join(" to "));
    }
    const preset = this.#presets.find(({ name }) => name === choice.input.value);
    fill(choice.below, preset && rulesInWords(preset, this.#play));
    timeout.input.placeholder = this.#limits.table_timeout;
    deal_timeout.input.placeholder = Math.min(DEAL_TIMEOUT, this.#seconds);
    pot_limit.input.placeholder = 64 * this.#number("boot", [1, MOST_CHIPS]);
    const lasts = isForFriends
      ? "goes on until you end it"
      : `has ${figure(ranges.rounds[1])}, the most for a table that anyone may join`;
    rounds.input.placeholder = isForFriends ? "no end" : "";
    const blank = `With Rounds blank, practice has ${practice}, and a table for friends ${lasts}.`;
    fill(this.#aboutRounds, blank);
    mark(this.#reset, "disabled", !Object.keys(this.#set).length);
  }

  get #seconds() {
    return this.#fields.timeout.input.valueAsNumber || this.#limits.table_timeout;
  }

  /** `ranges` has [least, most] for each number that the play has. One that limits another comes
   * before it, so that a refusal names the setting at fault. */
  #bounds() {
    const { seats, players: usualSeats, pot, dealer } = PLAYS[this.#play];
    const { max_cards: mostCards, max_rounds: mostRounds, table_timeout: longest } = this.#limits;
    const isForFriends = club.private || this.#isOn("invite_only");
    const handSize = dealer ? 3 : this.#number("hand_size", [3, 7]);
    const jokers = dealer ? 0 : this.#number("jokers", [0, 8]);
    const dealtInAll = isForFriends ? Infinity : mostCards;
    const mostHands = Math.floor(Math.min(52 * MOST_DECKS + jokers, dealtInAll) / handSize);
    const players = [seats[0], Math.min(seats[1], mostHands - (dealer ? 1 : 0))];
    const cards = (this.#number("players", players, usualSeats) + (dealer ? 1 : 0)) * handSize;
    const ranges = {
      ...(!dealer && { hand_size: [3, 7], jokers: [0, 8] }),
      players,
      decks: [Math.max(1, Math.ceil((cards - jokers) / 52)), MOST_DECKS],
      rounds: [1, Math.min(mostRounds, Math.floor(dealtInAll / cards))],
      timeout: [1, longest],
      deal_timeout: [1, longest],
      ...(dealer && { chips: [2, MOST_CHIPS] }),
      ...(pot && {
        chips: [1, MOST_CHIPS],
        boot: [1, this.#number("chips", [1, MOST_CHIPS])],
        pot_limit: [1, 1024 * this.#number("boot", [1, MOST_CHIPS])],
      }),
    };
    return { ranges, cards, isForFriends };
  }

  /** A field's number. One that is out of range is refused, and sets no limit on the others. */
  #number(key, [least, most], usual = USUAL[key]) {
    const number = this.#fields[key].input.valueAsNumber;
    return Number.isInteger(number) && least <= number && number <= most ? number : usual;
  }
}

function inBrief(number) {
  return number === MOST_CHIPS ? "1 billion" : figure(number);
}

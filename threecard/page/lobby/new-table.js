// The form that opens a table.

import { club } from "../club/membership.js";
import { drawCard } from "../draw/card.js";
import { post } from "../lib/api.js";
import { element, field, fill, form, heading, notice } from "../lib/dom.js";
import { PLAY_NAMES } from "../lib/words.js";
import { preferences } from "../play/memory.js";
import { rememberOpened } from "../play/seating.js";
import { newSecret } from "../proof/format.js";
import { chosenName, nameInput, tableLink } from "../views/fields.js";
import { TableSettings } from "./settings.js";

const PITCHES = {
  "teen-patti":
    "Bet blind or look at your cards. The last one in, or the best hand, takes the pot.",
  brag: "Teen Patti’s British parent: three 3s are the top hand, and a show costs double.",
  "three-card-poker": "You against the dealer. See your cards, then play or fold.",
  showdown: "No betting and no decisions: the best hand wins the round.",
};

export function newTableForm({ presets, limits }, signal) {
  const name = nameInput();
  const settings = new TableSettings(presets, limits);
  const pitch = element("p", { class: "pitch" });
  const failure = notice();
  const withBots = element("button", { class: "primary" }, "Play against bots");
  const withFriends = element("button", {}, "Open a table for friends");
  // Pressing again after a lost answer must not open a second table.
  const keys = new Map();
  let play = Object.hasOwn(PITCHES, preferences.get("play"))
    ? preferences.get("play")
    : "teen-patti";

  function choose(chosen) {
    play = chosen;
    fill(pitch, PITCHES[play]);
    settings.choose(play);
    preferences.offer("play", play);
  }

  async function open(bots) {
    const body = settings.request(bots);
    const player = club.name ?? chosenName(name);
    const request = JSON.stringify(body);
    if (!keys.has(request)) keys.set(request, newSecret());
    const table = await post("tables", body, { key: keys.get(request) });
    // Without a name, a host is asked for one at the table, and may also just watch.
    rememberOpened(table, { name: player, sit: bots || Boolean(player), bots });
    if (!signal.aborted) location.hash = tableLink(table.game, table.invitation);
  }

  // A setting that is refused has taken the focus, and on a phone the buttons are then out of view.
  function complain({ message }) {
    (document.activeElement.closest(".fields") ?? withBots.parentNode).after(failure);
    fill(failure, message).scrollIntoView({ block: "nearest" });
  }

  const submit = (pressed) => {
    fill(failure);
    return open(pressed === withBots).catch(complain);
  };

  choose(play);
  settings.node.addEventListener("input", () => fill(failure));
  // Enter in a setting would press the first button, and open a table that no one asked for.
  settings.node.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  });

  return form(
    { class: "felt welcome", "aria-label": "New table" },
    submit,
    element(
      "div",
      { class: "start" },
      banner(),
      playChoices(play, choose),
      pitch,
      !club.name && field("Your name", name),
      element("div", { class: "row" }, withBots, withFriends),
      failure,
    ),
    settings.node,
  );
}

function banner() {
  return element(
    "div",
    { class: "banner" },
    element("div", { class: "fan", "aria-hidden": "true" }, ["JC", "QH", "KS"].map(drawCard)),
    heading("Three cards, dealt fairly"),
    element("p", {}, "Every player helps to shuffle, and your own browser checks each deal."),
  );
}

function playChoices(chosen, choose) {
  const choice = ([play, title]) => {
    const [checked, onchange] = [play === chosen, () => choose(play)];
    const radio = element("input", { type: "radio", name: "play", checked, onchange });
    return element("label", {}, radio, title);
  };
  const attributes = { class: "plays", role: "radiogroup", "aria-label": "Game" };
  return element("div", attributes, Object.entries(PLAY_NAMES).map(choice));
}

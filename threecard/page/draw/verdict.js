// What checks came to: a list of outcomes, and the verdict on a receipt.

import { element } from "../lib/dom.js";
import { counted } from "../lib/words.js";

const MARKS = { passed: "✓", failed: "✗", "not run": "–", claimed: "“" };

export function outcomeItem({ title, state, detail }) {
  return element(
    "li",
    { "data-state": state },
    element("span", { class: "mark", "aria-hidden": "true" }, MARKS[state]),
    element("span", {}, element("strong", {}, title), " ", element("em", {}, state)),
    element("span", { class: "detail" }, detail),
  );
}

export function verdict(word, kind, lead, ...notes) {
  return [
    element("p", { class: `lead ${kind}` }, element("strong", {}, word), lead),
    notes.map((note) => note && element("p", { class: "detail" }, ` ${note}`)),
  ];
}

/** `whoseKey` names the key that the receipt was checked with, and is null if there was none. */
export function verdictOn(receipt, whoseKey) {
  const { fault, game, events } = receipt;
  if (fault) return verdict("FAILED", "bad", `: ${fault.detail}`, whomItBinds(receipt));
  if (receipt.isExport) {
    const why = ": this is an export of a whole log, and this page reads only one game's receipt.";
    return verdict("FAILED", "bad", ` to check${why}`, "The command threecard verify checks both.");
  }
  if (receipt.isOfLaterFormat) {
    const why = ": a later version of threecard made this, so it needs a later verifier.";
    return verdict("UNSUPPORTED", "", why, "That is neither a pass nor a forgery.");
  }
  const sound = `game ${game} keeps to the rules in all ${counted(events.length, "event")}`;
  const notes = [...caveats(receipt.checks.account, events), receipt.unchecked];
  if (whoseKey) return verdict("OK", "good", `: ${sound}, and is signed by ${whoseKey}.`, ...notes);
  const lead = `, but the house's signature was not checked: ${sound}.`;
  return verdict(
    "OK",
    "",
    lead,
    "With no key to check, anyone could have made this receipt.",
    ...notes,
  );
}

function whomItBinds({ events, isAsSigned }) {
  if (!events.length) return null;
  if (isAsSigned) return "This is proof against the holder of the key, who signed what fails.";
  return (
    "This is no proof against the house: anyone can edit a receipt until it fails, and this one " +
    "is not shown to be just what the house signed."
  );
}

function caveats({ settings, seats, ending, voided }, events) {
  const wasChosen = events.some(
    ({ type, data }) => type === "DeckStacked" || data.algorithm === "mt19937",
  );
  const unsigned = seats.filter(({ key }) => !key).length;
  return [
    wasChosen && "Someone chose its deck, and so could know the cards.",
    settings.format > 1 &&
      settings.table &&
      unsigned > 0 &&
      `The moves of ${counted(unsigned, "unsigned seat")} are on the house's word.`,
    !ending && "The game had not ended when the receipt was made.",
    ending && !voided && "A receipt cannot show that the game was not voided later.",
    voided && "The game was voided.",
  ];
}

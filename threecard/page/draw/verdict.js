// What checks came to: a list of outcomes, and the verdict on a receipt.

import { element } from "../lib/dom.js";
import { counted, isolated, listed } from "../lib/words.js";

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

/** `whoseKey` names the key that the receipt was checked with, if it was. */
export function verdictOn(receipt, whoseKey) {
  const { fault, game, events, checks } = receipt;
  if (fault) {
    const [plain, { detail }] = [checks.plainly(fault, "this file"), fault];
    const forExperts = plain !== detail && `In detail: ${detail}`;
    return verdict("FAILED", "bad", `: ${plain}`, meaningOfFailure(receipt), forExperts);
  }
  if (receipt.isExport) {
    const why = ": this is an export of a whole log, and this page reads only one game's receipt.";
    return verdict("FAILED", "bad", ` to check${why}`, "The command threecard verify checks both.");
  }
  if (receipt.isOfLaterFormat) {
    const why = ": a later version of threecard made this, so it needs a later verifier.";
    return verdict("UNSUPPORTED", "", why, "That is neither a pass nor a forgery.");
  }
  const sound = `game ${game} keeps to the rules in all ${counted(events.length, "event")}`;
  const but = checks.account.voided ? " It was voided, so its result does not count." : "";
  const notes = [checks.sealedInWords, ...caveats(checks.account, events), ...receipt.unchecked];
  if (receipt.key)
    return verdict("OK", "good", `: ${sound}, and is signed by ${whoseKey}.${but}`, ...notes);
  const lead = `: ${sound}, but anyone could have made this file.${but}`;
  const advice = "To learn whether the house signed it, give the house's key.";
  return verdict("UNVERIFIED", "", lead, advice, ...notes);
}

function meaningOfFailure({ events, isAsSigned, wasChanged }) {
  if (!events.length) return null;
  if (isAsSigned) return "This is proof against the house: its key signed the file just as it is.";
  if (wasChanged) {
    return (
      "This file was changed after it was made, so it is no proof against the house. " +
      "Get a fresh receipt, and check that."
    );
  }
  return (
    "This is no proof against the house: anyone can make a receipt that fails, and this one " +
    "is not shown to be just what the house signed."
  );
}

function caveats({ settings, seats, ending, voided }, events) {
  const wasChosen = events.some(
    ({ type, data }) => type === "DeckStacked" || data.algorithm === "mt19937",
  );
  const unsigned = settings.play && settings.table ? seats.filter(({ key }) => !key) : [];
  const names = unsigned.map(({ player, name }) => isolated(name ?? `Player ${player}`));
  return [
    wasChosen && "Someone chose its deck, and so could know the cards.",
    names.length > 0 && `The moves of ${listed(names)} are unsigned, so on the house's word.`,
    !ending && "The game had not ended when the receipt was made.",
    ending && !voided && "A receipt cannot show that the game was not voided later.",
  ];
}

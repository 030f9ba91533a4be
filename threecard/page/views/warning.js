// What this browser has to say against a game or the house, and the evidence that it can save.

import { button, element, fill, notice, refill, saveFile } from "../lib/dom.js";
import { checkpointIn } from "../play/client.js";
import { house } from "../play/house.js";
import { TableMemory } from "../play/memory.js";
import { handLines } from "../play/private-hands.js";
import { Watchdog } from "../play/watchdog.js";

const FORGET = "Forget my seat and what I saw";
const GONE_BACK =
  "It has signed a log that does not continue the one that this browser saw it sign before. Games " +
  "were changed or lost, as when an old backup is restored.";
const STRANGER =
  "This is not the house that this browser has met at this address: it signs with another key. " +
  "That happens when its host starts afresh or changes the key, and also when someone else takes " +
  "its place. Ask the host before you play.";

const words = (text, ...remedies) => [
  element("p", {}, text),
  element("div", { class: "row" }, remedies),
];
const accusation = (lead, ...rest) => [element("strong", {}, lead), words(...rest)];

/** The file that `threecard verify` reads. It holds no token or key of a player's. */
function saveEvidence(name, contents) {
  const evidence = { format: "threecard-evidence", version: 1, key: house.keyText, ...contents };
  saveFile(`${name}.evidence.json`, JSON.stringify(evidence, null, 1));
}

/** All that a client knows of its table. The server need not answer. */
function evidenceOf({ id, alarm, memory, events, texts, proof, watchdog }) {
  const header = { format: "threecard-log", origin: house.origin, version: 2 };
  const lines = [header, ...events, ...texts, ...handLines(id, memory), { proof }];
  return {
    problem: alarm,
    game: id,
    log: lines.map((line) => `${JSON.stringify(line)}\n`).join(""),
    checkpoints: watchdog.seen?.proof ? [checkpointIn(watchdog.seen.proof)] : [],
    seen: watchdog.seen,
    moves: memory.values("move/"),
  };
}

/** What a watchdog says of a game. A doubt has its own node, since play goes on beside it. */
export class Warnings {
  alarm = notice("alarm");
  doubt = notice("doubt");

  /** `client` is a TableClient, or as much of one as a replay has. */
  draw(client) {
    const { id, alarm, doubt, memory, state, watchdog, proof } = client;
    const forget = button(FORGET, () => {
      memory.forget();
      location.reload();
    });
    const halted = state.status === "open" && memory.seat;
    const warning = accusation(
      "Do not trust this game.",
      alarm + (halted ? " This browser will make no more moves here." : ""),
      proof && element("a", { href: `#/replay/${id}` }, "See its events"),
      proof && button("Save the evidence", () => saveEvidence(`game-${id}`, evidenceOf(client))),
      memory.seat && forget,
    );
    refill(this.alarm, alarm && warning);
    const clear = watchdog.remembersAnother ? forget : button("Dismiss", () => client.dropDoubt());
    refill(this.doubt, !alarm && doubt && words(doubt, clear));
  }
}

/**
 * For a replay: call it before the game is fetched. It gives a function from the game's events and
 * state to notices of what this browser remembers against them.
 */
export function recollections(id) {
  const [memory, warnings] = [new TableMemory(id), new Warnings()];
  const watchdog = new Watchdog(memory);
  const seenBefore = watchdog.seen;
  return (events, state) => {
    watchdog.watch(events, state.account, seenBefore);
    const [alarm, doubt] = [watchdog.objection(state), watchdog.doubt(state)];
    const dropDoubt = () => {
      watchdog.dropDoubt();
      fill(warnings.doubt);
    };
    warnings.draw({ id, memory, state, watchdog, alarm, doubt, dropDoubt });
    return [warnings.alarm, warnings.doubt];
  };
}

/** For every view. It is empty while the house is as this browser has known it. */
export function houseNotice() {
  const node = notice();
  house.addEventListener("change", () => {
    const { brokenPromise: checkpoints, isStranger, refusal } = house;
    const trust = button("Trust this house from now on", () => house.trustAfresh());
    const save = button("Save the evidence", () =>
      saveEvidence("house", { problem: GONE_BACK, game: null, log: null, checkpoints }),
    );
    node.className = `notice ${checkpoints ? "alarm" : "doubt"}`;
    if (checkpoints)
      refill(node, accusation("This house has gone back on its word.", GONE_BACK, save, trust));
    else if (isStranger) refill(node, words(STRANGER, trust));
    else refill(node, refusal && `The house does not sign for its log just now. ${refusal}`);
  });
  return node;
}

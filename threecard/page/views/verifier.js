// verify.html: a receipt and a key in, a verdict and the game's replay out. It asks no server for
// anything, and `threecard verifier` packs it into one file.

import { Progress } from "../draw/progress.js";
import { Replayer } from "../draw/replayer.js";
import { outcomeItem, verdict, verdictOn } from "../draw/verdict.js";
import { element, fill, hint, panel } from "../lib/dom.js";
import { settingsInWords } from "../lib/words.js";
import { verifierKey } from "../proof/checkpoints.js";
import { Receipt } from "../proof/receipt.js";

const [fileInput, keyInput, status, game] = ["receipt", "key", "verdict", "game"].map((id) =>
  document.getElementById(id),
);
const UNREADABLE_KEY =
  " to check: the key cannot be read. It is one line in three parts, with a + between them.";

let latest = new AbortController();

async function check() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const progress = new Progress(signal);
  const [file] = fileInput.files;
  fill(game);
  fill(status, file && progress.node);
  if (!file) return;
  const [words, receipt] = await judged(file, keyInput.value, progress).catch((error) => [
    verdict("FAILED", "bad", ` to check: ${error.message}`),
  ]);
  if (signal.aborted) return;
  fill(status, words);
  if (receipt?.events.length && !receipt.isExport) show(receipt);
}

async function judged(file, keyText, { report }) {
  const key = verifierKey(keyText);
  if (!key && keyText.trim()) return [verdict("FAILED", "bad", UNREADABLE_KEY)];
  const receipt = await Receipt.checked(new Uint8Array(await file.arrayBuffer()), key, report);
  return [verdictOn(receipt, key && "the key that you gave"), receipt];
}

function show({ game: id, events, checks, fault, outcomes }) {
  const { account } = checks;
  const replayer = new Replayer({ events, account, damage: fault });
  fill(
    game,
    element(
      "div",
      { class: "settings" },
      element("h2", {}, `Game ${id}`),
      account.settings && hint(settingsInWords(account.settings)),
    ),
    replayer.node,
    panel("What was checked", element("ul", { class: "checks" }, outcomes.map(outcomeItem))),
  );
  replayer.show(fault?.seq ?? replayer.last);
}

fileInput.addEventListener("change", check);
keyInput.addEventListener("input", check);
// A reload may keep the file that was chosen.
check();

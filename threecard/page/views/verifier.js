// verify.html: a receipt and a key in, a verdict and the game's replay out. It asks no server for
// anything, and `threecard verifier` packs it into one file.

import { Progress } from "../draw/progress.js";
import { Replayer } from "../draw/replayer.js";
import { outcomeItem, verdict, verdictOn } from "../draw/verdict.js";
import { element, fill, hint, panel } from "../lib/dom.js";
import { isolated, settingsInWords } from "../lib/words.js";
import { knownHouseKeys } from "../play/house.js";
import { verifierKey } from "../proof/checkpoints.js";
import { decoded, Receipt } from "../proof/receipt.js";

const LARGEST_FILE = 256 * 2 ** 20;
const LONGEST_KEY_FILE = 1000;

const [fileInput, fileName, keyInput, status, game] = [
  "receipt",
  "chosen",
  "key",
  "verdict",
  "game",
].map((id) => document.getElementById(id));

let latest = new AbortController();
let chosen = null; // The receipt's bytes, as they were when it was chosen.

/** Whatever was said of the last file or key is taken down first. */
async function afresh(work) {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const progress = new Progress(signal);
  fill(game);
  fill(status, progress.node);
  try {
    await work?.();
    const key = verifierKey(keyInput.value);
    if (!chosen) return fill(status);
    if (!key && keyInput.value.trim())
      throw new Error(
        "the key cannot be read. It is one line in three parts, with a + between them.",
      );
    const known = knownHouseKeys().map(verifierKey).filter(Boolean);
    const receipt = await Receipt.checked(chosen, key, progress.report, known);
    if (signal.aborted) return;
    const whose = key
      ? "the key that you gave"
      : "the key that this browser has seen that house use";
    fill(status, verdictOn(receipt, whose));
    if (receipt.events.length && !receipt.isExport) show(receipt);
  } catch (error) {
    if (!signal.aborted) fill(status, verdict("FAILED", "bad", ` to check: ${error.message}`));
  }
}

/** A file that holds a key fills in the key. Any other is the receipt. */
async function take(files) {
  const keys = await Promise.all(files.map(keyIn));
  keyInput.value = keys.find(Boolean) ?? keyInput.value;
  const [file, another] = files.filter((_, at) => !keys[at]);
  if (files.length && !file) return;
  chosen = null;
  fill(fileName, file && !another && isolated(file.name));
  if (another) throw new Error("choose one receipt at a time.");
  if (file?.size > LARGEST_FILE) throw new Error("this file is too large to be a receipt.");
  chosen = file && new Uint8Array(await file.arrayBuffer());
}

async function keyIn(file) {
  if (file.size > LONGEST_KEY_FILE) return null;
  const text = decoded(new Uint8Array(await file.arrayBuffer()))?.trim();
  return text?.startsWith("threecard/") && /^\S+\+\S+$/.test(text) && text;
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

fileInput.addEventListener("change", () => {
  const files = [...fileInput.files];
  // A browser reports no change when the file that it holds is chosen again, edited or not.
  fileInput.value = "";
  afresh(() => take(files));
});
keyInput.addEventListener("input", () => afresh());

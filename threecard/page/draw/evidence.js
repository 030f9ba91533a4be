// What has been checked, and how to check it again elsewhere. Only a check that ran in this
// browser can earn a tick.

import { getFile, getText } from "../lib/api.js";
import { button, element, fill, hint, notice, panel, refill, saveFile } from "../lib/dom.js";
import { TableMemory } from "../play/memory.js";
import { handLines } from "../play/private-hands.js";
import { verifierKey } from "../proof/checkpoints.js";
import { canonical } from "../proof/format.js";
import { Receipt } from "../proof/receipt.js";
import { Progress } from "./progress.js";
import { outcomeItem, verdictOn } from "./verdict.js";

const KEY_FILE = "house.key";

export class Evidence {
  #ours = element("ul", { class: "checks", "aria-label": "Checked in this browser" });
  #theirs = element("div");
  #failure = notice();
  #verdict = element("div", { class: "verdict", "aria-live": "polite" });
  #id;
  #signal;

  constructor(id, signal) {
    [this.#id, this.#signal] = [id, signal];
    const checks = [element("h3", {}, "Checked in this browser"), this.#ours, this.#theirs];
    const columns = [element("div", {}, checks), this.#instructions()];
    this.node = panel("Is it fair?", element("div", { class: "evidence" }, columns));
  }

  /** `claims` are outcomes that only the server vouches for. */
  draw(outcomes, claims) {
    refill(this.#ours, outcomes.map(outcomeItem));
    if (!claims) return;
    const title = "Taken from the server";
    const list = element("ul", { class: "checks", "aria-label": title }, claims.map(outcomeItem));
    refill(this.#theirs, element("h3", {}, title), list);
  }

  #instructions() {
    const name = `receipt-${this.#id}.jsonl`;
    const action = (label, act) => button(label, () => this.#attempt(act));
    const link = (href, label, attributes) => element("a", { href, ...attributes }, label);
    return element(
      "div",
      { class: "receipt" },
      element("h3", {}, "Keep the proof"),
      hint("The receipt is this game, signed by the house. Its key is best saved before you play."),
      element(
        "div",
        { class: "row" },
        action("Download the receipt", async () => saveFile(name, await this.#receipt())),
        action("Download the key", async () => saveFile(KEY_FILE, await getText("key"))),
        action("Check the receipt now", () => this.#check()),
      ),
      this.#failure,
      this.#verdict,
      hint(
        "To check it later, ",
        link("static/verify.html", "open the verifier", { target: "_blank" }),
        " and give it both files. Or ",
        link("verify.html", "download the verifier", { download: "verify.html" }),
        ", one file that works offline. A copy from someone other than the house proves more.",
      ),
      hint(
        "With the threecard program, run ",
        element("code", {}, `threecard verify ${name} --key ${KEY_FILE}`),
      ),
    );
  }

  async #attempt(act) {
    fill(this.#failure);
    try {
      await act();
    } catch (error) {
      fill(this.#failure, error.message);
    }
  }

  /** The server's receipt, with the hands that the house signed for this browser. */
  async #receipt() {
    const memory = new TableMemory(this.#id);
    const receipt = await getFile(`games/${this.#id}/receipt`, memory.pass);
    const hands = handLines(this.#id, memory);
    if (!hands.length) return receipt;
    const [header, ...lines] = (await receipt.text()).trimEnd().split("\n");
    const versioned = canonical({ ...JSON.parse(header), version: 2 });
    const all = [versioned, ...lines.toSpliced(-1, 0, ...hands.map(canonical))];
    return new Blob(all.map((line) => `${line}\n`));
  }

  async #check() {
    const { node, report } = new Progress(this.#signal);
    fill(this.#verdict, node);
    try {
      fill(this.#verdict, await this.#judged(report));
    } finally {
      node.remove();
    }
  }

  async #judged(progress) {
    const [file, keyText] = await Promise.all([this.#receipt(), getText("key")]);
    const key = verifierKey(keyText);
    const receipt = await Receipt.checked(new Uint8Array(await file.arrayBuffer()), key, progress);
    if (receipt.game && receipt.game !== this.#id) throw new Error("The server sent another game.");
    return verdictOn(receipt, key && "the key that the server shows now");
  }
}

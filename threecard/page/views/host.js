// What the host of a table can do. The server says why, if something is not allowed just now.

import { get, patiently } from "../lib/api.js";
import { button, element, field, fill, hint, panel, refill } from "../lib/dom.js";

const option = (value, label) => element("option", { value }, label);

export class HostPanel {
  #client;
  #signal;
  #player = element("select");
  #rules = element("select");
  #areRulesListed = false;

  constructor(client, signal) {
    [this.#client, this.#signal] = [client, signal];
    this.oneBot = button("Add a bot", () => client.call("bots", { count: 1 }));
    this.pause = button("Pause", () => client.call("pause"));
    Object.assign(this, this.calls());
    const row = (...children) => element("div", { class: "row" }, children);
    const choose = () => client.call("rules", { rules: this.#rules.value });
    this.removing = row(
      field("Player", this.#player),
      button("Remove", () => this.#remove()),
    );
    this.choosing = row(field("Dealer’s choice", this.#rules), button("Change rules", choose));
    this.node = panel(
      "Host",
      [
        row(this.pause, this.resume, this.end),
        row(this.oneBot, this.bots),
        this.choosing,
        this.removing,
      ],
      hint("None of these changes a round that has started."),
    );
    this.node.classList.add("host");
    this.node.hidden = true;
  }

  /** Buttons for the calls that the bar under the table offers too, when the table waits for one. */
  calls() {
    const client = this.#client;
    const count = () => client.state.settings.players - client.state.present.length;
    const question = "End the table for everyone? A round that has started is played out first.";
    return {
      bots: button("Fill the seats with bots", () => client.call("bots", { count: count() })),
      end: button("End the table", () => confirm(question) && client.call("close")),
      resume: button("Resume", () => client.call("resume")),
    };
  }

  #remove() {
    const player = Number(this.#player.value);
    if (!player) return this.#client.refuse("Choose the player to remove first.");
    const name = this.#client.state.nameOf(player);
    const question = `Remove ${name} for good? They cannot come back to this table.`;
    return confirm(question) && this.#client.call("remove", { player });
  }

  /** What the bar under the table shows of `offered` is left out here. */
  draw(offered) {
    const { state, own, isHost, mayPlay } = this.#client;
    this.node.hidden = !(isHost && mayPlay) || state.waiting?.step === "disclose";
    if (this.node.hidden) return;
    this.pause.hidden = state.isPaused;
    this.resume.hidden = !state.isPaused || !offered.resume.hidden;
    this.oneBot.hidden = state.present.length >= state.settings.players;
    this.bots.hidden = this.oneBot.hidden || !offered.bots.hidden;
    this.end.hidden = state.isClosing || !offered.end.hidden;
    const others = state.present.filter(({ player }) => player !== own);
    const chosen = this.#player.value;
    const players = others.map(({ player }) => option(player, state.nameOf(player)));
    refill(this.#player, option("", "Choose…"), players);
    this.#player.value = others.some(({ player }) => player === Number(chosen)) ? chosen : "";
    this.removing.hidden = !others.length;
    this.choosing.hidden = !state.isPotGame;
    if (state.isPotGame && !this.#areRulesListed) this.#listRules(state.nextRules.name);
  }

  async #listRules(inForce) {
    this.#areRulesListed = true;
    const wanted = () => !this.#signal.aborted;
    const all = await patiently(() => get("rules"), wanted).catch(() => null);
    const names = new Set([inForce, ...(all ?? []).map(({ name }) => name)]);
    fill(
      this.#rules,
      [...names].map((name) => option(name, name)),
    );
  }
}

// Any game, event by event, with the browser's checks beside the server's.

import { Evidence, isDamage } from "../draw/evidence.js";
import { Felt } from "../draw/felt.js";
import { endingInWords, eventInWords } from "../draw/story.js";
import { get } from "../lib/api.js";
import * as dom from "../lib/dom.js";
import { rulesInWords, settingsInWords } from "../lib/words.js";
import { Game } from "../play/game.js";
import { TableMemory } from "../play/memory.js";
import { Witness } from "../play/witness.js";
import { Checks } from "../proof/checks.js";

const { button, element, fill, refill } = dom;
// A game may have 70,000 events, so the list holds only those near the one that is shown.
const EVENTS_LISTED = 200;
const MOMENT = 420;

export async function showReplay(page, signal, id, seq) {
  const title = element("div", {}, dom.heading(`Replay of game ${id}`));
  const alarm = dom.notice("alarm");
  page.append(element("div", { class: "title" }, title), alarm);

  const witness = new Witness(new TableMemory(id));
  witness.beginReading();
  const [events, replay] = await Promise.all([eventsOf(id), get(`games/${id}/replay`)]);
  if (signal.aborted) return;
  const checks = new Checks(id);
  for (const event of events) checks.add(event);
  const game = new Game(events);
  const damage = firstDamage(checks, replay);
  const warning = damage?.detail ?? witness.objection(events, game);

  if (warning) {
    const verdict = damage ? "This game is damaged." : "Do not trust this game.";
    fill(alarm, element("strong", {}, verdict), element("p", {}, warning));
  }
  if (game.settings) {
    const details = [settingsInWords(game.settings), rulesInWords(game.settings.rules)];
    title.append(...details.map((text) => element("p", { class: "detail" }, text)));
  }
  if (game.status === "open" && game.settings?.table) {
    title.after(element("a", { class: "button", href: `#/table/${id}` }, "Go to the live table"));
  }
  if (events.length) {
    const player = new Player({ id, events, game, replay, badSeq: damage?.seq, signal });
    page.append(player.node);
    player.show(seq ?? damage?.seq ?? events.length);
  }
  const evidence = new Evidence(id);
  evidence.draw(checks.outcomes, replay);
  page.append(evidence.node);
}

/** A game whose events were all deleted has none to list, but the server's replay still says so. */
async function eventsOf(id) {
  try {
    return await get(`games/${id}/events`);
  } catch (error) {
    if (error.status === 404) return [];
    throw error;
  }
}

function firstDamage(checks, replay) {
  const findings = replay.findings.filter(isDamage);
  const theirs = findings.map(({ seq, message }) => ({ seq, detail: message }));
  const place = ({ seq }) => seq ?? Number.MAX_VALUE;
  return [checks.fault ?? [], theirs].flat().sort((one, other) => place(one) - place(other))[0];
}

class Player {
  #felt = new Felt();
  #now = element("p", { class: "status", role: "status" });
  #list = element("ol", { class: "events" });
  #record = element("pre", { tabindex: 0 });
  #report = element("pre", { class: "report", tabindex: 0 });
  #listedFrom = null;
  #seq = 0;
  #playing = null;
  #linking = null;

  constructor(source) {
    this.source = source;
    const last = source.events.length;
    const oninput = () => this.#jump(this.slider.valueAsNumber);
    const range = { type: "range", min: 1, max: last, "aria-label": "Event", oninput };
    this.slider = element("input", range);
    this.play = button("Play", () => this.#toggle(), { class: "primary" });
    const buttons = [
      button("First", () => this.#jump(1)),
      button("Back", () => this.#jump(this.#seq - 1)),
      this.play,
      button("Next", () => this.#jump(this.#seq + 1)),
      button("Last", () => this.#jump(last)),
    ];
    const transport = element(
      "section",
      { class: "panel controls transport", "aria-label": "Step through the game" },
      this.#now,
      element("div", { class: "row" }, buttons),
      this.slider,
    );
    const stored = element("details", {}, element("summary", {}, "As stored"), this.#record);
    const beside = [
      dom.panel("Events", this.#list, stored),
      dom.panel("Stored report", this.#report),
    ];
    this.node = element(
      "div",
      { class: "replay" },
      element("div", {}, this.#felt.node, transport),
      element("div", {}, beside),
    );
    source.signal.addEventListener("abort", () => this.#stop());
  }

  show(wanted) {
    const { events, replay, badSeq, game: whole } = this.source;
    const seq = Math.min(Math.max(wanted, 1), events.length);
    const game = new Game(events.slice(0, seq));
    const { result } = game;
    // The server explains the cards as they are now, which after damage is not what was scored.
    const why = result && !(badSeq <= result.seq) && replay.rounds[result.round - 1]?.why;
    this.#felt.draw(game, { why, dealing: seq === this.#seq + 1 });
    this.#seq = seq;
    const words = endingInWords(game) || eventInWords(events[seq - 1], whole);
    this.slider.value = seq;
    this.node.classList.toggle("past-damage", badSeq <= seq);
    refill(
      this.#now,
      element("span", { class: "detail" }, `Event ${seq} of ${events.length} `),
      words,
    );
    fill(this.#record, JSON.stringify(events[seq - 1], null, 1));
    fill(this.#report, result?.report ?? "This round has not been scored yet.");
    this.#mark(seq);
  }

  #mark(seq) {
    const from = Math.max(0, (Math.round((2 * seq) / EVENTS_LISTED) - 1) * (EVENTS_LISTED / 2));
    const hadFocus = this.#list.contains(document.activeElement);
    if (from !== this.#listedFrom) {
      const events = this.source.events.slice(from, from + EVENTS_LISTED);
      fill(
        this.#list,
        events.map((event, index) => this.#row(event, from + index + 1)),
      );
      this.#listedFrom = from;
    }
    const rows = [...this.#list.querySelectorAll("button")];
    const current = rows[seq - from - 1];
    for (const row of rows) {
      row.setAttribute("aria-current", row === current);
      row.tabIndex = row === current ? 0 : -1;
    }
    if (hadFocus) current.focus({ preventScroll: true });
    this.#list.scrollTop = current.offsetTop - this.#list.clientHeight / 2;
  }

  #row(event, seq) {
    const { badSeq, game } = this.source;
    const onkeydown = (press) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[press.key];
      if (!step) return;
      press.preventDefault();
      this.#jump(seq + step);
    };
    const label = [
      element("span", { class: "seq" }, seq),
      element("span", {}, eventInWords(event, game)),
      seq === badSeq && element("strong", {}, "✗ First bad event"),
    ];
    const attributes = { class: seq === badSeq && "bad", onkeydown };
    return element(
      "li",
      {},
      button(label, () => this.#jump(seq), attributes),
    );
  }

  #jump(seq) {
    this.#stop();
    this.show(seq);
    // Browsers limit how often the address may change, and a slider is quick.
    const link = `#/replay/${this.source.id}/${this.#seq}`;
    this.#linking = setTimeout(() => history.replaceState(null, "", link), 300);
  }

  #toggle() {
    if (this.#playing) return this.#jump(this.#seq);
    const last = this.source.events.length;
    if (this.#seq === last) this.show(1);
    fill(this.play, "Pause");
    // Announcing every card would bury the results, which the felt announces.
    this.#now.setAttribute("aria-live", "off");
    this.#playNext();
  }

  #playNext() {
    const { events } = this.source;
    if (this.#seq === events.length) return this.#stop();
    const lingers = events[this.#seq - 1].type === "RoundScored";
    this.#playing = setTimeout(
      () => {
        this.show(this.#seq + 1);
        this.#playNext();
      },
      lingers ? 3 * MOMENT : MOMENT,
    );
  }

  #stop() {
    clearTimeout(this.#playing);
    clearTimeout(this.#linking);
    this.#playing = null;
    refill(this.play, "Play");
    this.#now.removeAttribute("aria-live");
  }
}

// A game's events as a list to choose from. A place counts from 1, and is the event's number too
// unless the game is damaged.

import { button, element, fill } from "../lib/dom.js";
import { eventInWords } from "../narration/events.js";

// A game may have 200,000 events, so the list holds only those near the one that is shown.
const LISTED = 200;

export class EventList {
  node = element("ol", { class: "events" });
  #listedFrom = null;
  #events;
  #account;
  #damage;
  #choose;

  constructor(events, account, damage, choose) {
    // A gap gets a row of its own, so that its untouched neighbour is not blamed.
    this.#events = damage?.missing ? events.toSpliced(damage.seq - 1, 0, null) : events;
    [this.#account, this.#damage, this.#choose] = [account, damage, choose];
  }

  get length() {
    return this.#events.length;
  }

  get lastSeq() {
    return this.#entry(this.length).seq;
  }

  eventAt(place) {
    return this.#events[place - 1];
  }

  #entry(place) {
    const event = this.eventAt(place);
    const seq = Number.isInteger(event?.seq) ? event.seq : place;
    return {
      seq,
      event,
      words: event ? eventInWords(event, this.#account) : "Missing from the log",
    };
  }

  /** Marks a place as the current one, and gives its {seq, event, words}. */
  select(place) {
    const from = Math.max(0, (Math.round((2 * place) / LISTED) - 1) * (LISTED / 2));
    const hadFocus = this.node.contains(document.activeElement);
    if (from !== this.#listedFrom) {
      const listed = this.#events.slice(from, from + LISTED);
      fill(
        this.node,
        listed.map((_, index) => this.#row(from + index + 1)),
      );
      this.#listedFrom = from;
    }
    const rows = [...this.node.querySelectorAll("button")];
    const current = rows[place - from - 1];
    for (const row of rows) {
      row.setAttribute("aria-current", row === current);
      row.tabIndex = row === current ? 0 : -1;
    }
    if (hadFocus) current.focus({ preventScroll: true });
    this.node.scrollTop = current.offsetTop - this.node.clientHeight / 2;
    return this.#entry(place);
  }

  #row(place) {
    const onkeydown = (press) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[press.key];
      if (!step) return;
      press.preventDefault();
      this.#choose(place + step);
    };
    const { seq, event, words } = this.#entry(place);
    const isBad = place === this.#damage?.seq;
    const label = [
      element("span", { class: "seq" }, seq),
      element("span", {}, words),
      isBad && element("strong", {}, event ? "✗ First bad event" : "✗ The gap is here"),
    ];
    const attributes = { class: isBad && "bad", onkeydown };
    return element(
      "li",
      {},
      button(label, () => this.#choose(place), attributes),
    );
  }
}

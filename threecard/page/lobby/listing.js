// A paged list that can be refreshed. Its page is kept in the address.

import { button, element, mark, notice, panel, refill } from "../lib/dom.js";
import { addressQuery, amendAddress } from "../lib/navigation.js";

export class Listing {
  #content = element("div");
  #failure = notice();
  #previous = button("Previous", () => this.#turnTo(this.#starts.slice(0, -1)));
  #next = button("More", () => this.#turnTo([...this.#starts, this.#nextStart]));
  #pager = element("div", { class: "row pager", hidden: true }, this.#previous, this.#next);
  #starts; // The query that begins each page after the first, up to the one that is shown.
  #nextStart = null;
  #requests = 0;
  #turning = null;
  #hidesIfEmpty = false;

  /** `fetchPage(start)` gives {items, next}, where `next` has the [name, value] pairs of the next
   * page's `start`, if there is one. `draw` is given the items, and the whole of that answer. */
  constructor(name, fetchPage, draw) {
    Object.assign(this, { name, fetchPage, draw });
    this.#starts = addressQuery().get(name)?.split(" ") ?? [];
    this.node = element("div", {}, this.#failure, this.#content, this.#pager);
  }

  /** Puts the list in a panel that shows only while it has something. */
  hiddenIfEmpty(title) {
    this.#hidesIfEmpty = true;
    this.node = Object.assign(panel(title, this.node), { hidden: true });
    return this;
  }

  restart() {
    this.#turning = null;
    return this.#turnTo([]);
  }

  refresh() {
    return this.#turning ?? this.#load(this.#starts);
  }

  async #turnTo(starts) {
    if (this.#turning) return;
    const turning = (this.#turning = this.#load(starts));
    await turning;
    if (turning !== this.#turning) return;
    this.#turning = null;
    if (this.node.isConnected) amendAddress({ [this.name]: this.#starts.join(" ") });
  }

  async #load(starts) {
    const request = ++this.#requests;
    const start = Object.fromEntries(new URLSearchParams(starts.at(-1)));
    const page = await this.fetchPage(start).catch((error) => ({ error }));
    if (request !== this.#requests) return;
    // A later page empties when tables close, and an old address may name a page that is none.
    const isLost = page.error ? page.error.status === 422 : !page.items.length;
    if (isLost && starts.length) return this.#load(starts.slice(0, -1));
    refill(this.#failure, page.error?.message);
    if (page.error) return;
    [this.#starts, this.#nextStart] = [starts, `${new URLSearchParams(page.next || "")}`];
    refill(this.#content, this.draw(page.items, page));
    this.node.hidden = this.#hidesIfEmpty && !page.items.length;
    // Both buttons keep their places, so a second press never lands on the other.
    this.#pager.hidden = !starts.length && !page.next;
    mark(this.#previous, "disabled", !starts.length);
    mark(this.#next, "disabled", !page.next);
  }
}

// A paged list that can be refreshed. Its page is kept in the address.

import { addressQuery, amendAddress } from "../lib/navigation.js";
import { button, element, hint, mark, notice, refill } from "../lib/dom.js";

export class Listing {
  #content = element("div", {}, hint("Loading…"));
  #failure = notice();
  #previous = button("Previous", () => this.#turnTo(this.#starts.slice(0, -1)));
  #next = button("More", () => this.#turnTo([...this.#starts, this.#nextStart]));
  #pager = element("div", { class: "row pager", hidden: true }, this.#previous, this.#next);
  #starts; // Where each page after the first begins, up to the one that is shown.
  #nextStart = null;
  #requests = 0;
  #turning = null;

  /** `fetchPage(start)` gives {items, more, next}: the next page's start is a number. */
  constructor(name, fetchPage, draw) {
    Object.assign(this, { name, fetchPage, draw });
    this.#starts = (
      addressQuery()
        .get(name)
        ?.match(/\d{1,15}/g) ?? []
    ).map(Number);
    this.node = element("div", {}, this.#failure, this.#content, this.#pager);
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
    if (this.node.isConnected) amendAddress({ [this.name]: this.#starts.join("-") });
  }

  async #load(starts) {
    const request = ++this.#requests;
    const page = await this.fetchPage(starts.at(-1)).catch((error) => ({ error }));
    if (request !== this.#requests) return;
    refill(this.#failure, page.error?.message);
    if (page.error) return;
    // A later page empties when tables close, which does not mean that the list is empty.
    if (!page.items.length && starts.length) return this.#load(starts.slice(0, -1));
    [this.#starts, this.#nextStart] = [starts, page.next];
    refill(this.#content, this.draw(page.items));
    // Both buttons keep their places, so a second press never lands on the other.
    this.#pager.hidden = !starts.length && !page.more;
    mark(this.#previous, "disabled", !starts.length);
    mark(this.#next, "disabled", !page.more);
  }
}

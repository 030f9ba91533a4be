// The link that brings others to a table.

import { button, element, field, fill } from "../lib/dom.js";

const SAYS_SO_FOR = 2500;

export function tableLink(id, invitation) {
  return `#/table/${id}${invitation ? `?${new URLSearchParams({ invitation })}` : ""}`;
}

export class ShareLink {
  #input;

  constructor(id, invitation) {
    const value = location.origin + location.pathname + tableLink(id, invitation);
    this.#input = element("input", { readonly: true, value, onfocus: () => this.#input.select() });
    const labelled = field("Link to share", this.#input);
    this.node = element("div", { class: "row share" }, labelled, this.copyButton("Copy"));
  }

  copyButton(label) {
    const copy = async () => {
      fill(node, (await this.#copy()) ? "Copied." : "Copy it by hand");
      setTimeout(() => fill(node, label), SAYS_SO_FOR);
    };
    const node = button(label, copy, { "aria-live": "polite" });
    return node;
  }

  async #copy() {
    try {
      await navigator.clipboard.writeText(this.#input.value);
      return true;
    } catch {
      // Plain HTTP has no clipboard object.
      this.#input.focus();
      return document.execCommand("copy");
    }
  }
}

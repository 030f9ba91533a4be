// Fields that more than one view has: a player's name, and the link to a table.

import { button, element, field, fill } from "../lib/dom.js";
import { preferences } from "../play/memory.js";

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

/** The name that this browser last played under is offered again. */
export function nameInput() {
  const value = preferences.get("name") ?? "";
  const attributes = { name: "name", autocomplete: "nickname", dir: "auto", placeholder: "Guest" };
  return element("input", { ...attributes, value });
}

/** The name as the server will store it, since its hash is signed. Blank is left to the table. */
export function chosenName(input) {
  const name = input.value.trim().normalize();
  if ([...name].length > 40) throw new Error("A name has at most 40 characters.");
  if (/\p{Cc}/u.test(name)) throw new Error("A name cannot hold a control character.");
  preferences.set("name", name);
  return name;
}

// Fields that more than one view has: a player's name, and the link to a table.

import { button, element, field, fill } from "../lib/dom.js";
import { preferences } from "../play/memory.js";

const SAYS_SO_FOR = 2500;
const VISIBLE = /[^\p{M}\p{Z}\p{Cf}\p{Default_Ignorable_Code_Point}\u2800\ufffc\u{1d159}]/u;

export function tableLink(id, invitation) {
  return `#/table/${id}${invitation ? `?${new URLSearchParams({ invitation })}` : ""}`;
}

export class ShareLink {
  #input;

  constructor(label, value) {
    this.#input = element("input", { readonly: true, value, onfocus: () => this.#input.select() });
    const labelled = field(label, this.#input);
    this.node = element("div", { class: "row share" }, labelled, this.copyButton("Copy"));
  }

  copyButton(label) {
    const copy = async () => {
      fill(node, (await this.#copy()) ? "Copied." : "Select and copy");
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
  if (name && !VISIBLE.test(name)) throw new Error("A name must have something that can be seen.");
  preferences.set("name", name);
  return name;
}

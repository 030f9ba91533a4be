// The field for a player's name.

import { element } from "../lib/dom.js";
import { preferences } from "../play/memory.js";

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

// No button acts if it has only just appeared under a finger.

import { DOUBLE_TAP, mark } from "./dom.js";

const CONTROLS = "a, button, summary, label";
const FINGERTIP = 32; // Pixels.

/**
 * For the whole page: a click is dropped if its control changed while it was being pressed, or if
 * it is the second of a double tap and the first was on something else.
 */
export function dropStrayTaps() {
  let [pressed, last] = [null, null];
  addEventListener("pointerdown", (event) => (pressed = tapOf(event)), { capture: true });
  const judge = (event) => {
    // Clicks that come from a key, a script or a label have no press of their own.
    if (!pressed || !event.detail) return;
    const [tap, press, before] = [tapOf(event), pressed, last];
    [pressed, last] = [null, tap];
    const changed = tap.control === press.control && tap.meaning !== press.meaning;
    const isStray = before && isDouble(before, tap) && !isSameChoice(before, tap);
    if (!tap.control || !(changed || isStray)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", judge, { capture: true });
}

function tapOf({ target, clientX: x, clientY: y, timeStamp: at }) {
  const control = target.closest?.(CONTROLS);
  const meaning = `${control?.textContent} ${control?.getAttribute("aria-disabled")}`;
  return { control, meaning, x, y, at };
}

function isDouble(first, second) {
  const distance = Math.hypot(second.x - first.x, second.y - first.y);
  return second.at - first.at < DOUBLE_TAP && distance < FINGERTIP;
}

function isSameChoice(first, second) {
  return first.control === second.control && first.meaning === second.meaning;
}

const offers = new WeakMap();

/**
 * For a button that makes a move, which other players' moves can put under a finger at any time.
 * When it becomes allowed, or its label or its `neighbours` change, it is disabled for a moment.
 */
export function allow(control, isAllowed, neighbours = []) {
  const label = isAllowed ? `${control.textContent} ${neighbours}` : null;
  const before = offers.get(control);
  if (before?.label === label) return;
  clearTimeout(before?.timer);
  mark(control, "disabled", true);
  control.classList.toggle("allowed", Boolean(isAllowed));
  const timer = isAllowed && setTimeout(() => mark(control, "disabled", false), DOUBLE_TAP);
  offers.set(control, { label, timer });
}

// Building the page. Text only ever goes into text nodes, so it cannot become markup.

import { harmless } from "./words.js";

/** Two taps within this many milliseconds may be one that bounced. */
export const DOUBLE_TAP = 500;

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export function element(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace a node's children. Lists are flattened, and false and null are left out. */
export function fill(node, ...children) {
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  node.replaceChildren(...present.map((each) => (each instanceof Node ? each : harmless(each))));
  return node;
}

/** Like `fill`, but what has not changed is not read aloud again, and a link keeps the focus. */
export function refill(node, ...children) {
  const fresh = fill(node.cloneNode(), children);
  if (fresh.isEqualNode(node)) return;
  const focused = node.contains(document.activeElement) && document.activeElement.href;
  node.replaceChildren(...fresh.childNodes);
  if (focused) [...node.querySelectorAll("a")].find(({ href }) => href === focused)?.focus();
}

/** A place for an error. It takes no room while it is empty. */
export function notice(kind = "") {
  return element("div", { class: `notice ${kind}`, role: "alert" });
}

export function heading(title) {
  document.title = `${title} · threecard`;
  return element("h1", { tabindex: -1 }, title);
}

export function panel(title, ...children) {
  const attributes = { class: "panel", "aria-label": title };
  return element("section", attributes, element("h2", {}, title), children);
}

export function field(label, control) {
  return element("label", { class: "field" }, element("span", {}, label), control);
}

export function hint(...children) {
  return element("p", { class: "detail" }, children);
}

/** Set a state such as "busy" or "disabled". Unlike `disabled`, these keep the keyboard's focus. */
export function mark(node, state, holds) {
  if (holds) node.setAttribute(`aria-${state}`, "true");
  else node.removeAttribute(`aria-${state}`);
}

/** Run `action` unless `control` is busy or disabled. It is busy until a promise settles. */
async function operate(control, action) {
  if (control.matches("[aria-busy=true], [aria-disabled=true]")) return;
  const work = action();
  if (!(work instanceof Promise)) return;
  mark(control, "busy", true);
  await work.finally(() => mark(control, "busy", false));
}

/** If `press` gives a promise, a double tap is one press however soon that settles. */
export function button(label, press, attributes = {}) {
  const once = (work) =>
    work instanceof Promise
      ? Promise.all([work, new Promise((resolve) => setTimeout(resolve, DOUBLE_TAP))])
      : work;
  const onclick = (event) => operate(event.currentTarget, () => once(press(event)));
  return element("button", { type: "button", onclick, ...attributes }, label);
}

export function form(attributes, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    const { currentTarget: node, submitter } = event;
    if (!node.querySelector("[aria-busy=true]"))
      operate(submitter ?? node, () => submit(submitter));
  };
  // The browser's own warnings are bubbles that vanish; ours stay on the page.
  return element("form", { ...attributes, novalidate: true, onsubmit }, children);
}

/** A number field's value. If it breaks the field's limits, the error says what they are. */
export function wholeNumber(input, label) {
  if (input.value && input.validity.valid) return input.valueAsNumber;
  input.focus();
  const [least, most] = [input.min, input.max].map((each) => Number(each).toLocaleString("en"));
  throw new Error(`${label} must be a whole number from ${least} to ${most}.`);
}

export function saveFile(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function dataTable(columns, rows) {
  const row = ([first, ...others]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, first),
      others.map((cell) => element("td", {}, cell)),
    );
  const titles = columns.map((title) => element("th", { scope: "col" }, title));
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, titles)),
    element("tbody", {}, rows.map(row)),
  );
}

/** Calls to `draw` are merged, so that drawing a crowd takes at most a quarter of the time. */
export function sparingly(draw, signal) {
  let [timer, restUntil] = [null, 0];
  const run = () => {
    if (signal.aborted) return;
    const began = performance.now();
    draw();
    restUntil = began + 4 * (performance.now() - began);
  };
  return ({ atOnce = false } = {}) => {
    const rest = restUntil - performance.now();
    clearTimeout(timer);
    if (atOnce || rest <= 0) run();
    else timer = setTimeout(run, rest);
  };
}

export function wantsStillness() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

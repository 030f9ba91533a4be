// Building the page. Text only ever goes into text nodes, so it cannot become markup.

// Line separators and the controls that reorder text could make one name pass for another.
const DISRUPTIVE = /[\u2028-\u202e\u2066-\u2069]/g;

function harmless(text) {
  return String(text).replace(DISRUPTIVE, (char) => `\\u${char.charCodeAt(0).toString(16)}`);
}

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

export function button(label, onclick, attributes = {}) {
  return element("button", { type: "button", onclick, ...attributes }, label);
}

export function form(attributes, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(event.submitter);
  };
  // The browser's own warnings are bubbles that vanish; ours stay on the page.
  return element("form", { ...attributes, novalidate: true, onsubmit }, children);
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

export function wantsStillness() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

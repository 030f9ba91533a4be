// Card faces, drawn on a 100 by 140 grid. A suit's symbol is 20 wide, around its own centre.

import { element, shape } from "../lib/dom.js";
import { isCard } from "../proof/format.js";
import { courtFigure } from "./court.js";

const SUITS = {
  C: {
    name: "clubs",
    outline:
      "M-3-1.6A4.9 4.9 0 1 1 3-1.6A4.9 4.9 0 1 1 .9 4.2Q1.2 8.5 3.8 10.5H-3.8Q-1.2 8.5-.9 4.2" +
      "A4.9 4.9 0 1 1-3-1.6Z",
  },
  D: { name: "diamonds", outline: "M0-11Q3.6-5 8.4 0Q3.6 5 0 11Q-3.6 5-8.4 0Q-3.6-5 0-11Z" },
  H: {
    name: "hearts",
    outline:
      "M0 10.5C-3 5-9.6 1-9.6-4.4C-9.6-11-1.6-12 0-5C1.6-12 9.6-11 9.6-4.4C9.6 1 3 5 0 10.5Z",
  },
  S: {
    name: "spades",
    outline:
      "M0-11C3-6 9.2-2.6 9.2 2.4C9.2 7.6 3 8.4 .9 4.4Q1.2 8.5 3.8 10.5H-3.8Q-1.2 8.5-.9 4.4" +
      "C-3 8.4-9.2 7.6-9.2 2.4C-9.2-2.6-3-6 0-11Z",
  },
};
const STAR = "M0-10L2.6-3.5 9.5-3 4.2 1.4 5.9 8.1 0 4.4-5.9 8.1-4.2 1.4-9.5-3-2.6-3.5Z";
const RANK_NAMES = { A: "ace", J: "jack", Q: "queen", K: "king" };

// The heights of the pips in the two side columns, and in the middle one.
const PIPS = {
  2: [[], [30, 110]],
  3: [[], [30, 70, 110]],
  4: [[30, 110], []],
  5: [[30, 110], [70]],
  6: [[30, 70, 110], []],
  7: [[30, 70, 110], [50]],
  8: [
    [30, 70, 110],
    [50, 90],
  ],
  9: [[30, 57, 83, 110], [70]],
  10: [
    [30, 57, 83, 110],
    [43.5, 96.5],
  ],
};

export function cardName(card) {
  if (!isCard(card)) return "an unreadable card";
  if (card === "JK") return "joker";
  const rank = card.slice(0, -1);
  return `${RANK_NAMES[rank] ?? rank} of ${SUITS[card.at(-1)].name}`;
}

export function drawCard(card) {
  const suit = isCard(card) && SUITS[card.at(-1)];
  return shape(
    "svg",
    {
      class: `card ${suit?.name ?? ""}`,
      viewBox: "0 0 100 140",
      role: "img",
      "aria-label": cardName(card),
    },
    shape("rect", { class: "paper", x: 0.5, y: 0.5, width: 99, height: 139, rx: 7 }),
    face(card),
  );
}

export function drawBack() {
  return element("div", { class: "back", role: "img", "aria-label": "a card, face down" });
}

function face(card) {
  if (!isCard(card)) return shape("text", { class: "unknown", x: 50, y: 92 }, "?");
  if (card === "JK") return [court("JK", STAR), bothWays(jokerIndex)];
  const [rank, { outline }] = [card.slice(0, -1), SUITS[card.at(-1)]];
  const corner = () => shape("g", { class: "index" }, index(rank, outline));
  return [shape("g", { class: "picture" }, middle(rank, outline)), bothWays(corner)];
}

function middle(rank, outline) {
  if (rank === "A") return symbol(outline, 50, 70, 2.3);
  if (!PIPS[rank]) return court(rank, outline);
  const [sides, centre] = PIPS[rank];
  const size = sides.length > 3 ? 0.78 : 0.92;
  const pip = (x, y) => symbol(outline, x, y, y > 70 ? -size : size);
  return [sides.map((y) => [pip(34, y), pip(66, y)]), centre.map((y) => pip(50, y))];
}

function court(rank, outline) {
  const frame = { x: 24, y: 14, width: 52, height: 112, rx: 2 };
  return [
    shape("rect", { class: "backdrop", ...frame }),
    bothWays(() => [courtFigure(rank), symbol(outline, 30.5, 22, 0.42)]),
    shape("rect", { class: "frame", ...frame }),
  ];
}

function index(rank, outline) {
  const narrowed = rank === "10" && { textLength: 20, lengthAdjust: "spacingAndGlyphs" };
  return [shape("text", { x: 13, y: 24, ...narrowed }, rank), symbol(outline, 13, 37, 0.72)];
}

function jokerIndex() {
  const letter = (each, row) => shape("text", { class: "small", x: 12, y: 17 + row * 12 }, each);
  return [..."JOKER"].map(letter);
}

// A negative size turns the symbol on its head.
function symbol(outline, x, y, size) {
  return shape("path", {
    class: "pip",
    d: outline,
    transform: `translate(${x} ${y}) scale(${size})`,
  });
}

function bothWays(draw) {
  return [draw(), shape("g", { transform: "rotate(180 50 70)" }, draw())];
}

// The upper halves of the court figures, as [paint, outline] from back to front.

import { shape } from "../lib/dom.js";

const dot = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const ROBE = [
  ["robe", "M25 70V63Q28 55 42 52H58Q72 55 75 63V70Z"],
  ["lining", "M42 52H58L55 70H45Z"],
  ["gold", "M37 53.5L42 52 46 70H41ZM63 53.5L58 52 54 70H59Z"],
  ["gold", dot(32, 64, 1.8) + dot(68, 64, 1.8) + dot(50, 65, 1.6)],
];
const FACE = [
  ["skin", "M46 46H54V53Q50 57 46 53Z"],
  ["skin", "M42 31H58V41Q57 50 50 51Q43 50 42 41Z"],
  ["line", "M44 36q2-1.2 4 0M52 36q2-1.2 4 0M50.3 38.5l-1 4h1.6"],
  ["ink", dot(46, 38.4, 0.8) + dot(54, 38.4, 0.8)],
];
const LIPS = ["lips", "M47.4 45.6Q50 44.8 52.6 45.6Q50 48.4 47.4 45.6Z"];

const FIGURES = {
  K: [
    ["silver", "M69 56V25L71 20 73 25V56Z"],
    ["silver", "M41 31Q35 42 38 51H62Q65 42 59 31Z"],
    ...ROBE,
    ["gold", "M66.5 52H75.5V55H72.5V62H69.5V55H66.5Z"],
    ...FACE,
    ["silver", "M42 42Q45 46 50 43.6Q55 46 58 42Q59 54 50 60Q41 54 42 42Z"],
    ["line", "M47.5 47.4h5M47 51v3M50 51v5M53 51v3"],
    ["gold", "M41 32L38 18 44.5 24 50 16.5 55.5 24 62 18 59 32Z"],
    ["robe", dot(50, 27, 1.7) + dot(44.5, 28.4, 1.1) + dot(55.5, 28.4, 1.1)],
  ],
  Q: [
    ["hair", "M41 30Q35 42 35 56H65Q65 42 59 30Z"],
    ...ROBE,
    ...FACE,
    LIPS,
    ["hair", "M41.5 39V30H58.5V39Q56 33 50 32Q44 33 41.5 39Z"],
    ["gold", "M42 30.5L39.5 22 45.5 25.5 50 20 54.5 25.5 60.5 22 58 30.5Q50 28.5 42 30.5Z"],
    ["pearl", dot(39.5, 21, 1.4) + dot(50, 18.8, 1.6) + dot(60.5, 21, 1.4)],
    ["pearl", dot(46, 56, 1.2) + dot(50, 58, 1.4) + dot(54, 56, 1.2)],
    ["line", "M70 58V44"],
    ["robe", dot(70, 38.5, 2) + dot(67.6, 41, 2) + dot(72.4, 41, 2) + dot(70, 43.5, 2)],
    ["gold", dot(70, 41, 1.3)],
  ],
  J: [
    ["gold", "M69.5 58V31H68L70.5 22 73 31H71.5V58Z"],
    ["gold", "M41 31Q37 40 38 47Q41 50 44 47H56Q59 50 62 47Q63 40 59 31Z"],
    ...ROBE,
    ...FACE,
    ["pearl", "M41 51L50 55 59 51 57 58 50 55.5 43 58Z"],
    ["line", "M47.5 46q2.5 1.4 5 0"],
    ["pearl", "M53 25Q56 15 67 16.5Q64 24 53 27Z"],
    ["robe", "M40 31Q35 24 45 22.5Q60 21 61 29L59 32Z"],
    ["lining", "M40 29.5H60V33H40Z"],
  ],
  JK: [
    ...ROBE,
    ["gold", "M41 51L37 60 45 57 50 64 55 57 63 60 59 51Z"],
    ...FACE,
    ["lips", "M45.5 44.4Q50 46 54.5 44.4Q50 50.5 45.5 44.4Z"],
    ["robe", "M44 32Q45 22 50 18Q55 22 56 32Z"],
    ["lining", "M41 33Q38 29 32 35Q35 20 50 31Q65 20 68 35Q62 29 59 33Z"],
    ["gold", dot(32, 36, 1.9) + dot(50, 17.5, 1.9) + dot(68, 36, 1.9)],
  ],
};

export function courtFigure(rank) {
  const parts = FIGURES[rank].map(([paint, d]) => shape("path", { class: paint, d }));
  return shape("g", { class: "figure" }, parts);
}

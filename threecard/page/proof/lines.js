// Reading a file of JSON Lines as people save it, and no more loosely than the format allows.

import { Fault, FILE, insist, shown } from "./faults.js";
import { isObject } from "./format.js";

const LONGEST_LINE = 2 ** 20;
const DEEPEST = 20;
const encoder = new TextEncoder();
// A string, with its colon if it is a key; a bracket; or a number.
const TOKENS = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{}]|\d[\d.eE+-]*/g;

/** The text of a file in UTF-8 or UTF-16, with or without a BOM. */
export function decoded(bytes) {
  const isLittle = bytes[0] === 0xff || bytes[1] === 0;
  const isBig = bytes[0] === 0xfe || bytes[0] === 0;
  const encoding = isLittle ? "utf-16le" : isBig ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Fault("it is not text in UTF-8 or UTF-16", FILE);
  }
}

/** [number, text] for each line that is not blank. */
export function linesIn(text) {
  const lines = text.split(/\r\n?|\n/).map((line, index) => [index + 1, line]);
  return lines.filter(([, line]) => /[^ \t]/.test(line));
}

export function objectIn(line) {
  insist(encoder.encode(line).length <= LONGEST_LINE, "it is over 1 MB long", FILE);
  let value;
  try {
    value = JSON.parse(line);
  } catch {
    throw new Fault("it is not JSON, or has been cut short", FILE);
  }
  insist(isObject(value), "it is not a JSON object", FILE);
  refuseDoubleMeanings(line);
  return value;
}

/** JSON.parse keeps the last of two equal keys and reads 1.0 as 1, where other readers differ. */
function refuseDoubleMeanings(line) {
  const open = [];
  for (const [token, string, colon] of line.matchAll(TOKENS)) {
    if (colon) {
      const [key, keys] = [JSON.parse(string), open.at(-1)];
      if (keys.has(key)) throw new Fault(`it has ${shown(key)} twice`, FILE);
      keys.add(key);
    } else if (token === "{" || token === "[") {
      insist(open.push(new Set()) <= DEEPEST, "it is nested too deeply", FILE);
    } else if (token === "}" || token === "]") {
      open.pop();
    } else if (!string) {
      insist(/^\d+$/.test(token), "it has a number with a fraction or an exponent", FILE);
    }
  }
}

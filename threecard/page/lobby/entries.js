// How the lobby's lists show tables, games and standings.

import { dataTable, element } from "../lib/dom.js";
import { counted, dateAndTime, isolated, listed, playInWords, signed } from "../lib/words.js";
import { gameInWords } from "../narration/results.js";
import { TableMemory } from "../play/memory.js";

const MOST_MARKED = 3;

/** A link for each summary, with the viewer's own first. `sought` is marked among the names. */
export function gameList(summaries, yours, sought = "") {
  const entry = (summary) => {
    const { href, title, action, details } =
      summary.status === "open" ? openTable(summary, yours) : pastGame(summary);
    const parts = [
      element("strong", {}, title, yours.has(summary) && tag("yours")),
      element("span", { class: "action" }, action),
      [playersOf(summary, sought), details].map((it) => element("span", { class: "detail" }, it)),
    ];
    return element("li", {}, element("a", { href }, parts));
  };
  const sorted = summaries.toSorted((one, other) => yours.has(other) - yours.has(one));
  return element("ul", { class: "games" }, sorted.map(entry));
}

function tag(word) {
  return [" ", element("span", { class: "own" }, word)];
}

function openTable(summary, yours) {
  const { game, play, rules, players, seated, invite_only } = summary;
  const mayJoin = play && seated < players && (!invite_only || new TableMemory(game).pass);
  const taken = `${seated} of ${counted(players, "seat")} taken`;
  return {
    href: `#/table/${game}`,
    title: `Table ${game}: ${playInWords(play, rules)}`,
    action: yours.isSeatedAt(summary) ? "Return" : mayJoin ? "Join" : "Watch",
    details: invite_only ? `${taken} · by invitation` : taken,
  };
}

function pastGame(summary) {
  const { game, started, play, rules, rounds_played: rounds } = summary;
  const details = [
    playInWords(play, rules),
    rounds && counted(rounds, "round"),
    dateAndTime(started),
  ];
  return {
    href: `#/replay/${game}`,
    title: `Game ${game}: ${gameInWords(summary)}`,
    action: "Replay",
    details: details.filter(Boolean).join(" · "),
  };
}

/** Those who were searched for come first, so that a crowd cannot hide them. */
function playersOf({ names, deck, players, status, seated, results, undisclosed }, sought) {
  if (!names.length) return deck === "table" ? "No one has sat down" : counted(players, "player");
  const isMatch = (name) => sought && searchable(name).includes(searchable(sought));
  const label = (seat) => isolated(names[seat]) + (undisclosed ? ` ${signed(results[seat])}` : "");
  const found = [...names.keys()].filter((seat) => isMatch(names[seat])).slice(0, MOST_MARKED);
  const others = [...names.keys()].filter((seat) => !found.includes(seat)).map(label);
  return [
    // The names include those who have left, and a summary does not say which they are.
    status === "open" && names.length > seated && "So far: ",
    found.map((seat, at) => [at > 0 && ", ", element("mark", {}, label(seat))]),
    found.length > 0 && others.length > 0 && " with ",
    listed(others, undisclosed ? 10 : 4),
  ];
}

/** As the server's search has it: without case, accents, width or invisible characters. */
function searchable(text) {
  const bare = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f\p{Default_Ignorable_Code_Point}]/gu, "");
  const folded = bare.toLowerCase().toUpperCase().replaceAll("’", "'");
  return folded.normalize().replace(/\s+/g, " ").trim();
}

/** `own` are the viewer's rows, which come first and are marked. */
export function standingsTable(standings, own) {
  const row = (isOwn) => (standing) => {
    const { player, key, game, wins, ties, losses, chips } = standing;
    // Standings go by key, so two rows may have one name.
    const which = element("small", {}, key?.slice(0, 4) ?? (game ? `table ${game}` : "unsigned"));
    const name = [element("bdi", {}, player), " ", which, isOwn && tag("you")];
    return [name, wins, ties, losses, signed(chips ?? 0)];
  };
  const others = standings.filter(({ key }) => !own.some((mine) => mine.key === key));
  const rows = [...own.map(row(true)), ...others.map(row(false))];
  return dataTable(["Player", "Won", "Tied", "Lost", "Chips"], rows);
}

export function standingInWords({ player, wins, ties, losses, chips }) {
  const rounds = `${counted(wins, "round")} won, ${ties} tied and ${losses} lost`;
  return `${isolated(player)}: ${rounds}${chips ? `; ${signed(chips)} in chips` : ""}.`;
}

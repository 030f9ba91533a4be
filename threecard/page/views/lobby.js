// The lobby. The API has no stream of all games, so its lists are asked for again and again.

import { addressQuery, amendAddress } from "../lib/navigation.js";
import { get, getPage, pause } from "../lib/api.js";
import * as dom from "../lib/dom.js";
import { counted, dateAndTime, isolated, listed, playInWords, signed } from "../lib/words.js";
import { TableMemory } from "../play/memory.js";
import { Listing } from "./listing.js";
import { newTableForm } from "./new-table.js";

const { element, hint } = dom;
const REFRESH_EVERY = 2000;
const NUMBERED = /^(?:game|table)?\s*#?\s*(\d{1,15})$/i;
const limit = 10;

export async function showLobby(page, signal) {
  const lists = {
    "Open tables": openTables(),
    "Recent games": recentGames(),
    Scoreboard: scores(),
  };
  const panels = Object.entries(lists).map(([title, { above, listing }]) =>
    dom.panel(title, above, listing.node),
  );
  dom.fill(page, newTableForm(signal), element("div", { class: "lobby" }, panels));
  while (!signal.aborted) {
    if (!document.hidden) await Promise.all(Object.values(lists).map((it) => it.listing.refresh()));
    await pause(REFRESH_EVERY);
  }
}

async function gamesPage(filters, before) {
  const page = await getPage("games", {
    limit,
    play: "any",
    ...filters,
    ...(before && { before }),
  });
  return { ...page, next: page.items.at(-1)?.game };
}

function openTables() {
  const listing = new Listing(
    "tables",
    (before) => gamesPage({ status: "open" }, before),
    (games) => (games.length ? list(games.map(openTable)) : hint("No table is open just now.")),
  );
  return { listing };
}

function recentGames() {
  let sought = addressQuery().get("search") ?? "";
  const input = element("input", { type: "search", value: sought });
  const nothing = () =>
    sought
      ? `No game has the number or the player “${isolated(sought)}”.`
      : "No games yet. Press “Play against bots” to deal the first one.";
  const listing = new Listing(
    "games",
    (before) => findGames(sought, before),
    (found) => (found.length ? list(found.map((each) => pastGame(each, sought))) : hint(nothing())),
  );
  const find = () => {
    sought = input.value.trim();
    amendAddress({ search: sought });
    return listing.restart();
  };
  input.addEventListener("input", () => input.value || find());
  const controls = [dom.field("Player or game number", input), element("button", {}, "Search")];
  return { listing, above: dom.form({ class: "row", role: "search" }, find, controls) };
}

/** "Game 14" may be a name as well as a game's number, so both are tried. */
async function findGames(sought, before) {
  const page = await gamesPage(sought && { search: sought }, before);
  const number = Number(sought.match(NUMBERED)?.[1]);
  if (!number || before) return page;
  const [numbered] = await get(`games?play=any&before=${number + 1}&limit=1`);
  if (numbered?.game !== number) return page;
  return { ...page, items: [numbered, ...page.items.filter(({ game }) => game !== number)] };
}

function scores() {
  const onchange = () => {
    amendAddress({ bots: withBots.checked && "yes" });
    listing.restart();
  };
  const checked = addressQuery().has("bots");
  const withBots = element("input", { type: "checkbox", checked, onchange });
  const fetchPage = async (offset = 0) => {
    const query = { limit, offset, ...(!withBots.checked && { bots: false }) };
    return { ...(await getPage("scoreboard", query)), next: offset + limit };
  };
  const listing = new Listing("scores", fetchPage, scoreboard);
  return { listing, above: element("label", { class: "tick" }, withBots, "Include bots") };
}

function list(items) {
  return element("ul", { class: "games" }, items);
}

function entry(href, title, action, ...details) {
  const parts = [
    element("strong", {}, title),
    element("span", { class: "action" }, action),
    details.map((detail) => element("span", { class: "detail" }, detail)),
  ];
  return element("li", {}, element("a", { href }, parts));
}

function openTable({ game, play, rules, players, names, seated, invite_only }) {
  const taken = play ? seated : names.length;
  const mayJoin = taken < players && !invite_only;
  const action = new TableMemory(game).ownSeat ? "Return" : mayJoin ? "Join" : "Watch";
  const seats = `${taken} of ${counted(players, "seat")} taken${invite_only ? " · by invitation" : ""}`;
  const title = `Table ${game}: ${playInWords(play, rules)}`;
  // The names include those who have left, and a summary does not say which they are.
  const who = names.length === taken && listed(names.map(isolated));
  return entry(`#/table/${game}`, title, action, seats, who);
}

function pastGame(summary, sought) {
  const { game, status, started, play, rules, names, winners, rounds_played } = summary;
  const champions = listed(winners.map((seat) => isolated(names[seat - 1] ?? `Player ${seat}`)));
  const result = winners.length
    ? `${champions} ${winners.length > 1 ? "tied" : "won"}`
    : "no winner";
  const title = `Game ${game}: ${status === "ended" ? result : status}`;
  const what = [playInWords(play, rules), counted(rounds_played, "round"), dateAndTime(started)];
  return entry(`#/replay/${game}`, title, "Replay", playersOf(summary, sought), what.join(" · "));
}

/** Those who were searched for come first, so that a crowd cannot hide them. */
function playersOf({ names, deck, players }, sought) {
  if (!names.length) return deck === "table" ? "No one has sat down" : counted(players, "player");
  const folded = (text) => text.normalize("NFKC").toUpperCase().toLowerCase();
  const found = names.filter((name) => sought && folded(name).includes(folded(sought))).slice(0, 3);
  const others = names.filter((name) => !found.includes(name)).map(isolated);
  const marked = found.map((name, at) => [at > 0 && ", ", element("mark", {}, isolated(name))]);
  return [marked, found.length > 0 && others.length > 0 && " with ", listed(others)];
}

function scoreboard(standings) {
  if (!standings.length) return hint("No round has been scored yet.");
  const rows = standings.map(({ player, key, wins, ties, losses, chips }) => [
    // Standings go by key, so two rows may have one name.
    [element("bdi", {}, player), " ", element("small", {}, key ? key.slice(0, 4) : "unsigned")],
    wins,
    ties,
    losses,
    signed(chips ?? 0),
  ]);
  return dom.dataTable(["Player", "Won", "Tied", "Lost", "Chips"], rows);
}

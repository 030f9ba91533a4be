// The lobby. The API has no stream of all games, so its lists are asked for again and again.

import { drawCard } from "../draw/card.js";
import { get, getPage, pause } from "../lib/api.js";
import * as dom from "../lib/dom.js";
import { counted, listed } from "../lib/words.js";
import { TableMemory } from "../play/memory.js";
import { newTableForm } from "./new-table.js";

const { button, element, refill } = dom;
const REFRESH_EVERY = 2000;
const limit = 10;

const hint = (text) => element("p", { class: "detail" }, text);

export async function showLobby(page, signal) {
  const tables = new Listing(
    (last) => getPage("games", { status: "open", limit, ...last }),
    (games) => (games.length ? list(games.map(openTable)) : hint("No table is open just now.")),
  );
  const scores = new Listing(
    (last) => getPage("scoreboard", { limit, ...last }),
    scoreboard,
    (_, pages) => ({ offset: pages * limit }),
  );
  const { search, games } = recentGames();
  dom.fill(
    page,
    welcome(signal),
    element(
      "div",
      { class: "lobby" },
      dom.panel("Open tables", tables.node),
      dom.panel("Recent games", search, games.node),
      dom.panel("Scoreboard", scores.node),
    ),
  );
  while (!signal.aborted) {
    if (!document.hidden) await Promise.all([tables, games, scores].map((each) => each.refresh()));
    await pause(REFRESH_EVERY);
  }
}

function welcome(signal) {
  return element(
    "section",
    { class: "felt welcome" },
    element(
      "div",
      {},
      element("div", { class: "fan", "aria-hidden": "true" }, ["JC", "QH", "KS"].map(drawCard)),
      dom.heading("Three cards, dealt fairly"),
      element("p", {}, "Every player helps to shuffle, and your own browser checks each deal."),
    ),
    newTableForm(signal),
  );
}

/** A paged list that can be refreshed. `nextPage` gives the query for the page after this one. */
class Listing {
  #content = element("div");
  #failure = dom.notice();
  #queries = [];
  #items = [];
  #requests = 0;

  constructor(fetchPage, draw, nextPage = (games) => ({ before: games.at(-1).game })) {
    this.fetchPage = fetchPage;
    this.draw = draw;
    const turn = (queries) => this.turnTo(queries);
    this.previous = button("Previous", () => turn(this.#queries.slice(0, -1)), { hidden: true });
    this.next = button(
      "More",
      () => turn([...this.#queries, nextPage(this.#items, this.#queries.length + 1)]),
      { hidden: true },
    );
    const pager = element("div", { class: "row" }, this.previous, this.next);
    this.node = element("div", {}, this.#failure, this.#content, pager);
  }

  turnTo(queries) {
    this.#queries = queries;
    this.refresh();
  }

  async refresh() {
    const request = ++this.#requests;
    const page = await this.fetchPage(this.#queries.at(-1)).catch((error) => ({ error }));
    if (request !== this.#requests) return;
    refill(this.#failure, page.error?.message);
    if (page.error) return;
    this.#items = page.items;
    refill(this.#content, this.draw(page.items));
    this.previous.hidden = !this.#queries.length;
    this.next.hidden = !page.more;
  }
}

function recentGames() {
  const input = element("input", { type: "search" });
  let sought = "";
  const nothing = () =>
    sought
      ? `No game has the number or the player “${sought}”.`
      : "No games yet. Press “Play against bots” to deal the first one.";
  const games = new Listing(
    (last) => findGames(sought, last),
    (found) => (found.length ? list(found.map(pastGame)) : hint(nothing())),
  );
  const find = () => {
    sought = input.value.trim();
    games.turnTo([]);
  };
  input.addEventListener("input", () => input.value || find());
  const controls = [dom.field("Player or game number", input), element("button", {}, "Search")];
  return { games, search: dom.form({ class: "row", role: "search" }, find, controls) };
}

/** Digits may be a name as well as a game's number, so both are tried. */
async function findGames(sought, last) {
  const page = await getPage("games", { limit, ...(sought && { player: sought }), ...last });
  const number = Number(sought.match(/^#?(\d{1,15})$/)?.[1]);
  if (!number || last) return page;
  const [numbered] = await get(`games?before=${number + 1}&limit=1`);
  const isNew = numbered?.game === number && !page.items.some(({ game }) => game === number);
  return isNew ? { ...page, items: [numbered, ...page.items] } : page;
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

function openTable({ game, rules, players, names }) {
  const seated = Boolean(new TableMemory(game).ownSeat);
  const action = seated ? "Return" : names.length < players ? "Join" : "Watch";
  const seats = `${rules} · ${names.length} of ${players} seats taken`;
  return entry(`#/table/${game}`, `Table ${game}`, action, seats, listed(names));
}

function pastGame({ game, status, started, rules, players, names, winners, rounds_played }) {
  const champions = listed(winners.map((seat) => names[seat - 1] ?? `Player ${seat}`));
  const outcome =
    status === "ended" ? `${champions} ${winners.length > 1 ? "tied" : "won"}` : status;
  const when = new Date(started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const who = names.length ? listed(names) : counted(players, "player");
  const what = `${rules} · ${counted(rounds_played, "round")} · ${when}`;
  return entry(`#/replay/${game}`, `Game ${game}: ${outcome}`, "Replay", who, what);
}

function scoreboard(scores) {
  if (!scores.length) return hint("No round has been scored yet.");
  const rows = scores.map(({ player, wins, ties, losses }) => [player, wins, ties, losses]);
  return dom.dataTable(["Player", "Won", "Tied", "Lost"], rows);
}

// The lobby. The API has no stream of all games, so its lists are asked for again and again.

import { club } from "../club/membership.js";
import { standingsPanel } from "../club/standings.js";
import { get, getPage, patiently, pause } from "../lib/api.js";
import { element, field, fill, form, heading, hint, notice, panel } from "../lib/dom.js";
import { addressQuery, amendAddress } from "../lib/navigation.js";
import { isolated } from "../lib/words.js";
import { gameList, standingInWords, standingsTable } from "./entries.js";
import { Listing } from "./listing.js";
import { newTableForm } from "./new-table.js";
import { Yours } from "./yours.js";

const REFRESH_EVERY = 2000;
const PAGE_SIZE = 10;
const OWN_PAGE_SIZE = 3;
const NUMBERED = /^(?:game|table)?\s*#?\s*(\d{1,15})$/i;

export async function showLobby(page, signal) {
  const [failure, yours] = [notice(), new Yours()];
  fill(page, failure, hint("Loading…"));
  const learn = async () => {
    const [presets, limits] = await Promise.all([get("rules"), get("limits")]);
    await yours.addMembersGames(limits.max_page);
    return { presets, limits };
  };
  const server = await patiently(
    learn,
    () => !signal.aborted,
    (words) => fill(failure, words),
  );
  if (!server) return;
  const lists = new Lists(yours, Math.min(PAGE_SIZE, server.limits.max_page), signal);
  // Drawn any sooner, the form would move under a finger when the viewer's own tables arrive.
  await Promise.all([lists.refresh(), club.private || lists.undisclosed.refresh()]);
  if (signal.aborted) return;
  const start =
    club.role === "auditor" ? heading("The club's games") : newTableForm(server, signal);
  fill(page, element("div", { class: "first" }, lists.above), start, lists.below);
  keepPlace(page);
  for (;;) {
    await pause(REFRESH_EVERY);
    if (signal.aborted) return;
    if (!document.hidden) await lists.refresh();
  }
}

/** Back returns to the link that was followed. The browser cannot: the lists are not there yet. */
function keepPlace(page) {
  const links = () => [...page.querySelectorAll("a")];
  const { top = 0, link = -1 } = history.state ?? {};
  scrollTo(0, top);
  links()[link]?.focus({ preventScroll: true });
  page.addEventListener("click", ({ target }) => {
    const link = links().indexOf(target.closest("a"));
    if (link >= 0) history.replaceState({ top: scrollY, link }, "");
  });
}

class Lists {
  #yours;
  #limit;
  #standings = []; // The viewer's own.
  #live = [];

  constructor(yours, limit, signal) {
    [this.#yours, this.#limit] = [yours, limit];
    this.own = this.#ownGames();
    this.undisclosed = this.#undisclosed();
    const [tables, games] = [this.#openTables(), this.#recentGames()];
    // A club's guest has come for the evening's table, and its standings list what is undisclosed.
    this.above = [club.private && tables, this.own.node];
    const below = club.private
      ? [standingsPanel(signal), games]
      : [tables, games, element("div", {}, this.#scoreboard(), this.undisclosed.node)];
    this.below = element("div", { class: "lobby" }, below);
  }

  /** The others mark what is the viewer's, so they wait for it. */
  async refresh() {
    await this.own.refresh();
    await Promise.all(this.#live.map((listing) => listing.refresh()));
  }

  #listing(name, fetchPage, draw) {
    this.#live.push(new Listing(name, fetchPage, draw));
    return this.#live.at(-1);
  }

  #page(path, filters, start) {
    const query = { limit: this.#limit, ...filters };
    return getPage(path, { ...start, ...query }).then(({ items, next }) => ({
      items,
      next: next && [...next].filter(([name]) => !Object.hasOwn(query, name)),
    }));
  }

  #ownGames() {
    const fetchPage = async ({ offset }) => {
      this.#standings = await this.#yours.standings(this.#limit);
      return this.#yours.page(Number(offset) || 0, OWN_PAGE_SIZE);
    };
    const draw = (games) => [
      gameList(games, this.#yours),
      this.#standings.map((standing) => hint(standingInWords(standing))),
    ];
    const listing = new Listing("yours", fetchPage, draw).hiddenIfEmpty("Yours");
    listing.node.classList.add("yours");
    return listing;
  }

  #openTables() {
    const listing = this.#listing(
      "tables",
      (start) => this.#page("games", { status: "open" }, start),
      (games) => (games.length ? gameList(games, this.#yours) : hint("No table is open just now.")),
    );
    return panel("Open tables", listing.node);
  }

  #recentGames() {
    let sought = addressQuery().get("search") ?? "";
    const input = element("input", { type: "search", value: sought });
    const nothing = () =>
      sought
        ? `No game has the number or the player “${isolated(sought)}”.`
        : "No games yet. Press “Play against bots” to deal the first one.";
    const listing = this.#listing(
      "games",
      (start) => this.#findGames(sought, start),
      (found) => (found.length ? gameList(found, this.#yours, sought) : hint(nothing())),
    );
    const find = () => {
      sought = input.value.trim();
      amendAddress({ search: sought });
      return listing.restart();
    };
    input.addEventListener("input", () => input.value || find());
    const controls = [field("Player or game number", input), element("button", {}, "Search")];
    const search = form({ class: "row", role: "search" }, find, controls);
    return panel("Recent games", search, listing.node);
  }

  /** "Game 14" may be a name as well as a game's number, so both are tried. */
  async #findGames(sought, start) {
    const page = await this.#page("games", sought && { search: sought }, start);
    const number = Number(sought.match(NUMBERED)?.[1]);
    if (!number || Object.keys(start).length) return page;
    const [numbered] = await get(`games?before=${number + 1}&limit=1`);
    if (numbered?.game !== number) return page;
    return { ...page, items: [numbered, ...page.items.filter(({ game }) => game !== number)] };
  }

  #scoreboard() {
    const onchange = () => {
      amendAddress({ bots: withBots.checked && "yes" });
      listing.restart();
    };
    const checked = addressQuery().has("bots");
    const withBots = element("input", { type: "checkbox", checked, onchange });
    const fetchPage = async (start) => {
      const page = await this.#page("scoreboard", { bots: withBots.checked }, start);
      const onlyBots = !page.items.length && (await get("scoreboard?limit=1")).length > 0;
      return { ...page, onlyBots };
    };
    const draw = (standings, { onlyBots }) => {
      if (standings.length) return standingsTable(standings, this.#standings);
      if (onlyBots) return hint("Only bots have played so far. Tick “Include bots” to see them.");
      return hint("No round has been scored yet.");
    };
    const listing = this.#listing("scores", fetchPage, draw);
    const tick = element("label", { class: "tick" }, withBots, "Include bots");
    return panel("Scoreboard", tick, listing.node);
  }

  #undisclosed() {
    const why =
      "The house never disclosed these tables' decks, so their results are only its word.";
    return new Listing(
      "undisclosed",
      (start) => this.#page("games", { undisclosed: true }, start),
      (games) => [hint(why), gameList(games, this.#yours)],
    ).hiddenIfEmpty("Not in the standings");
  }
}

// The club's standings, for tonight, this month or any dates.

import { get, getText, pause } from "../lib/api.js";
import * as dom from "../lib/dom.js";
import { signed } from "../lib/words.js";
import { reporting } from "./members.js";
import { club } from "./membership.js";

const { element, field, hint } = dom;
const REFRESH_EVERY = 4000;
const MORNING = 6; // A night runs on past midnight, until this hour.
const FOR_EXCEL = "\ufeff"; // Without this mark, it misreads names that are not ASCII.

function lastMorning() {
  const morning = new Date();
  if (morning.getHours() < MORNING) morning.setDate(morning.getDate() - 1);
  morning.setHours(MORNING, 0, 0, 0);
  return morning;
}

/** Each gives [since, until] in this device's time zone. */
const PERIODS = {
  Tonight: () => [lastMorning()],
  "This month": () => [new Date(new Date().getFullYear(), new Date().getMonth())],
  "All time": () => [],
  "Other dates": (from, to) => [
    from && new Date(`${from}T00:00`),
    to && new Date(`${to}T23:59:59.999`),
  ],
};

export function standingsPanel(signal) {
  const [content, failure] = [element("div", {}, hint("Loading…")), dom.notice()];
  const options = Object.keys(PERIODS).map((name) => element("option", {}, name));
  const period = element("select", { onchange: refresh }, options);
  const [from, to] = [0, 1].map(() => element("input", { type: "date", onchange: refresh }));
  const dates = element("div", { class: "row" }, field("From", from), field("To", to));
  let requests = 0;

  function query() {
    const [since, until] = PERIODS[period.value](from.value, to.value);
    if (since && until && since > until) throw new Error("The first date is after the last.");
    const given = Object.entries({ since, until }).filter(([, time]) => time);
    return new URLSearchParams(given.map(([name, time]) => [name, time.toISOString()]));
  }

  async function refresh() {
    dates.hidden = period.value !== "Other dates";
    const request = ++requests;
    try {
      const standings = await get(`standings?${query()}`);
      if (request !== requests) return;
      dom.refill(content, tables(standings));
      dom.fill(failure);
    } catch (error) {
      if (request !== requests) return;
      dom.fill(content);
      dom.refill(failure, error.message);
    }
  }

  const save = reporting(failure, async () => {
    dom.saveFile("standings.csv", FOR_EXCEL + (await getText(`standings.csv?${query()}`)));
  });
  (async () => {
    for (; !signal.aborted; await pause(REFRESH_EVERY)) if (!document.hidden) await refresh();
  })();
  const choice = element(
    "div",
    { class: "row" },
    field("Period", period),
    dom.button("Save as CSV", save),
  );
  return dom.panel(
    "Standings",
    element("div", { class: "standings" }, choice, dates, failure, content),
  );
}

function tables(standings) {
  const [counting, claimed] = [false, true].map((isClaim) =>
    standings.filter(({ undisclosed }) => Boolean(undisclosed) === isClaim),
  );
  const who = (name) => element(name === club.name ? "mark" : "span", {}, element("bdi", {}, name));
  const rows = counting.map(({ name, tables, bought, net }) => [
    who(name),
    tables,
    bought.toLocaleString("en"),
    signed(net),
  ]);
  const claims = claimed.map(({ name, undisclosed, net }) => [
    who(name),
    element("a", { href: `#/replay/${undisclosed}` }, `Table ${undisclosed}`),
    signed(net),
  ]);
  return [
    rows.length
      ? dom.dataTable(["Member", "Tables", "Bought", "Net"], rows)
      : hint("No two members have played each other in this period."),
    claims.length > 0 && [
      hint("These tables ended without showing their cards, so their results do not count."),
      dom.dataTable(["Member", "Table", "Claimed"], claims),
    ],
  ];
}

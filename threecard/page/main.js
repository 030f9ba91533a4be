// The router. Each view fills the page, and works until its signal is aborted.

import { showClubScreen } from "./club/door.js";
import { addressPath, mayLeave } from "./lib/navigation.js";
import { element, notice } from "./lib/dom.js";
import { dropStrayTaps } from "./lib/taps.js";
import { showLobby } from "./lobby/lobby.js";
import { house } from "./play/house.js";
import { showReplay } from "./views/replay.js";
import { showTable } from "./views/table.js";
import { houseNotice } from "./views/warning.js";

// Fifteen digits always fit in a JavaScript number.
const ROUTES = [
  [/^(?:#\/?)?$/, showLobby],
  [/^#\/table\/(\d{1,15})$/, showTable],
  [/^#\/replay\/(\d{1,15})(?:\/(\d{1,15}))?$/, showReplay],
];

const aboutTheHouse = houseNotice();
let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const page = element("div");
  document.querySelector("main").replaceChildren(aboutTheHouse, page);
  scrollTo(0, 0);
  // A server that cannot be reached is reported by the view.
  house.check().catch((error) => error.status === undefined && reportError(error));
  try {
    if (await showClubScreen(page, signal)) return;
    const path = addressPath();
    const [pattern, show] = ROUTES.find(([each]) => each.test(path)) ?? [];
    if (!show) throw new Error("This link leads to no table and no replay.");
    const numbers = path.match(pattern).slice(1).filter(Boolean).map(Number);
    await show(page, signal, ...numbers);
  } catch (error) {
    if (!signal.aborted) showFailure(page, error);
  }
}

function showFailure(page, error) {
  const alert = notice();
  page.replaceChildren(
    element("h1", {}, "Nothing to show"),
    alert,
    element("p", {}, element("a", { href: "#/" }, "Back to the lobby")),
  );
  alert.textContent = error.message;
}

function start() {
  dropStrayTaps();
  addEventListener("hashchange", ({ oldURL }) => {
    if (!mayLeave()) return history.pushState(null, "", new URL(oldURL).hash);
    route();
    document.querySelector("h1")?.focus({ preventScroll: true });
  });
  route();
}

if (!document.documentElement.matches(".too-old")) start();

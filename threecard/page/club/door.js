// The way into a private house: opening a link, giving a name, and getting back in.

import { patiently, pause } from "../lib/api.js";
import { button, element, field, fill, form, heading, hint, notice } from "../lib/dom.js";
import { addressPath } from "../lib/navigation.js";
import { isolated } from "../lib/words.js";
import { ownCode, reporting, showClub } from "./members.js";
import { club, enter, refreshMembership } from "./membership.js";

const LINK = /#\/(join|host|auditor|member|device)\/([\w-]*)/;
const ASK_EVERY = 1500;

/** Shows one of the club's screens if one is due, and says whether it did. */
export async function showClubScreen(page, signal) {
  const [, kind, secret] = addressPath().match(LINK) ?? [];
  const report = (message) => fill(page, hint(message));
  await patiently(refreshMembership, () => !signal.aborted, report);
  if (signal.aborted) return true;
  if (!club.private) {
    if (kind) goOn();
    return Boolean(kind);
  }
  addClubLink();
  if (kind) await openLink(page, kind, secret);
  else if (club.role === "stranger") showMembersOnly(page, "Members only");
  else if (club.role === "waiting") await showWaiting(page, signal);
  else if (addressPath() === "#/club") await showClub(page, signal);
  else return false;
  return true;
}

function addClubLink() {
  const nav = document.querySelector(".masthead nav");
  nav.querySelector(".club-link")?.remove();
  if (!club.name) return;
  nav.firstElementChild.after(element("a", { href: "#/club", class: "club-link" }, "Club"));
}

/** It replaces the link, so that Back does not lead to the secret. */
function goOn() {
  if (LINK.test(location.hash)) location.replace("#/");
  else location.reload();
}

function screen(page, title, ...children) {
  const top = heading(title);
  fill(page, element("div", { class: "panel door" }, top, children));
  (page.querySelector("[autofocus]") ?? top).focus();
}

const paragraph = (...children) => element("p", {}, children);

async function openLink(page, kind, secret) {
  const open = async () => {
    try {
      await enter(secret || "none");
    } catch (error) {
      if (error.status !== 401) throw error;
      // Members scan the old invitation again, and have no need of it.
      if (!(club.name && kind === "join"))
        return showMembersOnly(page, "An old link", error.message);
    }
    if (club.name || kind === "auditor") goOn();
    else askName(page, kind, secret);
  };
  if (!(club.name && ["member", "device"].includes(kind))) return open();
  screen(
    page,
    "Change who you are?",
    paragraph(
      `This device is signed in as ${isolated(club.name)}. `,
      "The link signs it in as the member for whom it was made.",
    ),
    button(`Stay as ${isolated(club.name)}`, goOn, { class: "primary" }),
    button("Use the link", open),
  );
}

function showMembersOnly(page, title, why) {
  screen(
    page,
    title,
    paragraph(why ?? "This house is for its members. Ask its host for the invitation link."),
    club.name ? element("a", { href: "#/" }, "Back to the lobby") : codeForm(),
  );
}

function codeForm() {
  const typing = { autocomplete: "off", autocapitalize: "none", spellcheck: "false" };
  const [input, alert] = [element("input", typing), notice()];
  const submit = reporting(alert, async () => {
    const code = input.value.match(LINK)?.[2] ?? input.value.replace(/[^a-z\d]/gi, "");
    await enter(code || "none").catch((error) => {
      throw error.status === 401
        ? new Error("That is no member's code. Check each letter.")
        : error;
    });
    if (club.name) goOn();
    else location.replace(`#/join/${code}`);
  });
  const controls = [field("A member? Type your code", input), element("button", {}, "Get back in")];
  return form({}, submit, element("div", { class: "row" }, controls), alert);
}

function askName(page, kind, secret) {
  const input = element("input", { autocomplete: "nickname", dir: "auto", autofocus: true });
  const [alert, wayBack] = [notice(), element("div", { class: "way-back" })];
  const join = reporting(alert, async () => {
    const name = input.value.trim();
    fill(wayBack);
    if (!name) throw new Error("Type the name that the others know you by.");
    try {
      await enter(secret, { name });
    } catch (error) {
      if (error.status !== 403) throw error;
      const comeBack = reporting(alert, () => enter(secret, { name, returning: true }).then(goOn));
      const label = kind === "host" ? "That is me" : "That is me: ask the host to let me in";
      fill(wayBack, button(label, comeBack), codeForm());
      throw new Error(`${error.message} If that is not you, choose another.`);
    }
    history.replaceState(null, "", "#/");
    const toLobby = button("To the tables", goOn, { class: "primary" });
    screen(page, `Welcome, ${isolated(club.name)}`, await ownCode(), toLobby);
  });
  screen(
    page,
    kind === "host" ? "You are the host" : "You are invited",
    paragraph("Type your name once. It is yours at every table here, and in the standings."),
    form({}, join, field("Your name", input), element("button", { class: "primary" }, "Join")),
    alert,
    wayBack,
  );
}

async function showWaiting(page, signal) {
  screen(
    page,
    "Waiting for the host",
    paragraph("Ask the host to open Club, and to let in the number"),
    element("p", { class: "code" }, club.number),
    codeForm(),
  );
  while (!signal.aborted && club.role === "waiting") {
    await pause(ASK_EVERY);
    await patiently(refreshMembership, () => !signal.aborted);
  }
  if (!signal.aborted) goOn();
}

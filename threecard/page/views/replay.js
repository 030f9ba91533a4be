// Any game of this server, checked in the browser and shown event by event.

import { Evidence } from "../draw/evidence.js";
import { serversClaims, serversDamage, serversTrouble } from "../draw/findings.js";
import { Progress } from "../draw/progress.js";
import { Replayer } from "../draw/replayer.js";
import { get, getFile, getText, pause } from "../lib/api.js";
import { element, fill, heading, hint, notice } from "../lib/dom.js";
import { settingsInWords } from "../lib/words.js";
import { TableMemory } from "../play/memory.js";
import { GameState } from "../play/state.js";
import { verifierKey } from "../proof/checkpoints.js";
import { Checks } from "../proof/checks.js";
import { HOUSE_SIGNATURE } from "../proof/faults.js";
import { Receipt } from "../proof/receipt.js";
import { recollections } from "./warning.js";

const ASK_AGAIN_AFTER = 3000;
const UNRELIABLE = "From there on, the game cannot be relied on.";

export async function showReplay(page, signal, id, place) {
  const title = element("div", { class: "title" });
  const progress = new Progress(signal);
  const body = element("div", {}, progress.node);
  const name = heading(`Replay of game ${id}`);
  page.append(fill(title, element("div", {}, name)), body);

  const { pass } = new TableMemory(id);
  const remembered = recollections(id);
  const [game, theirs] = await Promise.all([
    checkedGame(id, pass, progress),
    get(`games/${id}/replay`, pass),
  ]);
  if (signal.aborted) return;
  const { events, checks } = game;
  const { account } = checks;
  const damage = game.fault ?? serversDamage(theirs, checks);
  const isLive = !damage && account.settings?.table && !account.ending;
  if (account.settings) name.after(hint(settingsInWords(account.settings)));
  if (isLive)
    title.append(element("a", { class: "button", href: `#/table/${id}` }, "Go to the live table"));

  const notices = [
    fill(notice("alarm"), warning(damage, game, theirs)),
    !damage && remembered(events, new GameState(account)),
  ];
  const replayer =
    events.length > 0 && new Replayer({ events, account, damage, moved: linker(id, signal) });
  const evidence = new Evidence(id, signal);
  evidence.draw(game.outcomes, serversClaims(theirs, checks));
  fill(body, notices, replayer && replayer.node, evidence.node);
  if (replayer) replayer.show(place ?? damage?.seq ?? replayer.last);

  if (damage || !account.ending || account.voided) return;
  if (!(await isVoided(id, events.at(-1), signal))) return;
  await showReplay(
    fill(page),
    signal,
    id,
    replayer.place < replayer.last ? replayer.place : undefined,
  );
}

/** The receipt has the names and the proof. Where damage leaves none, the bare events must do. */
async function checkedGame(id, pass, { report }) {
  const [file, keyText] = await Promise.allSettled([
    getFile(`games/${id}/receipt`, pass),
    getText("key"),
  ]);
  const key = keyText.value ? verifierKey(keyText.value) : null;
  const bytes = file.value && new Uint8Array(await file.value.arrayBuffer());
  const receipt = bytes && (await Receipt.checked(bytes, key, report));
  if (receipt?.isWhole && receipt.game === id) {
    const { events, checks, fault } = receipt;
    return { events, checks, fault, outcomes: receipt.outcomes.map(withWhoseKey) };
  }
  const events = await eventsOf(id);
  const checks = new Checks(id, key?.name);
  await checks.addAll(events, report);
  if (events.length) checks.finish();
  await checks.settle(report);
  const why = file.reason?.message ?? "What it gave is no receipt for this game.";
  const detail = `The server gave no receipt. ${why.replaceAll("`", "")}`;
  const outcomes = [...checks.outcomes, { title: HOUSE_SIGNATURE, state: "not run", detail }];
  const isRefused = Boolean(file.value) || file.reason.status === 409;
  return { events, checks, fault: checks.fault, outcomes, refusal: isRefused && detail };
}

function withWhoseKey(outcome) {
  if (outcome.title !== HOUSE_SIGNATURE || outcome.state !== "passed") return outcome;
  const detail = "It is by the key that the server shows now. A key saved earlier proves more.";
  return { ...outcome, detail };
}

/** A game whose events were all deleted has none to list, but the server's replay still says so. */
async function eventsOf(id) {
  try {
    return await get(`games/${id}/events`);
  } catch (error) {
    if (error.status === 404) return [];
    throw error;
  }
}

/** The most telling of what is wrong, if anything is. */
function warning(damage, { refusal }, theirs) {
  const say = (lead, ...lines) => [
    element("strong", {}, lead),
    lines.map((it) => it && element("p", {}, it)),
  ];
  if (damage) return say("This game is damaged.", damage.plain, damage.detail, UNRELIABLE);
  if (refusal) return say("The house will not sign for this game.", refusal);
  const trouble = serversTrouble(theirs);
  return trouble && say(...trouble);
}

/** Browsers limit how often the address may change, and a slider is quick. */
function linker(id, signal) {
  let timer;
  signal.addEventListener("abort", () => clearTimeout(timer));
  return (place) => {
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", `#/replay/${id}/${place}`), 300);
  };
}

/** Waits for the one event that can follow a game's end. It is false if the viewer leaves first. */
async function isVoided(id, last, signal) {
  while (!signal.aborted) {
    try {
      const later = await get(`games/${id}/events?after=${last.seq}`);
      if (later.length) return !signal.aborted;
    } catch (error) {
      if (!error.mayPass) return false;
    }
    await pause(ASK_AGAIN_AFTER);
  }
  return false;
}

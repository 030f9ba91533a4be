// The Club screen: a member's own devices, and the host's links and list of members.

import { get, pause, post } from "../lib/api.js";
import * as dom from "../lib/dom.js";
import { counted, isolated } from "../lib/words.js";
import { ShareLink } from "../views/fields.js";
import { askForLink, club } from "./membership.js";

const { button, element, fill, hint, notice, panel, shape } = dom;
const REFRESH_EVERY = 2000;
const QUIET_ZONE = 4; // The blank modules that a QR code needs round it.

/** An action whose failure is shown in `alert`. */
export function reporting(alert, action) {
  return async () => {
    fill(alert);
    await action().catch((error) => fill(alert, error.message));
  };
}

export async function showClub(page, signal) {
  const isHost = club.role === "host";
  const invitation = isHost && invitationPanel();
  const panels = [
    isHost && [invitation.node, membersPanel(signal, invitation.show)],
    club.name && ownPanel(),
    isHost && auditorPanel(),
  ];
  fill(page, dom.heading("Club"), element("div", { class: "club" }, panels));
}

/** A new code, which replaces the member's last one. */
export async function ownCode() {
  const { link } = await askForLink("links", { kind: "member" });
  return [
    element("p", {}, "Take a screenshot of your code, and keep it to yourself."),
    element("p", { class: "code" }, link.split("/").at(-1)),
    hint("It gets you back in on a new phone, or if the club's address changes."),
  ];
}

function linkCard(label, { link, qr }) {
  const side = qr.length + 2 * QUIET_ZONE;
  const viewBox = `${-QUIET_ZONE} ${-QUIET_ZONE} ${side} ${side}`;
  const dark = qr.flatMap((row, y) =>
    [...row.matchAll(/1+/g)].map(
      ({ 0: { length }, index }) => `M${index} ${y}h${length}v1H${index}`,
    ),
  );
  const picture = { class: "qr", viewBox, role: "img", "aria-label": "The link as a QR code" };
  return [
    shape("svg", picture, shape("path", { d: dark.join("") })),
    new ShareLink(label, link).node,
  ];
}

/** Buttons that each put what their action resolves to in one place below them. */
class Offers {
  #shown = element("div", { class: "offer", "aria-live": "polite" });
  alert = notice();
  nodes = [this.alert, this.#shown];

  action(make, question) {
    return reporting(this.alert, async () => {
      if (question && !confirm(question)) return;
      fill(this.#shown, await make());
      if (question) this.#shown.scrollIntoView({ block: "nearest" });
    });
  }

  button(label, make, question, attributes = {}) {
    return button(label, this.action(make, question), attributes);
  }
}

const row = (...controls) => element("div", { class: "row" }, controls);

function ownPanel() {
  const offers = new Offers();
  const device = async () => [
    linkCard("Link for your other device", await askForLink("links", { kind: "device" })),
    hint("It works once, within 15 minutes. Whoever opens it plays as you."),
  ];
  return panel(
    `You are ${isolated(club.name)}`,
    row(
      offers.button("Add a device", device),
      offers.button("Make a new code", ownCode, "Your old code will stop working."),
    ),
    offers.nodes,
  );
}

function clubLink(kind, label, change = false) {
  return async () => linkCard(label, await askForLink("links", { kind, change }));
}

function invitationPanel() {
  const offers = new Offers();
  const show = offers.action(clubLink("join", "Invitation"));
  show();
  const warning = "The old invitation will stop working. Members stay.";
  const change = offers.button(
    "Change the invitation",
    clubLink("join", "Invitation", true),
    warning,
  );
  return { show, node: panel("Invite your guests", offers.nodes, row(change)) };
}

function auditorPanel() {
  const [offers, label] = [new Offers(), "Auditor's link"];
  return panel(
    "For an auditor",
    hint("This link reads every name and game, and cannot play."),
    row(
      offers.button("Show the link", clubLink("auditor", label)),
      offers.button(
        "Change it",
        clubLink("auditor", label, true),
        "The old link will stop working.",
      ),
    ),
    offers.nodes,
  );
}

function membersPanel(signal, showInvitation) {
  const [offers, list, failure] = [new Offers(), element("ul", { class: "members" }), notice()];
  (async () => {
    while (!signal.aborted) {
      try {
        const members = await get("members");
        const first = ({ waiting }) => Number(waiting.length > 0);
        members.sort((one, other) => first(other) - first(one));
        dom.refill(
          list,
          members.map((member) => memberItem(member, offers, showInvitation)),
        );
        fill(failure);
      } catch (error) {
        dom.refill(failure, error.message);
      }
      await pause(REFRESH_EVERY);
    }
  })();
  return panel("Members", failure, list, offers.nodes);
}

function memberItem({ member, name, host, removed, devices, waiting }, offers, showInvitation) {
  const [path, who] = [`members/${member}`, isolated(name)];
  const admit = (number) => async () => {
    await post(`${path}/admit`, { number });
    return hint(`${who} is in.`);
  };
  const reissue = async () => [
    linkCard(`Link for ${who}`, await askForLink(`${path}/reissue`)),
    hint("It works once, within 15 minutes."),
  ];
  const remove = async () => {
    await askForLink(`${path}/remove`);
    await showInvitation();
    return hint(`${who} is removed, and the invitation is new.`);
  };
  const about = (label) => ({ "aria-label": `${label}: ${name}` });
  const signsOut = `This signs ${who} out on every device, and gives a link for a new one.`;
  const shutsOut = `This shuts ${who} out, and changes the invitation. Their results stay.`;
  const state = removed ? "removed" : `${host ? "host, " : ""}${counted(devices, "device")}`;
  return element(
    "li",
    {},
    element("span", {}, element("bdi", {}, name), " ", element("small", {}, state)),
    waiting.map((number) =>
      offers.button(`Let in ${number}`, admit(number), "", { class: "primary" }),
    ),
    name !== club.name && [
      offers.button("New link", reissue, signsOut, about("New link")),
      !removed && offers.button("Remove", remove, shutsOut, about("Remove")),
    ],
  );
}

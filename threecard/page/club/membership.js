// Who this browser is at a private house. Its pass is a cookie, which scripts cannot read.

import { get, post } from "../lib/api.js";

/** `role` is visitor at a public house; else stranger, waiting, auditor, member or host. */
export const club = { private: false, role: null, name: null, number: null };

export async function refreshMembership() {
  if (club.role === "visitor") return;
  const answer = await get("club").catch((error) => {
    if (error.status !== 401) throw error;
    return { private: true, role: "stranger", name: null, number: null };
  });
  Object.assign(club, answer);
}

export async function enter(secret, body = {}) {
  if (!navigator.cookieEnabled) throw new Error("Allow this site to set cookies, and try again.");
  await post("enter", body, { headers: { "Threecard-Pass": secret } });
  await refreshMembership();
}

/** Resolves to {link, qr}. It leads to this page, unless no other device could reach that. */
export function askForLink(path, body = {}) {
  const isLocal = /^(localhost|127\..*|\[::1\])$/.test(location.hostname);
  return post(path, { ...body, ...(!isLocal && { address: location.origin + location.pathname }) });
}

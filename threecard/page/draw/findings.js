// What the server finds in its own store. It can add to the browser's faults, since only it sees
// its tables, but it can never clear one.

const MOST_FINDINGS = 5;
const STALE_LISTING =
  "The server's list of games does not show this one as its events do. The events are what " +
  "counts, and the operator can mend the list with the command threecard db rebuild.";

const isDamage = ({ problem }) => problem !== "unsupported-format" && problem !== "read-model";

/** {detail}, with `seq` only if that very event is at fault, and `missing` if it is gone. */
function explained({ problem, seq, message, plain }, { appendEnds }) {
  switch (problem) {
    case "read-model":
      return { detail: STALE_LISTING };
    case "game-incomplete":
      return { seq, missing: true, detail: `Event ${seq} is missing.` };
    case "leaf-missing":
      return { detail: `Event ${seq} has no fingerprint in the log.` };
    case "leaf-mismatch": {
      // A leaf names the last event of an append, but the change may be anywhere in that append.
      const first = (appendEnds.findLast((end) => end < seq) ?? 0) + 1;
      const which = first === seq ? `Event ${seq}` : `Something in events ${first} to ${seq}`;
      const detail = `${which} was rewritten: it no longer matches its fingerprint in the log.`;
      if (seq) return first === seq ? { seq, detail } : { detail };
    }
  }
  return { seq: seq ?? undefined, detail: plain ?? message };
}

/** The server's first finding against the game, if it has one. */
export function serversDamage({ findings }, checks) {
  const finding = findings.find((each) => isDamage(each) && each.game !== null);
  return finding && explained(finding, checks);
}

/** A headline and a detail, for what is wrong around a game that keeps to the rules. */
export function serversTrouble({ findings }) {
  const finding = findings.find(isDamage);
  if (finding) return ["The house's log is not what it was.", finding.plain ?? finding.message];
  const isStale = findings.some(({ problem }) => problem === "read-model");
  return isStale && ["The game is sound, but is listed wrongly.", STALE_LISTING];
}

/** For the list of checks. After the browser's own fault, what follows from it is left out. */
export function serversClaims({ findings }, checks) {
  const title = "The server's own check";
  if (!findings.length)
    return [{ title, state: "claimed", detail: "It says that it finds no fault." }];
  const telling = findings.toSorted((one, other) => isDamage(other) - isDamage(one));
  return telling.slice(0, checks.fault ? 1 : MOST_FINDINGS).map((finding) => ({
    title,
    state: finding.problem === "unsupported-format" ? "not run" : "failed",
    detail: explained(finding, checks).detail,
  }));
}

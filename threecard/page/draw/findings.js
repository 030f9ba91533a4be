// What the server finds in its own store, in plain words. It can add to the browser's faults, since
// only it sees its tables, but it can never clear one.

const MOST_FINDINGS = 5;

const AT_AN_EVENT = {
  "event-numbering": "is missing, repeated or out of place",
  "bad-time": "has a time that is no time",
  "hash-mismatch": "has been changed since it was recorded",
  "malformed-event": "cannot be read",
  "wrong-card": "deals a card that the deck does not give",
  "wrong-result": "has a result that the cards do not give",
  "wrong-report": "has a report that the cards do not give",
  "forged-move": "is a move that its player did not sign",
  "wrong-text": "has a text beside it that is not the one recorded",
  "game-incomplete": "is missing",
  "leaf-missing": "was never entered in the log's tree, or its entry has been removed",
  "unsupported-format": "is of a later format than the server knows",
};
const OF_THE_GAME = {
  "game-missing": "All of this game's events are missing.",
  "read-model":
    "The server's list of games does not show this one as its events do. The events are what " +
    "counts, and the operator can mend the list with the command threecard db rebuild.",
};

/** Whether a finding is against the game itself. */
function isDamage({ problem }) {
  return problem !== "unsupported-format" && problem !== "read-model";
}

/** {detail}, with `seq` only if that very event is at fault, and `missing` if it is gone. */
function explained({ problem, seq, message }, { account, appendEnds }) {
  if (problem === "leaf-mismatch" && seq) return rewritten(seq, account.seq, appendEnds);
  if (Object.hasOwn(OF_THE_GAME, problem)) return { detail: OF_THE_GAME[problem] };
  if (!Object.hasOwn(AT_AN_EVENT, problem) || !seq)
    return { seq: seq ?? undefined, detail: message };
  const detail = `Event ${seq} ${AT_AN_EVENT[problem]}.`;
  return problem === "leaf-missing" ? { detail } : { seq, detail };
}

/** A leaf names the last event of an append, but the change may be anywhere in that append. */
function rewritten(seq, length, appendEnds) {
  if (seq > length) {
    const detail = `Event ${length + 1} is missing: the log's tree shows that the game went on.`;
    return { seq: length + 1, missing: true, detail };
  }
  const first = (appendEnds.findLast((end) => end < seq) ?? 0) + 1;
  const which = first === seq ? `Event ${seq}` : `Something in events ${first} to ${seq}`;
  const detail = `${which} was rewritten and given new hashes: the log's tree recorded other ones.`;
  return first === seq ? { seq, detail } : { detail };
}

/** The server's first finding against the game, if it has one. */
export function serversDamage({ findings }, checks) {
  const finding = findings.find(isDamage);
  return finding && explained(finding, checks);
}

export function staleListing({ findings }) {
  return findings.some(({ problem }) => problem === "read-model") && OF_THE_GAME["read-model"];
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

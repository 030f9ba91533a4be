// What a player can take away from a table at which the server did something wrong.

/** All that this browser knows, but for its tokens and keys. The server need not answer. */
export function evidenceOf({ id, alarm, houseKey, memory, events }) {
  const kept = (topic) => memory.entries(`${topic}/`).map(([, value]) => value);
  const key = memory.get("house-key") ?? houseKey;
  const record = { game: id, problem: alarm, key, seen: memory.get("seen") };
  return JSON.stringify({ ...record, moves: kept("move"), hands: kept("hand"), events }, null, 1);
}

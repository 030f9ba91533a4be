// The public HTTP API. Every failure becomes an ApiError whose message can be shown as it is.

const ANSWER_WITHIN = 30_000;
// The server sends a heartbeat every 15 seconds, so a longer silence is a dead connection.
const LONGEST_SILENCE = 40_000;

let clockSkew = 0;

export class ApiError extends Error {
  constructor(message = "The server cannot be reached.", status = 0, retryAfter = 1) {
    super(message);
    this.status = status;
    this.retryAfter = retryAfter;
  }

  get mayPass() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

function unreachable() {
  throw new ApiError();
}

async function request(path, options) {
  const signal = AbortSignal.timeout(ANSWER_WITHIN);
  // Relative, for a proxy's path prefix; and without a password from the address, as fetch insists.
  const url = new URL(`api/${path}`, location.origin + location.pathname);
  const response = await fetch(url, { signal, cache: "no-store", ...options }).catch(unreachable);
  const skew = Date.parse(response.headers.get("Date")) - Date.now();
  // The header counts whole seconds, so a small difference means nothing.
  clockSkew = Math.abs(skew) > 3000 ? skew : 0;
  if (response.ok) return response;
  const problem = await response.json().catch(() => null);
  throw new ApiError(
    problem?.detail ?? `The server answered with status ${response.status}.`,
    response.status,
    Number(response.headers.get("Retry-After")) || 1,
  );
}

export function serverNow() {
  return Date.now() + clockSkew;
}

// Authorization is left to a proxy that asks for a password.
const bearing = (token) => (token ? { "Threecard-Token": token } : {});

export async function get(path, token) {
  return (await request(path, { headers: bearing(token) })).json().catch(unreachable);
}

export async function getText(path) {
  return (await request(path)).text().catch(unreachable);
}

export async function getFile(path) {
  return (await request(path)).blob().catch(unreachable);
}

/** One page of a list, and whether another follows. */
export async function getPage(path, query) {
  const response = await request(`${path}?${new URLSearchParams(query)}`);
  return { items: await response.json().catch(unreachable), more: response.headers.has("Link") };
}

/** Sent again with the same `key`, a request gets its first answer and changes nothing. */
export async function post(path, body, { key, token }) {
  const headers = { "Content-Type": "application/json", "Idempotency-Key": key, ...bearing(token) };
  const response = await request(path, { method: "POST", headers, body: JSON.stringify(body) });
  return response.json().catch(unreachable);
}

/** Yields a game's events after `after`, in the batches in which they arrive. It never just ends. */
export async function* stream(id, after, signal) {
  const connection = new AbortController();
  const hangUp = () => connection.abort();
  let watchdog = setTimeout(hangUp, LONGEST_SILENCE);
  signal.addEventListener("abort", hangUp, { signal: connection.signal });
  try {
    const path = `games/${id}/stream?after=${after}`;
    const { body } = await request(path, { signal: connection.signal });
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    for (let unfinished = ""; ;) {
      const { value, done } = await reader.read().catch(unreachable);
      if (done) unreachable();
      clearTimeout(watchdog);
      watchdog = setTimeout(hangUp, LONGEST_SILENCE);
      const lines = (unfinished + value).split("\n");
      unfinished = lines.pop();
      const data = lines.filter((line) => line.startsWith("data:"));
      yield data.map((line) => JSON.parse(line.slice("data:".length)));
    }
  } finally {
    clearTimeout(watchdog);
    hangUp();
  }
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Repeat `attempt` through failures that may pass, for as long as it is `wanted`. */
export async function patiently(attempt, wanted, report = () => {}) {
  while (wanted()) {
    try {
      return await attempt();
    } catch (error) {
      if (!error.mayPass) throw error;
      report(`${error.message} Trying again…`);
      await pause(error.retryAfter * 1000);
    }
  }
}

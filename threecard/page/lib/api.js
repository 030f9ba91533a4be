// The public HTTP API. Every failure becomes an ApiError whose message can be shown as it is.

const ANSWER_WITHIN = 30_000;
// A move that hangs on a dead connection must be sent again before its deadline.
const MOVE_ANSWERED_WITHIN = 10_000;

export class ApiError extends Error {
  constructor(message = "The server cannot be reached.", status = 0, retryAfter = 1, field = null) {
    super(message);
    this.status = status;
    this.field = field;
    this.retryAfter = retryAfter;
  }

  /** Whether the same request may succeed later. */
  get mayPass() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

export function unreachable() {
  throw new ApiError();
}

export async function request(path, { token, headers, ...options } = {}) {
  // Relative, for a proxy's path prefix; and without a password from the address, as fetch insists.
  const url = new URL(`api/${path}`, location.origin + location.pathname);
  const response = await fetch(url, {
    signal: AbortSignal.timeout(ANSWER_WITHIN),
    cache: "no-store",
    // The Authorization header is left to a proxy that asks for a password.
    headers: { ...headers, ...(token && { "Threecard-Token": token }) },
    ...options,
  }).catch(unreachable);
  if (response.ok) return response;
  const problem = await response.json().catch(() => null);
  throw new ApiError(
    problem?.detail ?? `The server answered with status ${response.status}.`,
    response.status,
    Number(response.headers.get("Retry-After")) || 1,
    problem?.field,
  );
}

export async function get(path, token) {
  return (await request(path, { token })).json().catch(unreachable);
}

export async function getText(path) {
  return (await request(path)).text().catch(unreachable);
}

export async function getFile(path, token) {
  return (await request(path, { token })).blob().catch(unreachable);
}

/** One page of a list, and the query for the next, or null. */
export async function getPage(path, query) {
  const response = await request(`${path}?${new URLSearchParams(query)}`);
  const [, next] = response.headers.get("Link")?.match(/\?([^>]*)>/) ?? [];
  const items = await response.json().catch(unreachable);
  return { items, next: next ? new URLSearchParams(next) : null };
}

/** Sent again with the same `key`, a request gets its first answer and changes nothing. */
export async function post(path, body, { key, token, headers: more } = {}) {
  const headers = { "Content-Type": "application/json", ...more };
  if (key) headers["Idempotency-Key"] = key;
  const signal = AbortSignal.timeout(key ? MOVE_ANSWERED_WITHIN : ANSWER_WITHIN);
  const options = { method: "POST", signal, token, headers, body: JSON.stringify(body) };
  return (await request(path, options)).json().catch(unreachable);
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

// A table's updates, by a stream where one works and by polling where it does not.

import { pause, request, unreachable } from "./api.js";

// The server speaks every two seconds, so a longer silence is a dead or buffered connection.
const LONGEST_SILENCE = 4500;
const LONG_POLL_SECONDS = 2;
// A browser allows six connections to a host for all of its tabs together. So only the tabs that
// were used last hold one open, and the others ask every second.
const MOST_HOLDING = 3;
const SHORT_POLL_EVERY = 1000;

export class Feed {
  #path;
  #signal;
  #connection = new AbortController();
  #isBuffered = false;
  #isReconnecting = false;
  #tabsUsedSince = new Set();

  constructor(id, signal) {
    this.#path = `games/${id}/updates`;
    this.#signal = signal;
    signal.addEventListener("abort", () => this.reconnect());
    // After a sleep or a change of network, a connection can be dead and not know it.
    const wake = () => document.hidden || this.reconnect();
    for (const type of ["visibilitychange", "online"]) {
      addEventListener(type, wake, { signal, capture: true });
    }
    this.#shareConnections();
  }

  #shareConnections() {
    const [tab, tabs, signal] = [Math.random(), new BroadcastChannel("threecard"), this.#signal];
    tabs.onmessage = ({ data: other }) => {
      const held = this.#mayHold;
      this.#tabsUsedSince.add(other);
      if (held && !this.#mayHold) this.reconnect();
    };
    const use = () => {
      this.#tabsUsedSince.clear();
      tabs.postMessage(tab);
    };
    for (const type of ["focus", "pointerdown", "keydown"]) addEventListener(type, use, { signal });
    signal.addEventListener("abort", () => tabs.close());
    use();
  }

  get #mayHold() {
    return this.#tabsUsedSince.size < MOST_HOLDING;
  }

  reconnect() {
    this.#isReconnecting = true;
    this.#connection.abort();
  }

  /**
   * Yields each update and heartbeat until the signal is aborted, and throws if the server cannot
   * be reached. `position` gives the {token, query} with which to ask for what is new.
   */
  async *messages(position) {
    while (!this.#signal.aborted) {
      [this.#connection, this.#isReconnecting] = [new AbortController(), false];
      try {
        yield* this.#mayHold && !this.#isBuffered ? this.#stream(position) : this.#poll(position);
      } catch (error) {
        if (!this.#isReconnecting) throw error;
      } finally {
        this.#connection.abort();
      }
    }
  }

  async *#stream(position) {
    let [unfinished, hasBeaten] = ["", false];
    try {
      for await (const text of this.#read("/stream", position())) {
        const lines = (unfinished + text).split("\n");
        unfinished = lines.pop();
        for (const line of lines.filter((each) => each.startsWith("data:"))) {
          const message = JSON.parse(line.slice("data:".length));
          hasBeaten ||= !message.events;
          yield message;
        }
      }
      unreachable();
    } catch (error) {
      // A proxy that buffers may pass a long update, but never a short heartbeat.
      const fellSilent = this.#connection.signal.aborted && !this.#isReconnecting;
      if (!fellSilent && error.status !== 429) throw error;
      this.#isBuffered = !hasBeaten;
    }
  }

  async *#poll(position) {
    const wait = this.#mayHold ? LONG_POLL_SECONDS : 0;
    let body = "";
    for await (const text of this.#read("", position(), { wait })) body += text;
    yield await new Response(body).json().catch(unreachable);
    if (!wait) await pause(SHORT_POLL_EVERY);
  }

  /** Yields an answer's text as it comes, and hangs up on a silence. */
  async *#read(route, { token, query }, more) {
    const connection = this.#connection;
    const inTime = (answer) => {
      const timer = setTimeout(() => connection.abort(), LONGEST_SILENCE);
      return answer.finally(() => clearTimeout(timer));
    };
    const path = `${this.#path}${route}?${new URLSearchParams({ ...query, ...more })}`;
    const { body } = await inTime(request(path, { token, signal: connection.signal }));
    const [reader, decoder] = [body.getReader(), new TextDecoder()];
    for (;;) {
      const { value, done } = await inTime(reader.read().catch(unreachable));
      if (done) return;
      yield decoder.decode(value, { stream: true });
    }
  }
}

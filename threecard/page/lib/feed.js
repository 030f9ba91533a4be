// A game's new events. A browser allows six connections to a host, for all of its tabs together,
// and a stream holds one for good. So only the tabs that were used last stream; the others poll.

import { get, pause, stream } from "./api.js";

const MOST_STREAMS = 3;
const POLL_EVERY = 1000;

/**
 * Yields batches of the events after `last`. It ends if the server no longer has that event as it
 * was, and then the game must be read again from its start.
 */
export async function* eventsAfter(id, last, signal) {
  const done = new AbortController();
  const turn = new TurnToStream(AbortSignal.any([signal, done.signal]));
  try {
    while (!signal.aborted) {
      for await (const batch of oneConnection(id, last.seq - 1, turn)) {
        const repeated = batch.find(({ seq }) => seq === last.seq);
        if (repeated && repeated.hash !== last.hash) return;
        if (!batch.length) return;
        const news = batch.filter(({ seq }) => seq > last.seq);
        last = news.at(-1) ?? last;
        if (news.length) yield news;
      }
    }
  } finally {
    done.abort();
  }
}

async function* oneConnection(id, after, turn) {
  const { signal } = turn;
  if (signal.aborted) {
    yield await get(`games/${id}/events?after=${after}`);
    return await pause(POLL_EVERY);
  }
  try {
    for await (const batch of stream(id, after, signal)) if (batch.length) yield batch;
  } catch (error) {
    if (error.status === 429) turn.giveUp();
    if (!signal.aborted) throw error;
  }
}

/** `signal` is aborted while this tab should not stream. */
class TurnToStream {
  #tab = Math.random();
  #channel = new BroadcastChannel("threecard/streams");
  #usedSince = new Set();
  #turn = new AbortController();

  constructor(signal) {
    this.#channel.onmessage = ({ data: tab }) => {
      if (this.#usedSince.add(tab).size >= MOST_STREAMS) this.giveUp();
    };
    for (const use of ["focus", "pointerdown", "keydown"]) {
      addEventListener(use, () => this.#take(), { signal });
    }
    signal.addEventListener("abort", () => {
      this.giveUp();
      this.#channel.close();
    });
    this.#take();
  }

  get signal() {
    return this.#turn.signal;
  }

  giveUp() {
    this.#turn.abort();
  }

  #take() {
    this.#usedSince.clear();
    if (this.signal.aborted) this.#turn = new AbortController();
    this.#channel.postMessage(this.#tab);
  }
}

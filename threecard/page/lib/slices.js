// Long work is done a slice at a time, so that the tab goes on drawing and answering.

const SLICE = 30;

/**
 * Yields the items, and between slices calls `progress(what, share)`, which may throw to stop the
 * work. Work that fits in one slice never calls it.
 */
export async function* inSlices(items, what, progress) {
  let restAt = performance.now() + SLICE;
  for (const [done, item] of items.entries()) {
    if (performance.now() > restAt) {
      progress?.(what, done / items.length);
      await nextTask();
      restAt = performance.now() + SLICE;
    }
    yield item;
  }
}

// A timer would do, but a hidden tab's are held back.
export function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

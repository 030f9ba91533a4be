// A view may have a reason why leaving it now would cost something.

let reason = () => null;

/** Until `signal` is aborted, `why` is asked before the view is left. It gives a text or nothing. */
export function guardLeaving(why, signal) {
  reason = () => !signal.aborted && why();
  addEventListener("beforeunload", (event) => reason() && event.preventDefault(), { signal });
}

export function mayLeave() {
  const why = reason();
  return !why || confirm(why);
}

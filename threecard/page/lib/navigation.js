// The address after "#" (a path, and a query such as a search), and leaving one view for another.

export function addressPath() {
  return location.hash.replace(/\?.*/s, "");
}

export function addressQuery() {
  return new URLSearchParams(location.hash.slice(addressPath().length));
}

/** Change the query without leaving the view, so that Back and a reload find it as it was. */
export function amendAddress(changes) {
  const query = addressQuery();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  history.replaceState(null, "", `${addressPath() || "#/"}${String(query) && `?${query}`}`);
}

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

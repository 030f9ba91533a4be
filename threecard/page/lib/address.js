// The part of the address after "#": a path, and a query such as a search or an invitation.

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
  history.replaceState(null, "", `${addressPath() || "#/"}${query.size ? `?${query}` : ""}`);
}

// All that a view shows is in its address, so any view can be shared.

/** @typedef {Record<string, string | number | null | undefined>} Changes An empty value removes its parameter. */

export function currentRoute() {
  const [, path = "", query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { path: path.replace(/\/+$/, ""), params: new URLSearchParams(query) };
}

/**
 * @param {string} path
 * @param {Changes} [params]
 */
export function hrefTo(path, params = {}) {
  const given = Object.entries(params).filter(([, value]) => value);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#/${path}${query && `?${query}`}`;
}

/**
 * The present view, with some parameters changed.
 * @param {Changes} changes
 */
export function hrefWith(changes) {
  const { path, params } = currentRoute();
  return hrefTo(path, { ...Object.fromEntries(params), ...changes });
}

/**
 * Changes the address without a redraw or a step in the Back history. For a search box.
 * @param {Changes} changes
 */
export function amendAddress(changes) {
  history.replaceState(history.state, "", hrefWith(changes));
  return currentRoute().params;
}

/**
 * Redraws the view for other parameters, where it stands and without a step in the Back history.
 * @param {Changes} changes
 */
export function redrawWith(changes) {
  amendAddress(changes);
  dispatchEvent(new Event("redraw"));
}

/**
 * @param {{href: string}} contract
 * @param {Changes} [params]
 */
export function contractHref(contract, params) {
  return hrefTo(contract.href.replace(/\.json$/, ""), params);
}

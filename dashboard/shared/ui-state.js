// What the user has opened or chosen on a page. It survives a redraw with newer results.

/** @type {Map<string, unknown>} */
const values = new Map();

/**
 * @template T
 * @param {string} key
 * @param {T} fallback
 */
export function loadUiState(key, fallback) {
  return /** @type {T} */ (values.get(key) ?? fallback);
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function saveUiState(key, value) {
  values.set(key, value);
}

export function clearUiState() {
  values.clear();
}

// Each step in the browser's history remembers how its page was left, so that Back and a reload return to that place.

import { scrollPositions, scrollToPositions } from "./redraw.js";

/** @typedef {{top: number, boxes: import("./redraw.js").Positions, choices: [string, unknown][]}} Place */

const RELOADED = "lakepact.place";

/** @type {Map<number, Place>} By the number in `history.state`. */
const places = new Map(JSON.parse(sessionStorage.getItem(RELOADED) ?? "[]"));
/** @type {Map<string, unknown>} What has been opened on this page. It survives a redraw with newer results. */
let choices = new Map();
/** @type {number | undefined} The step whose page is on the screen. */
let shown;

history.scrollRestoration = "manual"; // the browser would scroll before the page has been drawn
sessionStorage.removeItem(RELOADED);
addEventListener("pagehide", () => shown && sessionStorage.setItem(RELOADED, JSON.stringify([[shown, here()]])));

/** @returns {Place} */
function here() {
  return { top: scrollY, boxes: scrollPositions(document.body), choices: [...choices] };
}

/**
 * Draws the page of the present step. Returns whether it was seen before, and is now as it was left.
 * @param {() => void} draw
 * @param {boolean} isSamePage Only parameters have changed, so what is open stays open.
 */
export function visit(draw, isSamePage) {
  if (shown) places.set(shown, here());
  if (typeof history.state !== "number") history.replaceState(1 + Math.random(), "");
  shown = /** @type {number} */ (history.state);
  const place = places.get(shown);
  if (place || !isSamePage) choices = new Map(place?.choices);
  draw();
  if (place) {
    scrollToPositions(document.body, place.boxes);
    scrollTo(0, place.top);
  }
  return Boolean(place);
}

/**
 * @template T
 * @param {string} key
 * @param {T} fallback
 */
export function loadUiState(key, fallback) {
  return /** @type {T} */ (choices.get(key) ?? fallback);
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function saveUiState(key, value) {
  choices.set(key, value);
}

// Redraw a part of the page without moving the reader's focus, or what they have scrolled.

/** @typedef {Record<string, [number, number]>} Positions Of the boxes that have a `data-scroll` name. */

const FOCUSABLE = "a, button, input, select, summary, [tabindex]";

/** @param {Element} control */
function nameOf(control) {
  return `${control.tagName} ${control.getAttribute("data-key") ?? control.getAttribute("aria-label") ?? control.textContent}`;
}

/** @param {HTMLElement} parent */
function scrollingBoxes(parent) {
  return [...parent.querySelectorAll("[data-scroll]")].map((box) => ({
    box,
    name: box.getAttribute("data-scroll") ?? "",
  }));
}

/**
 * @param {HTMLElement} parent
 * @returns {Positions}
 */
export function scrollPositions(parent) {
  const scrolled = scrollingBoxes(parent).filter(({ box }) => box.scrollLeft || box.scrollTop);
  return Object.fromEntries(scrolled.map(({ box, name }) => [name, [box.scrollLeft, box.scrollTop]]));
}

/**
 * @param {HTMLElement} parent
 * @param {Positions} positions
 */
export function scrollToPositions(parent, positions) {
  for (const { box, name } of scrollingBoxes(parent)) box.scrollTo(...(positions[name] ?? [0, 0]));
}

/**
 * @param {HTMLElement} parent
 * @param {...import("./dom.js").Child} children
 */
export function replaceInPlace(parent, ...children) {
  const focused = document.activeElement;
  const sameControls = () =>
    [...parent.querySelectorAll(FOCUSABLE)].filter((control) => focused && nameOf(control) === nameOf(focused));
  const place = focused && focused !== parent && parent.contains(focused) ? sameControls().indexOf(focused) : -1;
  const positions = scrollPositions(parent);
  parent.replaceChildren(...children.filter((child) => child !== false && child !== null && child !== undefined));
  scrollToPositions(parent, positions);
  if (place < 0) return;
  const successor = /** @type {HTMLElement | null} */ (sameControls()[place] ?? parent.closest("main"));
  successor?.focus({ preventScroll: true });
  if (successor instanceof HTMLInputElement && focused instanceof HTMLInputElement) {
    successor.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
}

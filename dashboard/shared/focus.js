const FOCUSABLE = "a, button, input, select, summary, [tabindex]";

/** @param {Element} control */
function nameOf(control) {
  return `${control.tagName} ${control.getAttribute("data-key") ?? control.getAttribute("aria-label") ?? control.textContent}`;
}

/**
 * Replaces the children, and keeps the keyboard focus on the same control.
 * @param {HTMLElement} parent
 * @param {...import("./dom.js").Child} children
 */
export function replaceKeepingFocus(parent, ...children) {
  const focused = document.activeElement;
  const sameControls = () =>
    [...parent.querySelectorAll(FOCUSABLE)].filter((control) => focused && nameOf(control) === nameOf(focused));
  const place = focused && focused !== parent && parent.contains(focused) ? sameControls().indexOf(focused) : -1;
  parent.replaceChildren(...children.filter((child) => child !== false && child !== null && child !== undefined));
  if (place < 0) return;
  const successor = /** @type {HTMLElement | null} */ (sameControls()[place] ?? parent.closest("main"));
  successor?.focus({ preventScroll: true });
  if (successor instanceof HTMLInputElement && focused instanceof HTMLInputElement) {
    successor.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
}

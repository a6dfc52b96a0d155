// Small charts. In each, a state has a height or a pattern as well as a colour, and the figures are also in words.

import { box, element, joined, styled, svg } from "./dom.js";
import { countsInWords, STATE_OF_LETTER, tally, toneOf } from "./states.js";

const STRIP_LENGTH = 30;
const STRIP_STEP = 5;
const STRIP_HEIGHT = 18;
/** @type {Record<string, [number, number][]>} The top and the height of each piece of a bar. */
const BARS = {
  c: [
    [0, 12],
    [14, 4],
  ],
  f: [[0, 18]],
  u: [
    [0, 4],
    [7, 4],
    [14, 4],
  ],
  w: [[6, 12]],
  p: [[12, 6]],
  "-": [[16.5, 1.5]],
};

/**
 * @param {string} letters Oldest first.
 * @param {string} unit What a letter stands for, in the plural.
 */
export function strip(letters, unit) {
  const shown = [...letters.slice(-STRIP_LENGTH).padStart(STRIP_LENGTH, "-")];
  const paths = [...new Set(shown)].map((letter) => {
    const bar = (/** @type {number} */ index) =>
      (BARS[letter] ?? []).map(([top, height]) => `M${index * STRIP_STEP} ${top}h3.5v${height}h-3.5z`).join("");
    const d = shown.map((other, index) => (other === letter ? bar(index) : "")).join("");
    return svg("path", { d, "data-tone": STATE_OF_LETTER.get(letter) ?? "none" });
  });
  const counts = tally(shown.flatMap((letter) => STATE_OF_LETTER.get(letter) ?? []));
  const words = `Last ${STRIP_LENGTH} ${unit}: ${countsInWords(counts) || "no result"}`;
  const viewBox = `0 0 ${STRIP_LENGTH * STRIP_STEP - 1.5} ${STRIP_HEIGHT}`;
  return svg("svg", { class: "strip", viewBox, role: "img" }, svg("title", {}, words), ...paths);
}

/**
 * @param {string} state
 * @param {number} size Relative to its neighbours.
 */
export function swatch(state, size) {
  return styled(element("span", { class: "swatch", "data-tone": toneOf(state) }), { "flex-grow": size });
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function meter(part, whole) {
  const pieces = [part > 0 && swatch("pass", part), part < whole && swatch("disabled", whole - part)];
  return element("span", { class: "meter", "aria-hidden": "true" }, ...pieces);
}

/**
 * @param {string} label
 * @param {number} top As a percentage of the plot's height.
 * @param {string} [kind]
 */
export function gridLine(label, top, kind = "") {
  return styled(box(`rule ${kind}`, element("span", {}, label)), { top: `${top}%` });
}

/**
 * @typedef {object} Chart
 * @property {string} label
 * @property {number} count Of points, which share the width equally.
 * @property {(index: number) => string} describe
 * @property {number} start The point that is described at rest.
 * @property {[string, string]} ends What the first and the last point are called.
 * @property {import("./dom.js").Child[]} marks
 * @property {(index: number) => import("./dom.js").Child} [link] Follows a point's description.
 * @property {(index: number) => void} [choose] Called when a click or a key has moved the point of rest.
 */

/**
 * Any point can be read with the pointer or the arrow keys.
 * @param {Chart} chart
 */
export function chartFrame({ label, count, describe, start, ends, marks, link, choose }) {
  const range = { "aria-valuemin": 0, "aria-valuemax": count - 1 };
  const plot = element("div", { class: "plot", tabindex: 0, role: "slider", "aria-label": label, ...range }, ...marks);
  const readout = box("readout");
  let [at, rest] = [start, start];
  const show = (/** @type {number} */ index) => {
    at = Math.max(0, Math.min(count - 1, index));
    readout.replaceChildren(...joined([describe(at), link?.(at)]));
    plot.setAttribute("aria-valuenow", String(at));
    plot.setAttribute("aria-valuetext", describe(at));
    styled(plot, { "--at": at, "--count": count });
  };
  const follow = (/** @type {PointerEvent} */ event) => {
    const { left, width } = plot.getBoundingClientRect();
    show(Math.floor(((event.clientX - left) / width) * count));
  };
  const settle = () => {
    if (at !== rest) choose?.(at);
    rest = at;
  };
  plot.addEventListener("click", settle);
  plot.addEventListener("keyup", settle);
  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && show(rest));
  plot.addEventListener("keydown", (event) => {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: count - 1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(to);
  });
  show(start);
  return box("chart", readout, plot, box("axis", ...ends.map((end) => element("span", {}, end))));
}

// What several views are built from.

import { aside, box, button, element, joined, table } from "./dom.js";
import { replaceInPlace } from "./redraw.js";
import { amendAddress, currentRoute, hrefWith } from "./route.js";
import { icon, toneOf } from "./states.js";
import { loadUiState, saveUiState } from "./visits.js";
import { number } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */

const MORE_AT_A_TIME = 100;

/** @type {string | undefined} The parameter, and the address, that the keyboard last chose in a <select>. */
let lastKeyed;

/**
 * @param {string} title
 * @param {...Child} advice
 */
export function emptyPage(title, ...advice) {
  return box("empty", element("h1", {}, title), element("p", {}, ...advice));
}

/** @param {...Child} advice */
export function emptyPart(...advice) {
  return element("p", { class: "empty card" }, ...advice);
}

/**
 * @param {string} state
 * @param {...Child} words
 */
export function notice(state, ...words) {
  return element("div", { class: "notice", "data-tone": toneOf(state) }, icon(state), element("div", {}, ...words));
}

/**
 * @param {string} title
 * @param {Child} subtitle
 * @param {...Child} content
 */
export function section(title, subtitle, ...content) {
  return element("section", {}, box("heading", element("h2", {}, title), subtitle && aside(subtitle)), ...content);
}

/** @param {...Child} words Small print under a list, such as what it leaves out. */
export function remark(...words) {
  return element("p", { class: "remark" }, ...words);
}

/**
 * @param {string} text
 * @param {string} [explanation]
 */
export function chip(text, explanation) {
  return element("span", { class: "chip", title: explanation }, text);
}

/**
 * A pair whose value is empty is left out.
 * @param {string} className
 * @param {[string, ...Child[]][]} pairs
 */
export function definitionList(className, pairs) {
  const given = pairs.filter(([, value]) => value);
  const made = given.map(([name, ...value]) => box("", element("dt", {}, name), element("dd", {}, ...value)));
  return element("dl", { class: className }, ...made);
}

/**
 * A list that starts short, since thousands of rows would be slow to draw and of no use to read.
 * @template T
 * @param {string} key
 * @param {T[]} items
 * @param {number} atFirst
 * @param {(item: T, index: number) => HTMLElement} row
 */
export function growingList(key, items, atFirst, row) {
  const list = element("ul", { class: "rows" });
  const more = button("", () => {
    const first = list.childElementCount;
    grow(MORE_AT_A_TIME);
    saveUiState(`list ${key}`, list.childElementCount);
    /** @type {HTMLElement | null | undefined} */ (list.children[first]?.querySelector("a, summary"))?.focus();
  });
  const grow = (/** @type {number} */ count) => {
    const from = list.childElementCount;
    list.append(...items.slice(from, from + count).map((item, index) => element("li", {}, row(item, from + index))));
    const left = items.length - list.childElementCount;
    more.textContent = `Show more (${number(left)} left)`;
    more.hidden = left === 0;
  };
  more.className = "more";
  grow(Math.max(atFirst, loadUiState(`list ${key}`, 0)));
  return box("card", list, more);
}

/**
 * A table that starts short. A column with nothing in it is left out.
 * @param {string} caption
 * @param {(string | import("./dom.js").Column)[]} columns
 * @param {Child[][]} rows
 * @param {number} atFirst
 */
export function growingTable(caption, columns, rows, atFirst) {
  const used = columns.map((_, index) => rows.some((row) => row[index]));
  /** @type {<T>(cells: T[]) => T[]} */
  const ofUse = (cells) => cells.filter((_, index) => used[index]);
  const holder = box("");
  const draw = () => {
    const isShort = rows.length > atFirst + 1 && !loadUiState(`table ${caption}`, false);
    const shown = table(caption, ofUse(columns), (isShort ? rows.slice(0, atFirst) : rows).map(ofUse));
    replaceInPlace(holder, shown, isShort && more);
  };
  const more = button(`Show all ${number(rows.length)}`, () => {
    saveUiState(`table ${caption}`, true);
    draw();
  });
  more.className = "more";
  draw();
  return holder;
}

/**
 * @param {string} label
 * @param {(params: URLSearchParams) => void} redraw
 */
export function searchBox(label, redraw) {
  const value = currentRoute().params.get("q");
  const input = element("input", { type: "search", "aria-label": label, placeholder: label, value });
  input.addEventListener("input", () => redraw(amendAddress({ q: input.value, page: null, clause: null })));
  return input;
}

/**
 * @param {string} name Of the parameter that it sets.
 * @param {string} label
 * @param {[string, string][]} options Values, with their words. The first is what no parameter means.
 */
export function choice(name, label, options) {
  const chosen = currentRoute().params.get(name) ?? "";
  // A shared link may name something that is gone, and the control must not say otherwise.
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
  const select = element("select", { "aria-label": label }, ...all.map(([value, words]) => new Option(words, value)));
  select.value = chosen;
  let isKeyed = false;
  select.addEventListener("keydown", () => {
    isKeyed = true;
  });
  select.addEventListener("pointerdown", () => {
    isKeyed = false;
  });
  // Each arrow key chooses an option, and passing over ten of them should be one step for Back.
  select.addEventListener("change", () => {
    const isPassing = isKeyed && lastKeyed === name + location.hash;
    const href = hrefWith({ [name]: select.value, page: null });
    lastKeyed = isKeyed ? name + href : undefined;
    location[isPassing ? "replace" : "assign"](href);
  });
  return select;
}

/** @param {string} text */
function copyButton(text) {
  const copy = button("Copy", async () => {
    const done = navigator.clipboard?.writeText(text).then(() => "Copied");
    copy.textContent = (await done?.catch(() => null)) ?? "Select it to copy";
  });
  return copy;
}

/**
 * @param {string} label
 * @param {string} text
 */
export function sqlBlock(label, text) {
  const attributes = { tabindex: 0, role: "group", "aria-label": label, "data-scroll": text };
  return box("sql", element("pre", attributes, text), copyButton(text));
}

/**
 * @param {string} label
 * @param {string} command
 */
export function copyable(label, command) {
  const attributes = { class: "copyable", role: "group", "aria-label": label };
  const words = command.split(" ").map((word) => element("span", { class: "unbroken" }, word)); // not at a hyphen
  return element("div", attributes, aside(label), element("code", {}, ...joined(words, " ")), copyButton(command));
}

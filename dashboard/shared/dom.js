// The only ways in which the pages make elements. Strings become text nodes, so a contract's text is never markup.

import { loadUiState, saveUiState } from "./visits.js";

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | false | null | undefined>} Attributes */

const LINKED_SCHEMES = ["http:", "https:", "mailto:"];

/**
 * @template {Element} T
 * @param {T} made
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== null && value !== undefined) made.setAttribute(name, String(value));
  }
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function element(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * The content security policy forbids a style attribute, but allows setting properties.
 * @template {HTMLElement} T
 * @param {T} target
 * @param {Record<string, string | number>} properties
 */
export function styled(target, properties) {
  for (const [name, value] of Object.entries(properties)) target.style.setProperty(name, String(value));
  return target;
}

/**
 * @param {string} className
 * @param {...Child} children
 */
export function box(className, ...children) {
  return element("div", { class: className || null }, ...children);
}

/** @param {...Child} children */
export function aside(...children) {
  return element("span", { class: "aside" }, ...children);
}

/** @param {string} text */
export function code(text) {
  return element("code", {}, text);
}

/**
 * @param {string} label
 * @param {() => unknown} action
 */
export function button(label, action) {
  const made = element("button", { type: "button" }, label);
  made.addEventListener("click", action);
  return made;
}

/**
 * A link to an address from a contract. Only http, https and mailto are linked; others stay text.
 * @param {string} label
 * @param {string | null} address
 */
export function outsideLink(label, address) {
  const url = address && URL.canParse(address) ? new URL(address) : null;
  if (url && LINKED_SCHEMES.includes(url.protocol)) return element("a", { href: url.href, rel: "noreferrer" }, label);
  return element("span", {}, address && address !== label ? `${label} (${address})` : label);
}

/**
 * A <details> element whose content is built when it is first opened.
 * @param {string} key
 * @param {Child[]} summary
 * @param {() => Child[]} content
 * @param {boolean} [startsOpen]
 */
export function disclosure(key, summary, content, startsOpen = false) {
  const made = element("details", {}, element("summary", { "data-key": key }, ...summary));
  const fill = () => made.open && made.childElementCount === 1 && made.append(box("disclosed", ...content()));
  made.open = loadUiState(key, startsOpen);
  fill();
  made.addEventListener("toggle", () => {
    saveUiState(key, made.open);
    fill();
  });
  return made;
}

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} [class]
 * @property {Child} [heading] Else its name.
 * @property {string | false} [sort]
 */

/**
 * @param {string} caption For screen readers.
 * @param {(string | Column)[]} headings
 * @param {Child[][]} rows
 */
export function table(caption, headings, rows) {
  const columns = headings.map((heading) => (typeof heading === "string" ? { name: heading } : heading));
  const heads = columns.map((column) =>
    element("th", { scope: "col", class: column.class, "aria-sort": column.sort }, column.heading ?? column.name),
  );
  const cells = (/** @type {Child[]} */ row) =>
    columns.map((column, index) => element("td", { class: column.class, "data-heading": column.name }, row[index]));
  return element(
    "table",
    { "aria-label": caption },
    element("thead", {}, element("tr", {}, ...heads)),
    element("tbody", {}, ...rows.map((row) => element("tr", {}, ...cells(row)))),
  );
}

/**
 * @param {Child[]} children
 * @param {string} [separator]
 */
export function joined(children, separator = " · ") {
  return children.flatMap((child) => child || []).flatMap((child, index) => (index ? [separator, child] : [child]));
}

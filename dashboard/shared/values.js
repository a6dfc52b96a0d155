// Values and files from the data.

import { code, element } from "./dom.js";
import { chip } from "./parts.js";

const MASK = "(masked)";

/** @param {string | number | boolean | null} value */
export function shownValue(value) {
  if (value === MASK) return chip("masked", "The column is sensitive");
  if (value === null || value === "") return chip(value === null ? "null" : "empty");
  return element("code", { class: "value" }, String(value));
}

/** @param {string} path The last folder is kept, because it is often the partition. */
export function shownFile(path) {
  const parts = path.split("/");
  return element("code", { title: path }, parts.length > 3 ? ["…", ...parts.slice(-2)].join("/") : path);
}

/** @param {import("../types.js").Segment} segment */
export function segmentInWords({ column, value }) {
  return column === null ? ["in ", shownFile(String(value))] : ["where ", code(column), " is ", shownValue(value)];
}

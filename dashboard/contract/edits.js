// What suite files changed in a contract, and the uploads and edits that did not take effect.

import { aside, box, code, element } from "../shared/dom.js";
import { notice } from "../shared/parts.js";
import { refusalList } from "../shared/refusals.js";
import { exactly } from "../shared/times.js";
import { counted } from "../shared/words.js";

/** @typedef {import("../types.js").Compliance} Contract */
/** @typedef {import("../types.js").Override} Override */

/** @type {Record<string, (override: Override) => string>} */
const CHANGES = {
  threshold: ({ was, now }) => `Expects ${now}${was ? `; the contract says ${was}` : ""}`,
  severity: ({ was, now }) => `Its severity is ${now}${was ? `; the contract says ${was}` : ""}`,
  disabled: () => "Switched off",
  snoozedUntil: ({ now }) => `No alerts until ${exactly(now)}`,
  accepted: ({ now }) => `Accepts ${now}`,
  target: ({ was, now }) => `Checked on ${now}${was ? `; the contract says ${was}` : ""}`,
};

/** @param {{file: string | null, line: number}} edit */
function place({ file, line }) {
  return aside(file ? code(file) : "the contract's lakepact.suite", line > 0 && `, line ${line}`);
}

/** @param {Override[]} overrides Of one clause. */
export function overrideList(overrides) {
  const items = overrides.map((override) => {
    const change = CHANGES[override.setting]?.(override) ?? `${override.setting} is ${override.now}`;
    return element("li", {}, change, override.reason && `: ${override.reason}`, place(override));
  });
  return items.length > 0 && box("", element("h3", {}, "Overridden"), element("ul", { class: "plain" }, ...items));
}

/** @param {Contract} contract */
export function notApplied({ refusals = [], unapplied_edits: edits = [] }) {
  const items = edits.map((edit) => element("li", {}, code(edit.clause), ` ${edit.reason}`, place(edit)));
  const title = `${counted(edits.length, "edit")} in suite files did not apply`;
  return [
    edits.length > 0 && notice("warn", element("strong", {}, title), element("ul", { class: "plain" }, ...items)),
    refusalList(refusals),
  ];
}

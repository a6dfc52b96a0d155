import { aside, code, disclosure, element } from "./dom.js";
import { growingList, section } from "./parts.js";
import { icon } from "./states.js";
import { ago } from "./times.js";
import { counted } from "./words.js";

/** @param {import("../types.js").RefusedUpload[]} refusals */
export function refusalList(refusals) {
  if (!refusals.length) return null;
  const newestFirst = refusals.toSorted((one, other) => other.at.localeCompare(one.at));
  return section("Refused uploads", "What ran before still runs", growingList("refused", newestFirst, 3, refusal));
}

/**
 * @param {import("../types.js").RefusedUpload} refused
 * @param {number} index
 */
function refusal({ key, at, errors, diagnostics, version }, index) {
  const causes = diagnostics.map(({ line, message }) => element("li", {}, line ? `Line ${line}: ` : "", message));
  const more = errors - diagnostics.length;
  const about = aside(version && `version ${version} · `, `${counted(errors, "error")} · `, ago(at));
  const content = () => [
    element("ul", {}, ...causes, more > 0 && element("li", {}, `And ${counted(more, "error")} more, in its receipt.`)),
    aside("Correct the file and upload it again."),
  ];
  const row = disclosure(`refusal ${key}`, [icon("blocked"), code(key), about], content, index === 0);
  return element("article", { class: "refusal" }, row);
}

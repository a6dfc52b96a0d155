// What has happened to a contract: its deliveries and versions.

import { aside, box, code, disclosure, element, table } from "../shared/dom.js";
import { chip, emptyPart, growingList, remark } from "../shared/parts.js";
import { badge, tally } from "../shared/states.js";
import { ago } from "../shared/times.js";
import { capitalised, counted, number, sum } from "../shared/words.js";
import { clauseLink } from "./links.js";

/** @typedef {import("../types.js").Compliance} Contract */

// As many as a stack publishes.
const KEPT = { deliveries: 10, versions: 50 };
const IMPACTS = new Map([
  ["breaking", ["Breaks consumers", "fail"]],
  ["stricter", ["Stricter", "warn"]],
  ["neutral", ["Neutral", "none"]],
]);

/** @param {Contract} contract */
export function deliveriesTab({ deliveries, team, id }) {
  const isCut = Object.values(tally(deliveries.map(({ object }) => object))).some((count) => count >= KEPT.deliveries);
  const rest = isCut && remark(`Only the last ${KEPT.deliveries} deliveries of each object are listed.`);
  if (deliveries.length) return [deliveriesTable(deliveries), rest];
  const place = code(`deliveries/${team}/${id}/<object>/`);
  return [emptyPart("No deliveries. A file that is uploaded under ", place, " is checked, then released or blocked.")];
}

/** @param {import("../types.js").DeliverySummary[]} deliveries */
export function deliveriesTable(deliveries) {
  const rows = deliveries.map(({ upload, release, findings, counts, location }) => [
    badge(release ? "released" : "blocked"),
    box("", code(upload.key.split("/").slice(3).join("/")), aside(ago(upload.at))),
    box(
      "",
      release && `${counted(release.rows.released, "row")} released, ${number(release.rows.quarantined)} quarantined`,
      ...findings.map(({ id, reason, lines }) =>
        box("", clauseLink(id), ` ${reason}`, lines.length > 0 && ` (line ${lines.join(", ")})`),
      ),
      findingsLeftOut(counts, findings.length),
      aside(location),
    ),
  ]);
  return box("card", table("Deliveries", [{ name: "Outcome", class: "snug" }, "File", "Found"], rows));
}

/**
 * @param {Record<string, number>} counts
 * @param {number} listed
 */
function findingsLeftOut(counts, listed) {
  const more = sum(["critical", "fail", "unverified", "missing", "warn"].map((state) => counts[state] ?? 0)) - listed;
  return more > 0 && box("", `And ${counted(more, "more clause")}, in its receipt.`);
}

/** @param {Contract} contract */
export function versionsTab({ versions }) {
  if (!versions.length) return [emptyPart("No versions are recorded. Upload a new one to see what it changes.")];
  return [
    growingList("versions", versions.toReversed(), 20, version),
    versions.length >= KEPT.versions && remark(`Only the last ${KEPT.versions} versions are listed.`),
  ];
}

/**
 * @param {import("../types.js").ContractVersion} found
 * @param {number} index
 */
function version({ version: name, at, change, diff, cut_short = false }, index) {
  const counts = Object.entries(diff?.counts ?? {}).filter(([, count]) => count);
  const summary = [
    element("strong", {}, name || "No version"),
    index === 0 && chip("current"),
    element("span", {}, counts.map(([impact, count]) => `${number(count)} ${impact}`).join(" · ")),
    aside(`${capitalised(change.replaceAll("_", " "))} · `, ago(at)),
  ];
  const content = () =>
    diff ? differences(diff, cut_short) : [aside("There is no earlier version to compare it with.")];
  return box("record", disclosure(`version ${name} ${at}`, summary, content, index === 0));
}

/**
 * @param {import("../types.js").DiffRecord} diff
 * @param {boolean} isCutShort Someone outside the team is not told of how many.
 */
function differences({ old, bump, changes, counts }, isCutShort) {
  const rows = changes.map(({ impact, subject, message }) => {
    const [label, tone] = IMPACTS.get(impact) ?? [impact, "none"];
    return [element("span", { class: "badge", "data-tone": tone }, label), code(subject), message];
  });
  const verdict = bump.enough === false && ` These changes call for a ${bump.needed} version, which this is not.`;
  const total = sum(Object.values(counts));
  const cut = `These are the ${number(rows.length)} most serious ${total > rows.length ? `of ${number(total)} ` : ""}changes. To see them all, run `;
  return [
    element("p", {}, rows.length ? `Since ${old.version}.` : `No changes to show since ${old.version}.`, verdict),
    (isCutShort || total > rows.length) && element("p", {}, cut, code("lakepact diff"), " on the two versions."),
    rows.length > 0 && table("Changes", [{ name: "Impact", class: "snug" }, "Subject", "Change"], rows),
  ];
}

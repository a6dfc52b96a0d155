// What has happened to a contract: its incidents, deliveries and versions.

import { aside, box, code, disclosure, element, joined, table } from "../shared/dom.js";
import { chip, emptyPart, growingList } from "../shared/parts.js";
import { currentRoute, hrefTo } from "../shared/route.js";
import { badge } from "../shared/states.js";
import { ago, duration, exactly, lasting } from "../shared/times.js";
import { capitalised, counted, number } from "../shared/words.js";

/** @typedef {import("../types.js").Compliance} Contract */

const STATE_OF_KIND = new Map([
  ["unverified", "unverified"],
  ["delivery", "blocked"],
]);
const IMPACTS = new Map([
  ["breaking", ["Breaks consumers", "fail"]],
  ["stricter", ["Stricter", "warn"]],
  ["neutral", ["Neutral", "none"]],
]);

/** @param {string} id */
function clauseLink(id) {
  return element("a", { href: hrefTo(currentRoute().path, { clause: id }) }, code(id));
}

/** @param {Contract} contract */
export function incidentsTab({ incidents }) {
  if (!incidents.length) {
    return [emptyPart("No incidents. A stack opens one when a clause starts to fail, and closes it on recovery.")];
  }
  const openFirst = incidents.toSorted((one, other) => Number(!other.closed_at) - Number(!one.closed_at));
  const rows = openFirst.map(({ kind, suite, clause, severity, summary, opened_at, closed_at, muted }) => [
    badge(closed_at ? "resolved" : (STATE_OF_KIND.get(kind) ?? severity)),
    box(
      "",
      summary,
      aside(...joined([clause ? clauseLink(clause) : `object ${suite}`, muted && `no alert: ${muted}`])),
    ),
    box("", ago(opened_at), aside(exactly(opened_at))),
    closed_at
      ? `lasted ${duration(Date.parse(closed_at) - Date.parse(opened_at))}`
      : box("", "open ", lasting(opened_at)),
  ]);
  const columns = [
    { name: "State", class: "snug" },
    "What",
    { name: "Opened", class: "snug" },
    { name: "Length", class: "snug" },
  ];
  return [box("card", table("Incidents", columns, rows))];
}

/** @param {Contract} contract */
export function deliveriesTab({ deliveries, team, id }) {
  if (deliveries.length) return [deliveriesTable(deliveries)];
  const place = code(`deliveries/${team}/${id}/<object>/`);
  return [emptyPart("No deliveries. A file that is uploaded under ", place, " is checked, then released or blocked.")];
}

/** @param {import("../types.js").DeliverySummary[]} deliveries */
export function deliveriesTable(deliveries) {
  const rows = deliveries.map(({ upload, release, findings, location }) => [
    badge(release ? "released" : "blocked"),
    box("", code(upload.key.split("/").slice(3).join("/")), aside(ago(upload.at))),
    box(
      "",
      release && `${counted(release.rows.released, "row")} released, ${number(release.rows.quarantined)} quarantined`,
      ...findings.map(({ id, reason, lines }) =>
        box("", code(id), ` ${reason}`, lines.length > 0 && ` (line ${lines.join(", ")})`),
      ),
      aside(location),
    ),
  ]);
  return box("card", table("Deliveries", [{ name: "Outcome", class: "snug" }, "File", "Found"], rows));
}

/** @param {Contract} contract */
export function versionsTab({ versions }) {
  if (!versions.length) return [emptyPart("No versions are recorded. Upload a new one to see what it changes.")];
  return [growingList("versions", versions.toReversed(), 20, version)];
}

/**
 * @param {import("../types.js").ContractVersion} found
 * @param {number} index
 */
function version({ version: name, at, change, diff }, index) {
  const counts = Object.entries(diff?.counts ?? {}).filter(([, count]) => count);
  const summary = [
    element("strong", {}, name || "No version"),
    index === 0 && chip("current"),
    element("span", {}, counts.map(([impact, count]) => `${number(count)} ${impact}`).join(" · ")),
    aside(`${capitalised(change.replaceAll("_", " "))} · `, ago(at)),
  ];
  const content = () => (diff ? differences(diff) : [aside("There is no earlier version to compare it with.")]);
  return box("version", disclosure(`version ${name} ${at}`, summary, content, index === 0));
}

/** @param {import("../types.js").DiffRecord} diff */
function differences({ old, bump, changes }) {
  const rows = changes.map(({ impact, subject, message }) => {
    const [label, tone] = IMPACTS.get(impact) ?? [impact, "none"];
    return [element("span", { class: "badge", "data-tone": tone }, label), code(subject), message];
  });
  const verdict = bump.enough === false && ` These changes call for a ${bump.needed} version, which this is not.`;
  return [
    element("p", {}, rows.length ? `Since ${old.version}.` : `No changes to show since ${old.version}.`, verdict),
    rows.length > 0 && table("Changes", [{ name: "Impact", class: "snug" }, "Subject", "Change"], rows),
  ];
}

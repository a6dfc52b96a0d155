// The watch on a contract's page.

import { box, code, element } from "../shared/dom.js";
import { emptyPart, notice, section } from "../shared/parts.js";
import { currentRoute, hrefTo } from "../shared/route.js";
import { counted } from "../shared/words.js";
import { figureChart } from "../watch/figure.js";
import { findingList, legend, watchedObject } from "../watch/object.js";

const CHARTS_IN_A_CLAUSE = 4;

/** @param {import("../types.js").Compliance} contract */
export function watchTab({ suites, clauses }) {
  const sections = suites.flatMap(({ name, watch }) => {
    const clause = clauses.find(({ id }) => id === `${name}:watch`);
    const isWaiting = clause && ["not_enforced", "unverified", "not_run", "disabled"].includes(clause.state);
    const why = isWaiting && notice(clause.state, code(clause.id), ` ${clause.reason ?? "has not been run yet"}`);
    if (!watch) return why ? [section(name, "", why)] : [];
    return [
      section(
        name,
        counted(watch.periods.length, watch.grain, watch.grain === "delivery" ? "deliveries" : undefined),
        why,
        ...watchedObject(name, watch),
      ),
    ];
  });
  const advice = [
    "Nothing is watched. To catch missing, doubled or changed loads, set ",
    code("lakepact.watch"),
    " to true.",
  ];
  return sections.length ? sections : [emptyPart(...advice)];
}

/**
 * The findings of a watch's clause, and the figures that they are about.
 * @param {import("../types.js").ClauseResult} clause
 * @param {import("../types.js").WatchCharts | null | undefined} watch
 */
export function watchEvidence({ id, findings = [] }, watch) {
  const charted = watch?.figures ?? [];
  const about = findings.flatMap(({ period, column, metric }) => {
    const flagged = charted.filter((figure) => figure.flagged.includes(watch?.periods.indexOf(period) ?? -1));
    return flagged.find((figure) => figure.column === column && figure.metric === metric) ?? flagged[0] ?? [];
  });
  const figures = about.length ? [...new Set(about)].slice(0, CHARTS_IN_A_CLAUSE) : charted.slice(0, 1);
  const all = element("a", { href: hrefTo(currentRoute().path, { tab: "watch" }) }, "All watched figures");
  return [
    findings.length > 0 && findingList(id, findings, watch?.grain),
    watch && box("", box("watched-figures", ...figures.map((figure) => figureChart(figure, watch))), legend()),
    watch && element("p", {}, all),
  ];
}

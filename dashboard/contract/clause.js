// One clause: a row that expands to show its history, samples and SQL.

import { strip } from "../shared/charts.js";
import { aside, box, code, disclosure, element } from "../shared/dom.js";
import { chip, definitionList, sqlBlock } from "../shared/parts.js";
import { currentRoute, hrefTo } from "../shared/route.js";
import { badge, labelOf, sinceNow, stateNow } from "../shared/states.js";
import { ago, exactly, lasting } from "../shared/times.js";
import { capitalised } from "../shared/words.js";
import { overrideList } from "./edits.js";
import { runHrefAt } from "./links.js";
import { sqlOf } from "./objects.js";
import { accepted, groups, periods, samples, segment } from "./offenders.js";
import { inUnit, limitsOf, valueChart } from "./values.js";
import { watchEvidence } from "./watch.js";

/** @typedef {import("../types.js").ClauseResult} Clause */

/**
 * @typedef {object} RowOptions
 * @property {import("../types.js").ObjectCompliance | undefined} suite
 * @property {import("../types.js").History | undefined} history
 * @property {import("../types.js").Override[]} overrides Of this clause.
 * @property {boolean} isWanted The address links to this clause.
 * @property {boolean} startsOpen
 */

const ASSURANCE = {
  verified: ["Verified", "on a named snapshot"],
  attested: ["Attested", "no snapshot vouches for it"],
};

/**
 * @param {Clause} clause
 * @param {RowOptions} options
 */
export function clauseRow(clause, options) {
  const { suite, history, isWanted, startsOpen } = options;
  const past = history && Object.hasOwn(history.clauses, clause.id) ? history.clauses[clause.id] : undefined;
  const isExplained = (clause.state !== "pass" || clause.newest_period_fails) && clause.reason;
  const summary = [
    badge(stateNow(clause)),
    element(
      "span",
      { class: "what" },
      element("span", { class: "promise" }, clause.promise ?? clause.id, ...flags(clause)),
      isExplained && element("span", { class: "reason" }, clause.reason),
      stateNow(clause) !== clause.state && aside(`Its run is overdue. When last checked: ${clause.state}.`),
      clause.promise && aside(code(clause.id)),
    ),
    observedAgainstExpected(clause),
    past ? strip(past.runs.states, "runs") : element("span", {}),
  ];
  const evidence = () => [
    accepted(clause),
    segment(clause, suite?.grain),
    periods(clause, suite?.grain),
    groups(clause),
    box("evidence", history && past && valueChart(clause, history, past), samples(clause, suite?.grain)),
  ];
  const content = () => [
    !isExplained && element("p", {}, clause.reason ?? "It has not been checked as it is now defined."),
    ...(clause.id === `${clause.suite}:watch` ? watchEvidence(clause, suite?.watch) : evidence()),
    overrideList(options.overrides),
    about(clause, history),
    queries(clause, suite),
  ];
  const row = disclosure(`clause ${clause.id}${isWanted ? " wanted" : ""}`, summary, content, isWanted || startsOpen);
  row.className = "clause";
  row.dataset.clause = clause.id;
  row.firstElementChild?.toggleAttribute("data-target", isWanted);
  return row;
}

/** @param {Clause} clause */
function flags({ drifted, added, removed, snoozed_until: until, accepted: known, newest_period_fails: isDiluted }) {
  return [
    known && chip("accepted offenders", `Until ${exactly(known.until)}`),
    isDiluted && chip("newest period breaks it", "It passes only because of the periods before"),
    drifted && !known && chip("overridden", "A suite file has changed what the contract says"),
    added && chip("added", "It comes from a suite file, not from the contract"),
    removed && chip("removed", "An earlier version had it"),
    until && Date.parse(until) > Date.now() && chip("snoozed", `No alerts until ${exactly(until)}`),
  ];
}

/** @param {Clause} clause */
function observedAgainstExpected(clause) {
  const { observed, expected, unit } = clause;
  const limit = expected && aside(`expected ${expected}`);
  const parts = observed === null ? [] : [element("strong", {}, inUnit(observed, unit, limitsOf(clause))), limit];
  return element("span", { class: "observed" }, ...parts);
}

/**
 * @param {Clause} clause
 * @param {import("../types.js").History | undefined} history
 */
function about(clause, history) {
  const isMeasured = ["pass", "warn", "fail", "critical"].includes(clause.state);
  const [assurance, meaning] = ASSURANCE[clause.assurance];
  const link = element("a", { href: hrefTo(currentRoute().path, { clause: clause.id }) }, "Link to this clause");
  const place = `line ${clause.line} of the ${clause.added ? "suite file" : "contract"}`;
  return definitionList("grid", [
    [labelOf(stateNow(clause)), lasting(sinceNow(clause))],
    [
      "Checked",
      clause.checked_at && element("a", { href: runHrefAt(history, clause.checked_at) }, ago(clause.checked_at)),
      clause.reused_from && aside("on data unchanged since ", ago(clause.reused_from)),
    ],
    ["Assurance", isMeasured && assurance, aside(meaning)],
    ["Dimension", clause.dimension && capitalised(clause.dimension)],
    ["Snoozed until", clause.snoozed_until && exactly(clause.snoozed_until)],
    ["Source", link, Boolean(clause.line) && aside(place)],
  ]);
}

/**
 * @param {Clause} clause
 * @param {import("../types.js").ObjectCompliance | undefined} suite
 */
function queries({ id, query, checked_at }, suite) {
  const run = suite?.latest_run;
  const shared = sqlOf(run && run.as_of === checked_at ? run : null);
  /** @type {(label: string, blocks: (label: string) => HTMLElement[]) => HTMLElement} */
  const offered = (label, blocks) => disclosure(`${label} ${id}`, [label], () => blocks(label));
  return box(
    "queries",
    query && offered("SQL for every offending row", (label) => [sqlBlock(label, query)]),
    shared.count > 0 && offered("SQL of the run, which its checks share", shared.blocks),
  );
}

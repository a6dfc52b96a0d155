import { strip } from "../shared/charts.js";
import { aside, box, code, disclosure, element } from "../shared/dom.js";
import { definitionList, emptyPart, notice, sqlBlock } from "../shared/parts.js";
import { badge, coverage, stateNow } from "../shared/states.js";
import { ago, dayOf } from "../shared/times.js";
import { bytes, counted, dollars, number, sum } from "../shared/words.js";
import { runHrefAt } from "./links.js";
import { scheduleInWords } from "./schedules.js";

/** @typedef {import("../types.js").History} History */

export const COST_DAYS = 30;
const ENGINES = new Map([
  ["athena", "Athena"],
  ["duckdb", "DuckDB"],
]);

/**
 * The bytes and dollars of the last 30 days. Each is null if no run reported it.
 * @param {History[]} histories
 */
export function spending(histories) {
  const total = (/** @type {"bytes_scanned" | "estimated_dollars"} */ column) => {
    const recent = histories.flatMap(({ days }) =>
      days.at.flatMap((date, index) => (dayOf() - dayOf(date) < COST_DAYS ? (days[column][index] ?? []) : [])),
    );
    return recent.length ? sum(recent) : null;
  };
  return { bytes: total("bytes_scanned"), dollars: total("estimated_dollars") };
}

/**
 * @param {import("../types.js").Compliance} contract
 * @param {import("./page.js").Histories} histories
 */
export function objectsTab({ suites }, histories) {
  if (!suites.length) return [emptyPart("This contract has no objects. List its tables under ", code("schema"), ".")];
  return suites.map((suite) => objectCard(suite, histories.get(suite.name)));
}

/**
 * @param {number | null | undefined} scanned
 * @param {number | null | undefined} cost
 */
function costInWords(scanned, cost) {
  return [
    typeof scanned === "number" && bytes(scanned),
    typeof cost === "number" && aside(`${dollars(cost)}, estimated`),
  ];
}

/** @param {import("../types.js").ObjectCompliance["latest_run"]} run */
export function sqlOf(run) {
  const shown = run ? [...run.queries, ...(run.reused_queries ?? [])] : [];
  const leftOut = run?.queries_left_out ?? 0;
  const rest = `Too long to show here: ${counted(leftOut, "query", "queries")}, which the stored run has.`;
  return {
    count: shown.length + leftOut,
    blocks: (/** @type {string} */ label) => [
      ...shown.map((query) => sqlBlock(label, query)),
      ...(leftOut ? [aside(rest)] : []),
    ],
  };
}

/** @type {Record<string, string>} */
const SNAPSHOT_KINDS = {
  files: "of its files",
  iceberg: "an Iceberg snapshot",
  delta: "a Delta version",
  rows: "of its rows",
};

/** @param {{kind: string, id: string}} named */
function snapshot({ kind, id }) {
  const shown = id.replace(/^sha256:(.{12}).*/, "$1");
  return element("div", { title: id }, code(shown), aside(SNAPSHOT_KINDS[kind]));
}

/**
 * @param {import("../types.js").ObjectCompliance} suite
 * @param {History | undefined} history
 */
function objectCard(suite, history) {
  const run = suite.latest_run;
  const spent = spending(history ? [history] : []);
  const queries = sqlOf(run);
  const target = run?.target ?? suite.target;
  const summary = `SQL of the latest run (${counted(queries.count, "query", "queries")})`;
  return element(
    "section",
    { class: "card padded object" },
    box(
      "heading",
      element("h2", {}, suite.name),
      badge(stateNow(suite)),
      aside(coverage(suite)),
      history && strip(history.runs.states, "runs"),
    ),
    suite.gate_only && notice("info", "It is used only for the gate, so its results are those of its latest release."),
    !target &&
      !suite.gate_only &&
      notice("unverified", `It has no table: ${suite.unresolved}. A suite file can set its target.`),
    Boolean(run?.changed?.length) && notice("warn", `Data changed under the latest run: ${run?.changed?.join(", ")}.`),
    definitionList("grid", [
      [
        suite.gate_only ? "Delivery" : "Table",
        target && code(target),
        run?.slice && aside("only where ", code(run.slice)),
      ],
      [
        "Schedule",
        ...(suite.gate_only ? [] : suite.schedules).map((schedule) =>
          element("div", { title: schedule }, scheduleInWords(schedule) ?? code(schedule)),
        ),
      ],
      [
        "Latest run",
        element("a", { href: run && runHrefAt(history, run.as_of) }, ago(run?.as_of)),
        run?.engine && aside(`on ${ENGINES.get(run.engine) ?? run.engine}`),
      ],
      ["Snapshot", run?.snapshot && snapshot(run.snapshot)],
      ["Partitions read", run?.partitions && `${number(run.partitions.read)} of ${number(run.partitions.total)}`],
      ["Scanned by the latest run", ...costInWords(run?.bytes_scanned, run?.estimated_dollars)],
      [`Scanned in ${COST_DAYS} days`, ...costInWords(spent.bytes, spent.dollars)],
      ["Also visible to", suite.viewers.join(", ")],
    ]),
    queries.count > 0 &&
      box(
        "queries",
        disclosure(`queries ${suite.name}`, [summary], () => queries.blocks("SQL")),
      ),
  );
}

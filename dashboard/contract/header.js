import { swatch } from "../shared/charts.js";
import { loadText } from "../shared/data.js";
import { aside, box, button, code, element, joined, outsideLink } from "../shared/dom.js";
import { definitionList, notice } from "../shared/parts.js";
import { hrefTo } from "../shared/route.js";
import {
  badge,
  contractSince,
  contractState,
  countsInWords,
  isOverdue,
  labelOf,
  rank,
  stateNow,
  tally,
} from "../shared/states.js";
import { ago, exactly, lasting } from "../shared/times.js";
import { bytes, counted, dollars, number } from "../shared/words.js";
import { COST_DAYS, spending } from "./objects.js";

/** @typedef {import("../types.js").Compliance} Contract */

/** @param {Contract} contract */
export function header(contract) {
  const { team, domain, tags, support } = contract;
  const filtered = (/** @type {string} */ name, /** @type {string} */ value) =>
    element("a", { href: hrefTo("", { [name]: value }) }, value);
  const inGraph = hrefTo("products", { node: `contract:${contract.id}` });
  return element(
    "header",
    { class: "contract" },
    box(
      "top",
      box(
        "",
        box("titled", element("h1", {}, contract.name), badge(contractState(contract))),
        element(
          "p",
          { class: "lead" },
          ...joined([
            contract.id !== contract.name && code(contract.id),
            contract.version && `version ${contract.version}`,
            contract.status,
          ]),
        ),
      ),
      box("controls", element("a", { href: inGraph, class: "button" }, "What depends on it"), download(contract)),
    ),
    contract.purpose && element("p", { class: "purpose" }, contract.purpose),
    definitionList("inline", [
      ["Team", filtered("team", team)],
      ["Owner", contract.owner ?? "None named"],
      [
        "Support",
        ...joined(
          support.map(({ name, url }) => outsideLink(name, url)),
          ", ",
        ),
      ],
      ["Domain", domain && filtered("domain", domain)],
      [
        "Tags",
        ...joined(
          tags.map((tag) => filtered("tag", tag)),
          ", ",
        ),
      ],
    ]),
  );
}

/**
 * A button, because a plain link cannot send the user's token.
 * @param {Contract} contract
 */
function download(contract) {
  const problem = element("span", { role: "alert", class: "problem" });
  const save = async () => {
    const text = await loadText(contract.export);
    if (text === null) throw new Error("it has not been published yet");
    const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
    element("a", {
      href,
      download: contract.export
        .split("/")
        .at(-1)
        ?.replace(/\.yaml$/, ".odcs.yaml"),
    }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const made = button("Download ODCS", () => {
    problem.textContent = "";
    save().catch((error) => problem.append(`The download failed: ${error.message}. Try again in a minute.`));
  });
  return box("download", made, problem);
}

/**
 * Warnings that the results are stale, unfinished or incomplete.
 * @param {Contract} contract
 */
export function notices(contract) {
  const names = (/** @type {{name: string}[]} */ suites) => suites.map((suite) => suite.name).join(", ");
  const running = contract.suites.filter((suite) => !suite.results_final);
  const overdue = contract.suites.filter((suite) => isOverdue(suite) && !suite.gate_only);
  const stale = contract.suites.filter((suite) => isOverdue(suite) && suite.gate_only);
  const waiting = contract.suites.filter((suite) => suite.gate_only && !suite.latest_run?.engine);
  const hidden = contract.hidden_suites;
  const isRetired = contractState(contract) === "retired";
  return [
    isRetired && notice("retired", "This contract is retired, so it is no longer checked."),
    overdue.length > 0 &&
      !isRetired &&
      notice(
        "unverified",
        `The run of ${names(overdue)} is overdue, so what passed counts as unverified. Run it with `,
        ...[code("lakepact trigger"), " or ", code("lakepact check --out"), "."],
      ),
    stale.length > 0 && !isRetired && notice("unverified", `The latest release of ${names(stale)} is out of date.`),
    waiting.length > 0 &&
      !isRetired &&
      notice("not_run", `${names(waiting)} has no table, so it has no results until the gate releases a delivery.`),
    running.length > 0 && notice("not_run", `A run of ${names(running)} is unfinished, so these results may change.`),
    hidden > 0 &&
      notice(
        "warn",
        `${counted(hidden, "object")} of this contract ${hidden === 1 ? "is" : "are"} hidden from you, and not counted here. `,
        `For access, ask team ${contract.team}.`,
      ),
  ];
}

/**
 * @param {Contract} contract
 * @param {import("./page.js").Histories} histories
 */
export function figures(contract, histories) {
  const counts = tally(contract.clauses.map(stateNow).filter((state) => state !== "metadata"));
  const states = Object.keys(counts).sort((one, other) => rank(one) - rank(other));
  const bar = element("span", { class: "meter" }, ...states.map((state) => swatch(state, counts[state] ?? 0)));
  const checks = contract.clauses.filter((clause) => !["metadata", "not_enforced", "disabled"].includes(clause.state));
  const since = contractSince(contract);
  const spent = spending([...histories.values()]);
  const strong = (/** @type {import("../shared/dom.js").Child} */ value) => element("strong", {}, value);
  return definitionList("figures card", [
    [
      "Checks that pass",
      strong(`${number(counts.pass ?? 0)} of ${number(checks.length)}`),
      bar,
      aside(...joined([countsInWords(counts), contract.drifted > 0 && `${number(contract.drifted)} overridden`])),
    ],
    [labelOf(contractState(contract)), since && strong(lasting(since)), since && aside(exactly(since))],
    ["Last checked", strong(ago(contract.checked_at)), contract.checked_at && aside(exactly(contract.checked_at))],
    [
      `Scanned in ${COST_DAYS} days`,
      spent.bytes !== null && strong(bytes(spent.bytes)),
      spent.dollars !== null && aside(`${dollars(spent.dollars)}, estimated`),
    ],
  ]);
}

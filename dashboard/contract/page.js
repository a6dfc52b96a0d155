import { load } from "../shared/data.js";
import { element } from "../shared/dom.js";
import { emptyPage, notice } from "../shared/parts.js";
import { currentRoute, hrefTo } from "../shared/route.js";
import { number } from "../shared/words.js";
import { clausesTab } from "./clauses.js";
import { notApplied } from "./edits.js";
import { figures, header, notices } from "./header.js";
import { incidentNotices, incidentsTab } from "./incidents.js";
import { objectsTab } from "./objects.js";
import { profilesTab } from "./profiles.js";
import { deliveriesTab, versionsTab } from "./records.js";
import { runsOf, runsTab } from "./runs.js";
import { watchTab } from "./watch.js";

/** @typedef {import("../types.js").Compliance} Contract */
/** @typedef {Map<string, import("../types.js").History>} Histories By object name. */

const REQUESTS_AT_ONCE = 6; // a contract may have hundreds of objects, and the API is throttled
const CONTRACT_PATH = /^contracts(\/\w[\w.-]*){2}$/;

/** @type {WeakMap<Contract, Histories>} A history changes only when its contract's results do. */
const cachedHistories = new WeakMap();

/**
 * @param {string} path
 * @returns {Promise<import("../app.js").View>}
 */
export async function contractView(path) {
  const contract = CONTRACT_PATH.test(path) ? await load(`${path}.json`) : null;
  if (!contract || contract.withdrawn) return { sources: [null], draw: () => [notFound()] };
  const histories = cachedHistories.get(contract) ?? (await historiesOf(contract).catch(() => null));
  if (histories) cachedHistories.set(contract, histories);
  return { sources: [contract, histories], draw: (params) => contractPage(contract, histories, params) };
}

/**
 * @param {Contract} contract
 * @returns {Promise<Histories>}
 */
async function historiesOf({ suites, former_suites }) {
  const [waiting, found] = [[...suites, ...former_suites].values(), new Map()];
  const work = async () => {
    for (const { name, history } of waiting) {
      const loaded = history && (await load(history));
      if (loaded) found.set(name, loaded);
    }
  };
  await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, work));
  return found;
}

function notFound() {
  const advice = "Its file may have been deleted, or you may not be in a group that can see it. ";
  return emptyPage("No such contract", advice, element("a", { href: "#/" }, "All contracts"));
}

/**
 * @param {Contract} contract
 * @param {Histories | null} loaded
 * @param {URLSearchParams} params
 */
function contractPage(contract, loaded, params) {
  const histories = loaded ?? new Map();
  const { clauses, suites, incidents, deliveries, versions } = contract;
  const tabs = [
    tabOf(
      "Clauses",
      clauses.filter((clause) => clause.state !== "metadata"),
      () => clausesTab(contract, histories, params),
    ),
    // Shared links name this tab as the JSON does.
    { ...tabOf("Objects", suites, () => objectsTab(contract, histories)), name: "suites" },
    tabOf(
      "Watch",
      clauses.flatMap((clause) => clause.findings ?? []),
      () => watchTab(contract),
    ),
    tabOf("Runs", runsOf(histories), () => runsTab(contract, histories, params.get("run"))),
    tabOf("Incidents", contract.table_incidents?.length ? contract.table_incidents : incidents, () =>
      incidentsTab(contract),
    ),
    tabOf("Deliveries", deliveries, () => deliveriesTab(contract)),
    tabOf("Versions", versions, () => versionsTab(contract)),
    tabOf(
      "Profiles",
      suites.filter((suite) => suite.profile),
      () => profilesTab(contract),
    ),
  ];
  const chosen = tabs.find((tab) => tab.name === params.get("tab")) ?? tabs[0];
  const links = tabs.map((tab, index) =>
    element(
      "a",
      { href: hrefTo(currentRoute().path, { tab: index ? tab.name : null }), "aria-current": String(tab === chosen) },
      tab.label,
      tab.count > 0 && element("span", { class: "count" }, ` ${number(tab.count)}`),
    ),
  );
  return [
    header(contract),
    ...notices(contract),
    ...incidentNotices(contract),
    !loaded && notice("info", "Its history could not be loaded. This page keeps trying."),
    figures(contract, histories),
    ...notApplied(contract),
    element("nav", { class: "tabs", "aria-label": "Parts of this contract" }, ...links),
    ...(chosen?.draw() ?? []),
  ];
}

/**
 * @param {string} label
 * @param {unknown[]} items
 * @param {() => import("../shared/dom.js").Child[]} draw
 */
function tabOf(label, items, draw) {
  return { label, name: label.toLowerCase(), count: items.length, draw };
}

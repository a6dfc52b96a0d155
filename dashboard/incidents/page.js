// One open incident, with every contract that it broke.

import { load, loadIndex } from "../shared/data.js";
import { aside, box, code, element, joined } from "../shared/dom.js";
import { definitionList, emptyPage, remark, section } from "../shared/parts.js";
import { periodName } from "../shared/periods.js";
import { badge } from "../shared/states.js";
import { exactly, lasting } from "../shared/times.js";
import { segmentInWords } from "../shared/values.js";
import { counted } from "../shared/words.js";
import { commands } from "./responses.js";
import {
  brokenClause,
  contractFinder,
  contractLink,
  incidentState,
  reached,
  teams,
  titleOf,
  upstreamNotes,
} from "./summary.js";

/** @typedef {import("./summary.js").Part} Part */

const MOST_LOADED = 10; // contracts, since the API is throttled

/**
 * @param {string} id
 * @returns {Promise<import("../app.js").View>}
 */
export async function incidentView(id) {
  const index = await loadIndex();
  const incident = index.incidents?.find((open) => open.id === id);
  if (!incident) return { sources: [null], draw: () => [notOpen()] };
  const contractOf = contractFinder(index.contracts);
  /** The index lists fewer of a part's clauses than its contract does. */
  const inFull = async (/** @type {Part} */ part, /** @type {number} */ place) => {
    const href = place < MOST_LOADED && part.clause_count > part.clauses.length && contractOf(part)?.href;
    /** @type {import("../types.js").Compliance | null} */
    const contract = href ? await load(href) : null;
    return (
      contract?.table_incidents?.find((own) => own.id === id && own.suite === part.suite && !own.closed_at) ?? part
    );
  };
  const objects = await Promise.all(incident.objects.map(inFull));
  return { sources: [index, ...objects], draw: () => incidentPage({ ...incident, objects }, contractOf) };
}

function notOpen() {
  const advice =
    "It has closed, or it belongs to a team that you are not in. A contract's Incidents tab keeps closed ones. ";
  return emptyPage("No such open incident", advice, element("a", { href: "#/" }, "Open incidents"));
}

/**
 * @param {import("./summary.js").Incident} incident
 * @param {import("./summary.js").FindContract} contractOf
 */
function incidentPage(incident, contractOf) {
  const { id, table, periods, file, segment, opened_at, objects } = incident;
  const own = objects.filter((part) => part.can_respond !== false);
  const since = element("span", {}, "open ", lasting(opened_at), `, since ${exactly(opened_at)}`);
  return [
    box("titled", element("h1", {}, titleOf(incident)), badge(incidentState(incident))),
    element("p", { class: "lead" }, "Incident ", ...joined([code(id), since])),
    ...upstreamNotes(objects),
    definitionList("figures incident-figures card", [
      [
        "Load",
        periods.length > 0 && element("strong", {}, periodName(periods[0] ?? "")),
        periods.length > 1 && aside(`and ${periods.slice(1).join(", ")}`),
      ],
      ["Table", table && table !== titleOf(incident) && code(table)],
      ["File", file && code(file)],
      ["Mostly", ...(segment ? segmentInWords(segment) : [])],
      ["Reaches", reached(incident)],
    ]),
    box(
      "panels incident-panels",
      section(
        "What broke",
        counted(incident.clause_count, "clause"),
        ...objects.map((part) => broken(part, contractOf)),
      ),
      box(
        "",
        section("Who has it", "", box("card padded fact", ...teams(incident))),
        own.length > 0 && section("Acknowledge or snooze", "", box("card padded", ...commands(id, own))),
      ),
    ),
  ];
}

/**
 * @param {Part} part
 * @param {import("./summary.js").FindContract} contractOf
 */
function broken(part, contractOf) {
  const contract = contractOf(part);
  const more = part.clause_count - part.clauses.length;
  return box(
    "card padded spaced",
    box("heading", element("strong", {}, contractLink(part, contract)), aside(`team ${part.team} · ${part.suite}`)),
    element("ul", { class: "plain" }, ...part.clauses.map((clause) => brokenClause(part, clause, contract))),
    more > 0 && remark(`And ${counted(more, "more clause")}, on the contract's page.`),
  );
}

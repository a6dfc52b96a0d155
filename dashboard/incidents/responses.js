// How a team has responded to an incident, and the commands with which it can.

import { aside, box, code, element } from "../shared/dom.js";
import { copyable, remark } from "../shared/parts.js";
import { icon, isOverdue } from "../shared/states.js";
import { ago, exactly } from "../shared/times.js";
import { loadUiState, saveUiState } from "../shared/visits.js";

/** @typedef {import("../types.js").Response} Response */
/** @typedef {import("../types.js").ObjectIncident} Part */

/**
 * Each once, though a team's response is in the part of each of its contracts.
 * @param {Part[]} parts
 */
export function responsesTo(parts) {
  const all = parts.flatMap((part) => part.responses ?? []);
  return [...new Map(all.map((response) => [response.upload, response])).values()];
}

/** @param {Response} response */
export function isInForce({ until }) {
  return !isOverdue({ valid_until: until });
}

/**
 * Who, when and why.
 * @param {Response} response
 */
export function responseLine(response) {
  const { action, target, by, at, reason, until, expected } = response;
  const did =
    action === "ack" ? [`acknowledged${expected ? " it as expected" : ""} `] : ["snoozed ", code(target), " "];
  const end = until && aside(`${isInForce(response) ? "Until" : "Ended"} ${exactly(until)}`);
  const words = box("", element("strong", {}, by), " ", ...did, ago(at), reason && element("q", {}, reason), end);
  return box("response", icon(action), words);
}

/**
 * As a POSIX shell reads it, so that a name in a contract cannot add a command to the one that is copied.
 * @param {string[]} words
 * @param {string | null | undefined} stack
 */
function command(words, stack) {
  const quoted = (/** @type {string} */ word) =>
    /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return ["lakepact", ...words, ...(stack ? ["--stack", stack] : [])].map(quoted).join(" ");
}

/**
 * @param {Response} response
 * @param {string | null | undefined} stack
 */
export function withdrawal({ action, by, upload }, stack) {
  const label = `Take back ${by}'s ${action === "ack" ? "acknowledgement" : "snooze"}`;
  return copyable(label, command(["withdraw", upload], stack));
}

/**
 * The page only reads, so it offers commands. They take the reason as it is typed.
 * @param {string} id
 * @param {Part[]} parts Those that the reader can respond to.
 */
export function commands(id, parts) {
  const teams = [...new Set(parts.map((part) => part.team))];
  const waiting = parts.find((part) => !part.responses?.some(isInForce)) ?? parts[0];
  const team = element("select", { "data-key": `team ${id}` }, ...teams.map((name) => new Option(name, name)));
  const chosen = loadUiState(`team ${id}`, "");
  team.value = teams.includes(chosen) ? chosen : (waiting?.team ?? "");
  const value = loadUiState(`reason ${id}`, "");
  const reason = element("input", { value, placeholder: "Such as: reloading the file", "data-key": `reason ${id}` });
  const [list, stack] = [box("commands"), waiting?.stack];
  const fill = () => {
    saveUiState(`team ${id}`, team.value);
    saveUiState(`reason ${id}`, reason.value);
    const own = parts.filter((part) => part.team === team.value);
    const offered = teamCommands(id, own, reason.value.trim());
    list.replaceChildren(
      ...offered.map(([label, words]) => copyable(label, command([...words, "--team", team.value], stack))),
      ...responsesTo(own)
        .filter(isInForce)
        .map((response) => withdrawal(response, stack)),
    );
  };
  const labels = [teams.length > 1 && element("label", {}, "Team", team), element("label", {}, "Reason", reason)];
  const fields = box("fields", ...labels);
  fields.addEventListener("input", fill);
  fill();
  return [fields, list, remark("Acknowledging and snoozing stop repeated pages. Neither changes a state.")];
}

/**
 * @param {string} id
 * @param {Part[]} parts Of one team.
 * @param {string} reason
 * @returns {[string, string[]][]}
 */
function teamCommands(id, parts, reason) {
  const ack = ["ack", id, ...(reason ? ["--reason", reason] : [])];
  const target = (parts.length > 1 && parts[0]?.table) || (parts[0]?.contract ?? "");
  /** @type {[string, string[]][]} */
  const offered = [
    ["Acknowledge", ack],
    ["Snooze for 4 hours", ["snooze", target, "--for", "4h", "--reason", reason || "Looking into it"]],
  ];
  if (parts.some((part) => part.watched?.length)) offered.push(["It was a real event", [...ack, "--expected"]]);
  return offered;
}

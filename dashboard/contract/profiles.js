import { aside, box, code, table } from "../shared/dom.js";
import { emptyPart, notice, section } from "../shared/parts.js";
import { ago } from "../shared/times.js";
import { capitalised, counted, number, percent } from "../shared/words.js";

/** @param {import("../types.js").Compliance} contract */
export function profilesTab({ suites }) {
  const shown = suites.flatMap(({ name, profile }) => (profile ? [profileOf(name, profile)] : []));
  const advice = ["No profiles. To have a stack take them, set ", code("lakepact.profile"), " to true on an object."];
  return shown.length ? shown : [emptyPart(...advice)];
}

/**
 * @param {string} name
 * @param {import("../types.js").LatestProfile} profile
 */
function profileOf(name, { latest, comparison }) {
  const figures = ["Null", "Invalid", "Distinct"].map((heading) => ({ name: heading, class: "figure" }));
  return section(
    name,
    aside(`${counted(latest.rows, "row")} · taken `, ago(latest.taken_at)),
    ...(comparison?.alerts ?? []).map((alert) => notice("warn", `Since the profile before, ${alert.message}.`)),
    box(
      "card profile",
      table(`Profile of ${name}`, ["Column", "Type", ...figures, "Range"], latest.columns.map(cells)),
    ),
  );
}

/** @param {import("../types.js").ProfiledColumn} column */
function cells(column) {
  const { values = 0, nulls, invalid, distinct } = column;
  return [
    code(column.name),
    column.type ?? aside(capitalised(column.reason ?? "absent")),
    nulls !== undefined && percent(nulls, values),
    invalid !== undefined && number(invalid),
    distinct !== undefined && number(distinct),
    range(column),
  ];
}

/** @param {import("../types.js").ProfiledColumn} column */
function range({ sensitive, min, max, min_length: shortest, max_length: longest }) {
  if (sensitive) return aside("Not shown: it may be sensitive");
  if (typeof min === "string" && typeof max === "string") return box("", code(min), " to ", code(max));
  return (
    typeof longest === "number" && `${shortest === longest ? "" : `${shortest} to `}${counted(longest, "character")}`
  );
}

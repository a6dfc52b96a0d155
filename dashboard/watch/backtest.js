// The page that `lakepact backtest --out` writes.

import { load } from "../shared/data.js";
import { code, element } from "../shared/dom.js";
import { emptyPage, notice, section } from "../shared/parts.js";
import { capitalised, counted, number, sum } from "../shared/words.js";
import { watchedObject } from "./object.js";

/** @returns {Promise<import("../app.js").View>} */
export async function backtestView() {
  const backtest = await load("backtest.json");
  const none = () => [emptyPage("No backtest here", "Write one with ", code("lakepact backtest --out"), ".")];
  return { sources: [backtest], draw: () => (backtest ? backtestPage(backtest) : none()) };
}

/** @param {import("../types.js").Backtest} backtest */
function backtestPage({ contract, objects }) {
  const [judged, flagged] = [sum(objects.map((each) => each.judged)), sum(objects.map((each) => each.flagged))];
  const headline = `The watch would have flagged ${number(flagged)} of ${counted(judged, "period")}`;
  const method = ". Each period is judged only by those before it.";
  return [
    element("h1", {}, judged ? headline : "No period could be judged"),
    element(
      "p",
      { class: "lead" },
      "Backtest of ",
      code(contract.id),
      contract.version && ` ${contract.version}`,
      method,
    ),
    ...objects.map(({ name, reason, charts, ...own }) =>
      section(
        name,
        `${number(own.flagged)} flagged of ${number(own.judged)} judged`,
        reason && notice("info", capitalised(reason)),
        ...(charts ? watchedObject(name, charts) : []),
      ),
    ),
  ];
}

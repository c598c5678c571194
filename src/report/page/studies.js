// What the sections on calibrations, sweeps and searches share.

const studiesOf = (kind) => report.studies.filter((study) => study.kind === kind);

const studyHeading = (study) => [
  html("p", { class: "note" }, `${study.name}, from ${study.path}`),
  study.stopped_early && html("p", { class: "warning" }, "This study was stopped before its end.")];
const scenarioText = (title, text) => html("details", {}, html("summary", {}, title), html("pre", {}, text));
const studyScenario = (study) => scenarioText("Scenario, with defaults filled in", study.scenario);

// A small chart over the range of one parameter, which is logarithmic where its prior is.
function parameterChart(tables, index, title, marksOf) {
  const min = tables.prior_min[index], max = tables.prior_max[index];
  const logarithmic = tables.prior[index] === "log-uniform", key = tables.parameter[index];
  const along = (value) =>
    max === min ? 0.5 : logarithmic ? Math.log(value / min) / Math.log(max / min) : (value - min) / (max - min);
  const frame = { left: 48, width: 296, top: 10, floor: 140, along, x: (value) => frame.left + frame.width * along(value) };
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => Number(between(min, max, share, logarithmic).toPrecision(2)))
    .filter((value) => along(value) > -0.02 && along(value) < 1.02);
  return html("figure", {}, html("h3", {}, title),
    svg("svg", { viewBox: "0 0 370 166", role: "img", "aria-label": key }, ...marksOf(frame),
      svg("line", { class: "grid", x1: frame.left, x2: frame.left + frame.width, y1: frame.floor, y2: frame.floor }),
      ...ticks.flatMap((value) => bottomTick(frame.x(value), frame.floor, shortNumber(value)))));
}

// A sweep's outputs are series, and those of zones go by the zone's name.
function zoneName(tables, output) {
  const key = output.slice("occupied_".length);
  return tables.zone_name?.[tables.zone.indexOf(key)] ?? key;
}
function outputTitle(tables, output) {
  if (output.startsWith("occupied_")) return `Cells occupied in ${zoneName(tables, output)}`;
  if (output === "cost") return report.words.currency ? `Cost, in ${report.words.currency}` : "Cost";
  return { occupied: "Cells occupied", total: "Individuals" }[output] ?? output;
}

// Damage is in the unit of its impacts, which is the currency if costs are added to it.
const goalTitle = (goal) => capitalised(goal.replace("km2", "km²"));
const goalText = (goal, value) =>
  (value === null ? "–" : goal.startsWith("chance") ? percentText(value) : goal.includes("cost") ? money(value) : number(value));

const exactNumber = (value) => value?.toLocaleString("en", { maximumSignificantDigits: 10 }) ?? "–";
const estimateText = ({ mean, low, high }, text) =>
  (mean === null ? "–" : text(mean) + (low === null || text(low) === text(high) ? "" : ` (${text(low)} to ${text(high)})`));
const budgetText = ({ budget_key: key }, ...budgets) => `a budget of ${budgets.map((budget) => money(budget)).join(" or ")} a ${key.endsWith("year") ? "year" : "step"}`;

// What to do, and how sure that is. Of several budgets: the least that reaches the target, or else the greatest.
function searchAdvice(search) {
  const { goal, best, closest = [], eradication_target: target, replicates } = search;
  const plan = (target ? best[0] : best.at(-1)) ?? closest.toSorted((a, b) => a.eradication.mean - b.eradication.mean).at(-1);
  const { budget, parameters, outcome, cost, eradication, ties, untested } = plan;
  const values = Object.entries(parameters).map(([key, value]) => `${key} = ${exactNumber(value)}`).join(" and ");
  const within = budget === null ? "" : `, with ${budgetText(search, budget)}`;
  const chance = `eradicates the pest in ${estimateText(eradication, percentText)} of runs`, price = `costs ${estimateText(cost, money)} on average`;
  if (best.length === 0)
    return sentences(`No plan reaches the target, a chance of eradication of ${percentText(target)}.`, `The closest is ${values}${within}: it ${chance}, and ${price}.`,
      eradication.high >= target ? "More replicates may show that it is enough." : "Allow a stronger plan, more money or more time, or accept a lower chance.");
  const harm = goal !== "cost" && goal !== "chance of persistence" && `${goalTitle(goal)}: ${estimateText(outcome, (value) => goalText(goal, value))}.`;
  const eradicates = target || goal === "chance of persistence" || eradication.mean > 0;
  const certainty = target === 1 ? "No number of runs can show that it never fails."
    : eradication.low >= target ? `The whole interval is above the target of ${percentText(target)}.`
      : `The interval reaches below the target of ${percentText(target)}, so it takes more replicates to be sure.`;
  const rivals = ties.length > 0 ? `It ties with ${ties.length > 1 ? `${ties.length} other plans` : "one other plan"}, which these runs cannot show to be worse.`
    : untested === 0 && search.plans > best.length + closest.length && `Every other plan that was tried${budget === null ? "" : " with that budget"} did clearly worse${target ? ", or fell short" : ""}.`;
  const futile = goal.startsWith("chance") && search.tried.every((tried) => tried.outcome === 1);
  return sentences(futile ? `No plan helps: the pest ${goal.endsWith("escape") ? "escapes" : "persists"} in every run. The search chose ${values}${within}.` : `Choose ${values}${within}.`,
    `It ${eradicates ? `${chance}, and ` : ""}${price}.`, harm,
    replicates > 1 && `Brackets hold 95% intervals from ${exactNumber(replicates)} runs.`, target && certainty, replicates > 1 && search.tests_ties && rivals,
    closest.length > 0 && `No plan reaches the target with ${budgetText(search, ...closest.map((short) => short.budget))}.`);
}

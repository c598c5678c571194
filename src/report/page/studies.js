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
const goalText = (goal, value) => (goal.includes("cost") ? money : number)(value);

// Page one of calibrations, sweeps and searches: what each found, in a sentence or two.
{
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

  function ofCalibration({ tables }) {
    const estimate = (key, i) => keyFigure(number(tables.parameter_median[i]), "", key,
      `90% interval ${number(tables.parameter_q05[i])} to ${number(tables.parameter_q95[i])}`);
    return [html("p", {}, `These values fit the observations best, of those tried in ${number(tables.runs.at(-1))} runs.`),
      html("div", { class: "figures" }, ...tables.parameter.map(estimate))];
  }

  function mainCause(tables, name, output) {
    const shares = tables.sensitivity_total[output], values = tables[name].flat().filter((value) => value !== null);
    const title = outputTitle(tables, name);
    if (shares.includes(null) || values.length === 0) return `${title}: it is the same in every run, or has no value.`;
    const most = Math.max(...shares), first = shares.indexOf(most), range = [0.05, 0.95].map((share) => rough(quantile(values, share)));
    const clear = shares.every((share, i) => i === first || share < (tables.sensitivity_total_q05[output][first] ?? most));
    return sentences(`${title}: ${range.join(" to ")} in 90% of runs.`, clear
      ? `What matters most is ${tables.parameter[first]}, with a part in ${Math.round(100 * Math.min(Math.max(most, 0), 1))}% of the variance.`
      : "No one parameter clearly matters most.");
  }

  function sweptZones(tables) {
    const zones = tables.output.filter((name) => name.startsWith("occupied_")).map((name) => {
      const cells = tables[name].flat();
      return { name: zoneName(tables, name), share: mean(cells.map((count) => Number(count > 0))), cells: mean(cells) };
    }).sort((a, b) => b.share - a.share || b.cells - a.cells);
    return zones.length > 0 && rankingTable([[["Zones most at risk", "Runs in which it is occupied", "Cells occupied (mean)"],
      zones.map((zone) => [nameCell(zone.name), chanceCell(zone.share, percentText(zone.share)), rough(zone.cells)])]]);
  }

  const ofSweep = ({ tables }) => [...tables.output.map((name, i) => html("p", {}, mainCause(tables, name, i))), sweptZones(tables)];

  function ofSearch({ search }) {
    const { goal, best, plans } = search;
    const scored = best.filter(({ cost, outcome }) => cost.mean !== null && outcome.mean !== null);
    const winner = ({ budget, cost, outcome, eradication, parameters }) => keyFigure(goalText(goal, outcome.mean), "", goalTitle(goal).toLowerCase(),
      goal !== "cost" && `at a cost of ${money(cost.mean)} in all`,
      eradication.mean > 0 && `eradicates in ${percentText(eradication.mean)} of runs`,
      budget !== null && `with ${budgetText(search, budget)}`,
      ...Object.entries(parameters).map(([key, value]) => `${key} = ${number(value)}`));
    return [html("p", { class: "advice" }, searchAdvice(search)),
      scored.length > 0 && html("p", {}, `Of ${number(plans)} plans tried, ${scored.length > 1 ? "the best for each budget has" : "the best has"}:`),
      html("div", { class: "figures" }, ...scored.map(winner))];
  }

  const findings = { calibration: ofCalibration, sweep: ofSweep, search: ofSearch };
  const studies = report.studies.filter((study) => Object.hasOwn(findings, study.kind));
  if (studies.length > 0)
    section("findings", null, ...studies.map((study) => html("div", { class: "finding" },
      study.stopped_early && html("p", { class: "warning" }, "This study was stopped before its end."), ...findings[study.kind](study))));
}

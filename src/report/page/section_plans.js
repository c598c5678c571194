// What each plan costs and achieves, how it differs from the first, and when zones are reached.
if (results[0].outcomes) {
  const namesIn = (objectOf) => [...new Set(results.flatMap((result) => Object.keys(objectOf(result))))]
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const table = (id, plans, rows) => html("table", { id }, tableRow("th", ["", ...plans.map(label)]),
    ...rows.map(([title, cellOf]) => tableRow("td", [title, ...plans.map((plan) => cellOf(plan) ?? "–")])));

  function arrivalText(result, arrival) {
    if (!arrival) return null;
    if (arrival.step === null) return result.replicates > 1 ? "in no run" : "never";
    const when = arrivalTime(arrival);
    return result.replicates > 1 ? `${percentText(arrival.probability)} of runs, half of them by ${when}` : when;
  }

  const costTitle = results.some(hasReleases) ? "Cost, with releases" : "Cost";
  const outcomes = table("outcomes", results, [
    ["Area at the end, km²", (result) => number(seriesOf(result, "occupied").mean.at(-1) * result.cell_area)],
    ...namesIn((result) => result.outcomes.impacts).map((name) =>
      [`Damage: ${name}`, (result) => number(result.outcomes.impacts[name] ?? null)]),
    [costTitle, (result) => money(result.outcomes.cost)],
    [hasSpecies(...results) ? "Individuals removed, of any species" : results.every(isOccupancy) ? "Cells cleared" : "Individuals removed",
      (result) => number(result.outcomes.removed)],
    ["Eradicated", ({ replicates, outcomes: { eradicated } }) =>
      (replicates > 1 ? `${percentText(eradicated)} of runs` : eradicated ? "yes" : "no")],
    ...populationsOf(...results).map((series) =>
      [`${populationTitle(series)}, at the end`, (result) => number(seriesOf(result, series.name)?.mean.at(-1) ?? null)]),
    ...namesIn((result) => result.outcomes.escapes).map((name) =>
      [`Escape from ${name}`, (result) => arrivalText(result, result.outcomes.escapes[name])])]);

  function differenceCell(result, name, unsigned = number) {
    const gap = result.comparison.differences.find((difference) => difference.name === name), text = (value) => signed(value, unsigned);
    if (!gap || gap.low === null || text(gap.low) === text(gap.high)) return gap && text(gap.mean);
    return html("span", {}, html(gap.low > 0 || gap.high < 0 ? "b" : "span", {}, text(gap.mean)), ` (${text(gap.low)} to ${text(gap.high)})`);
  }
  const others = results.slice(1), paired = others.filter((result) => !result.comparison.obstacle);
  const differences = paired.length > 0 && table("differences", paired, [
    ["Area at the end, km²", (result) => differenceCell(result, "area")],
    ...Object.keys(results[0].outcomes.impacts).map((name) => [`Damage: ${name}`, (result) => differenceCell(result, `impact_${name}`)]),
    [costTitle, (result) => differenceCell(result, "cost", money)],
    ["Pairs of runs", (result) => number(result.comparison.pairs)]]);
  const warnings = others.filter(({ comparison }) => !comparison.shared_draws).map((result) =>
    html("p", { class: "warning" }, result.comparison.obstacle
      ? `${nameOf(result)} cannot be compared with ${nameOf(results[0])}: ${result.comparison.obstacle}.`
      : `${nameOf(result)} does not share its random numbers with ${nameOf(results[0])}, so its intervals are wider than they need be. Give both the same seed and rng = "philox".`));

  const zoneCell = (result, zone) => zone && `${arrivalText(result, zone)}; ${number(zone.area)} km² at the end`;
  const zones = [...new Map(results.flatMap((result) => result.zones).map(({ zone, name }) => [zone, name]))]
    .map(([key, name]) => [nameCell(name), (result) => zoneCell(result, zoneOf(result, key))]);

  section("plans", results.length > 1 ? "How the plans compare" : "What the plan achieves", outcomes,
    note("Damage, cost and removals are sums over the run.", ensembles && "Figures are means over the runs."),
    differences && html("h4", {}, `Difference from ${nameOf(results[0])}`), differences,
    differences && note("Each run is set against the same run of the first plan.",
      ensembles && "Brackets hold the 95% interval of the mean difference, which is bold if that leaves out 0."),
    ...warnings,
    zones.length > 0 && html("h4", {}, "When each zone is reached"), zones.length > 0 && table("zones", results, zones));
}

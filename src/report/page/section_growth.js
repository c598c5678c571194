// The series of all results, on shared axes.
{
  const figure = (title, id) => html("figure", {}, html("h3", {}, title), html("div", { id }));
  const area = figure("Area occupied, km²", "plot-area"), total = figure(results.every(isOccupancy) ? "Cells occupied" : "Individuals", "plot-total");
  plot(area.lastChild, "occupied", (result) => result.cell_area);
  plot(total.lastChild, "total");

  const populations = populationsOf(...results).map((series) => {
    const node = figure(populationTitle(series), `plot-${series.name}`);
    plot(node.lastChild, series.name);
    return node;
  });

  const others = results.flatMap((result) => result.series)
    .filter(({ name, host, species }) => name !== "occupied" && name !== "total" && !host && !species);
  const choice = menu("series", "Further series", others, (series) =>
    capitalised(series.description || series.name) + (series.name === "cost" && report.words.currency ? `, in ${report.words.currency}` : ""));
  const other = figure(choice, "plot-other");
  choice.onchange = () => plot(other.lastChild, choice.value);
  if (others.length > 0) choice.onchange();

  section("growth", "How it grows",
    results.length > 1 && html("div", { class: "key" }, ...results.map(label)),
    html("div", { class: "plots" }, area, total, ...populations, others.length > 0 && other),
    note(hasSpecies(...results) &&
      "Other species count only in their own plots, and among the movers lost, the hosts killed, and those found or removed.",
      ensembles && "Solid lines are means over the runs, and dotted ones medians. Half of the runs lie in the darker band, and 90% within the lighter.",
      results.some((result) => result.moments.length <= result.moments.at(-1).step) && "Long series are drawn from evenly spaced steps."));
}

// A forecast in full: the spread that is not yet found, each year's map and counts, and every region.
{
  const { headline } = forecast, horizon = horizonOf(forecast), unit = unitOf(forecast), MOST_MAPS = 6;
  const range = ({ median, q05, q95 }) => `${number(wholeCount(median))} (${number(wholeCount(q05))} to ${number(wholeCount(q95))})`;

  if (mapOf(forecast, "probability")) {
    const today = headline.undetected_cells[0];
    forecastSection(forecast, "undetected", "Where it may be already",
      html("p", {}, `Records lag behind an invasion. Beside the ${number(headline.recorded_cells)} ${unit} with a record at ${periodEnd(forecast, 0)}, ` +
        `the model puts it in about ${number(wholeCount(today.median))} more (90% range ${number(wholeCount(today.q05))} to ${number(wholeCount(today.q95))}). ` +
        "Backtests cannot check that figure, since they see only records. A survey is most likely to find it where the chance is high."),
      html("div", { class: "presence" }, html("h3", {}, `Chance of undetected presence at ${periodEnd(forecast, 0)}`),
        presenceMap(forecast, 0), presenceLegend(forecast)));

    const kept = mapOf(forecast, "probability").frames.map(({ step }) => step).filter((step) => step > 0);
    const every = Math.ceil(kept.length / MOST_MAPS), steps = kept.filter((_, i) => (kept.length - 1 - i) % every === 0);
    if (steps.length > 0)
      forecastSection(forecast, "years", "Where it goes next", html("div", { class: "presence" },
        html("h3", {}, "Chance of presence, found or not"),
        html("div", { class: "small-maps" }, ...steps.map((step) => presenceMap(forecast, step))), presenceLegend(forecast)));
  }

  if (mapOf(forecast, "probability_recorded"))
    forecastSection(forecast, "recorded", "Where it will be found",
      html("p", {}, "A record also needs someone to look. This map pools the model with its two simple rivals, by how well each did on earlier years."),
      html("div", { class: "presence" }, html("h3", {}, `Chance of a record by ${periodEnd(forecast, horizon)}`),
        presenceMap(forecast, horizon, "probability_recorded"), presenceLegend(forecast)));

  const names = forecast.moments.map((_, step) => periodName(forecast, step));
  function bandsOf(name, base = 0) {
    const { mean, bands } = seriesOf(forecast, name);
    return mean.map((_, step) => Object.fromEntries(BAND_KEYS.map((key) => [key, base + (bands?.[key] ?? mean)[step]])));
  }
  const past = forecast.tables.recorded_cells ?? [headline.recorded_cells];
  const counts = html("table", { class: "counts" },
    tableRow("th", ["By the end of", `${capitalised(unit)} newly recorded`, "Invaded, but not yet found"]),
    ...names.map((name, step) => tableRow("td", [name, step > 0 ? range(headline.new_cells[step - 1]) : "–", range(headline.undetected_cells[step])])));
  forecastSection(forecast, "counts", "How much more to expect", html("div", { class: "plots" },
    bandChart(`${capitalised(unit)} with a record, so far and forecast`, [...(forecast.tables.record_year ?? [names[0]]), ...names.slice(1)],
      bandsOf("new_cells", headline.recorded_cells), past),
    bandChart(`${capitalised(unit)} invaded, but not yet found`, names, bandsOf("undetected_cells"))),
  note("Dots are the records, and lines are medians. Half of the forecast lies in the darker band, and 90% within the lighter or the brackets."), counts);

  const zones = forecastZones(forecast);
  if (zones.flat().length > 0)
    forecastSection(forecast, "regions", "Every region, by risk", rankingTable(forecastRanking(forecast, ...zones)));
}

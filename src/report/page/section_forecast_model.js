// What a forecast learnt of the invasion, and what it was made from.
{
  const { tables, headline: { parameters, warnings } } = forecast, SOUND_R_HAT = 1.1;
  const MEANINGS = {
    log_rate: ["How readily an invaded cell colonises others (logarithm)"],
    scale: ["Scale of the distances that it spreads", distanceText],
    shape: ["Shape of those distances: lower means more long jumps"],
    year_effect_sd: ["How much the rate changes from one year to the next"],
    detection: ["Chance that an invaded cell is found, each year or visit", percentText],
    recording_rate: ["Effect of a busy year of recording on being found: above 0 raises it"],
    visit_power: ["What further visits add: 1 is as much as the first"],
  };
  function meaningOf(key) {
    const [, kind, layer] = key.match(/^(covariate|effort)\.(.*)/) ?? [];
    if (kind) return [`Effect of “${layer}” on ${kind === "effort" ? "being found" : "colonisation"}: above 0 raises it`];
    return Object.hasOwn(MEANINGS, key) ? MEANINGS[key] : [key];
  }
  function row([key, { median, q05, q95, r_hat: rHat, effective_size: size }]) {
    const [meaning, text = number] = meaningOf(key);
    return tableRow("td", [html("span", {}, meaning, meaning !== key && html("code", {}, key)), text(median), `${text(q05)} to ${text(q95)}`,
      rHat === null ? "–" : html(rHat > SOUND_R_HAT ? "mark" : "span", {}, rHat.toFixed(2)), number(size && Math.round(size))]);
  }

  // The page may hold only evenly spaced years.
  function yearEffect() {
    const years = tables.year_effect[0].map((_, i, kept) => tables.fitted_year[Math.floor((i * tables.fitted_year.length) / kept.length)]);
    const bands = years.map((_, i) => Object.fromEntries(BAND_KEYS.map((key, k) =>
      [key, Math.exp(quantile(tables.year_effect.map((sample) => sample[i]), BAND_SHARES[k]))])));
    return html("div", { class: "plots" }, bandChart(`Rate of spread, as a multiple of that in ${tables.fitted_year.at(-1)}`, years, bands),
      note("Spread speeds up and slows down, with the weather, control and much else. The forecast starts from the last year's rate,",
        "and lets it drift as much as it has in the past. The bands hold 50% and 90% of the estimates."));
  }

  forecastSection(forecast, "parameters", "What the records say of the invasion",
    html("table", { class: "parameters" }, tableRow("th", ["Parameter", "Median", "90% range", "R-hat", "Effective samples"]), ...Object.entries(parameters).map(row)),
    note(`R-hat compares independent fits, and is near 1 when they agree. Above ${SOUND_R_HAT} it is marked.`),
    tables.fitted_year?.length > 1 && yearEffect());
  forecastSection(forecast, "forecast-record", "Warnings and inputs",
    ...warnings.map((warning) => html("p", { class: "warning" }, warning)), warnings.length === 0 && note("There were no warnings."), record(forecast));
}

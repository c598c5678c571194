// Page one of a forecast: its verdict, its figures, its map, and the regions most at risk.
for (const forecast of forecasts) {
  const { headline } = forecast, horizon = horizonOf(forecast), unit = unitOf(forecast);
  const VERDICTS = {
    better: "Tested on earlier years, it beat the simple rules",
    overconfident: "It beat the simple rules, but its ranges were too narrow",
    no_better: "Tested on earlier years, it did no better than a simple rule",
    too_few_records: "Too few records to tell: a rough guide only",
    not_mixed: "Not reliable: the fit did not settle",
  };
  const { intervals_held: held, intervals_made: made } = headline.backtest.model ?? {}, LEAST_HELD = 0.65;
  const given = Object.hasOwn(VERDICTS, headline.verdict_kind) ? headline.verdict_kind : "not_mixed";
  const kind = given === "better" && held < LEAST_HELD * made ? "overconfident" : given;
  const verdict = html("div", { class: `verdict ${kind}` }, html("strong", {}, VERDICTS[kind]), html("p", {}, headline.verdict));

  const [size, sizeUnit] = countsCells(forecast) ? [forecast.cell_area, "km²"] : [1, unit];
  const amount = (count) => rough(wholeCount(count) * size);
  const inCells = (count) => countsCells(forecast) && `${number(wholeCount(count))} ${wholeCount(count) === 1 ? "cell" : "cells"}`;
  // An untested forecast gets no single figure to quote.
  const estimate = ({ median, q05, q95 }, caption) => (isTrusted(forecast)
    ? keyFigure(amount(median), sizeUnit, caption, inCells(median), `90% range ${amount(q05)} to ${amount(q95)} ${sizeUnit}`)
    : keyFigure(`${amount(q05)} to ${amount(q95)}`, sizeUnit, caption, "a range that may be far off"));
  const figures = html("div", { class: "figures" },
    keyFigure(number(headline.recorded_cells * size), sizeUnit, `recorded by ${periodEnd(forecast, 0)}`, inCells(headline.recorded_cells)),
    estimate(headline.undetected_cells[0], "more invaded, but not yet found (backtests cannot check this)"),
    headline.new_cells.length > 0 && estimate(headline.new_cells.at(-1), `newly recorded by ${periodEnd(forecast, horizon)}`));

  const map = mapOf(forecast, "probability") && html("div", { class: "presence" },
    html("h3", {}, `Chance of presence by ${periodEnd(forecast, horizon)}`),
    presenceMap(forecast, horizon), presenceLegend(forecast));

  const [allFree, allRecorded] = forecastZones(forecast);
  const atRisk = allFree.filter((zone, i) => zone.probability >= 0.01 || i === 0);
  const [free, recorded] = frontZones(atRisk, allRecorded);
  const ranking = free.length + recorded.length > 0 && html("div", {}, html("h3", {}, "Regions most at risk"),
    rankingTable(forecastRanking(forecast, free, recorded)),
    note(free.length > 0 ? "Chances are of presence anywhere in the region, found or not. Arrival is likely once they pass 50%." : "Every region has a record.",
      recorded.length > 0 && "Areas are means, and take in what is not yet found.",
      zonesLeftOut(free.length + recorded.length, allFree.length + allRecorded.length)));

  // Page one has room for one short warning.
  const MOST_LETTERS = 320, shown = headline.warnings.find((warning) => warning.length <= MOST_LETTERS);
  const others = headline.warnings.length - (shown ? 1 : 0);
  const warnings = (shown || others > 0) && html("p", { class: "warning" }, shown && `Warning: ${shown.replace(/\.$/, "")}. `,
    others > 0 && html("a", { href: "#forecast-record" }, headline.warnings.length > 1 ? "All warnings are listed at the end." : "A warning is listed at the end."));
  forecastSection(forecast, "verdict", null, forecasts.length > 1 && html("h3", {}, forecast.name), verdict, warnings,
    html("div", { class: "finding" }, figures), outlook(map, ranking));
}

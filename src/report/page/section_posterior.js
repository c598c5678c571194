// What a calibration learnt of each parameter, and how near its runs come to the observations.
for (const study of studiesOf("calibration")) {
  const { tables } = study, BINS = 30;

  function histogram(key, index) {
    return parameterChart(tables, index, key, ({ left, width, top, floor, along, x }) => {
      const bins = new Array(BINS).fill(0), total = tables.weight.reduce((sum, weight) => sum + weight);
      tables.posterior.forEach((values, i) => {
        bins[Math.min(Math.floor(along(values[index]) * BINS), BINS - 1)] += tables.weight[i] / total;
      });
      const y = (share) => floor - ((floor - top) * share) / Math.max(...bins);
      const low = x(tables.parameter_q05[index]), high = x(tables.parameter_q95[index]);
      return [
        svg("rect", { class: "band", x: low, width: high - low, y: top, height: floor - top, fill: COLOURS[0] }),
        ...bins.map((share, bin) => svg("rect", {
          class: "bar", x: left + (width * bin) / BINS, width: width / BINS - 1, y: y(share), height: floor - y(share), fill: COLOURS[0] })),
        svg("line", { class: "cursor", x1: left, x2: left + width, y1: y(1 / BINS), y2: y(1 / BINS) })];
    });
  }

  const estimates = html("table", { class: "estimates" }, tableRow("th", ["Parameter", "Median", "90% interval", "Prior"]),
    ...tables.parameter.map((key, i) => tableRow("td", [key, number(tables.parameter_median[i]),
      `${number(tables.parameter_q05[i])} to ${number(tables.parameter_q95[i])}`,
      `${tables.prior[i]}, ${number(tables.prior_min[i])} to ${number(tables.prior_max[i])}`])));
  const warnings = tables.parameter.map((key, i) => tables.pressed_bound[i] !== 0 && html("p", { class: "warning" },
    `The posterior of ${key} presses against the ${tables.pressed_bound[i] < 0 ? "lower" : "upper"} end of its prior.`));

  const STATISTICS = {
    log_new_cells: ["Cells beyond the baseline", (value) => Math.round(Math.expm1(value))],
    log_mean_distance: ["Their mean distance, in cells", Math.expm1],
    habitat: ["Their habitat, 0 to 1", (value) => value],
    neighbours: ["Their occupied neighbours, of 4", (value) => value],
    ...(tables.statistic.includes("log_count") && { log_count: ["Individuals counted", (value) => Math.round(Math.expm1(value))] }),
  };
  function fitCell(i, name) {
    const [seen, low, high] = ["observed", "q05", "q95"]
      .map((part) => STATISTICS[name][1](tables[`statistic_${part}`][i][tables.statistic.indexOf(name)]));
    return html("span", {}, html(seen < low || seen > high ? "b" : "span", {}, number(seen)), ` (${number(low)} to ${number(high)})`);
  }
  const fit = html("table", { class: "fit" }, tableRow("th", ["Observation", ...Object.values(STATISTICS).map(([title]) => title)]),
    ...tables.observation_time.map((time, i) => tableRow("td", [time, ...Object.keys(STATISTICS).map((name) => fitCell(i, name))])));

  section(`posterior-${report.studies.indexOf(study)}`, "What the observations say of the parameters", ...studyHeading(study),
    ...warnings, estimates, html("div", { class: "plots" }, ...tables.parameter.map(histogram)),
    note(`From ${number(tables.runs.at(-1))} runs, of which the best are worth ${number(Math.round(tables.effective_samples.at(-1)))} independent samples.`,
      "The band holds 90% of the posterior, and the dashed line is the prior. Distances are metres."),
    html("h4", {}, "The fit"), fit,
    note("Brackets hold 90% of the kept runs. An observed figure is bold if it lies outside them."),
    ...(tables.verdict ? [html("h4", {}, "The backtest"), html("p", {}, tables.verdict[0])] : []), studyScenario(study));
}

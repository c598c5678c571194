// How a forecast did from earlier origins, beside its rivals.
if (forecast.headline.backtest.rows.length > 0) {
  const { tables, headline: { backtest } } = forecast, unit = unitOf(forecast);
  const METHODS = { model: "The model", pooled: "Pooled with the rivals", distance: "Rival: distance", blur: "Rival: distance and blur" };
  const methods = Object.keys(METHODS).filter((method) => backtest[method]);
  const colour = (method) => COLOURS[Object.keys(METHODS).indexOf(method)];
  const methodLabel = (method) => html("span", {}, html("i", { class: "swatch", style: `background:${colour(method)}` }), METHODS[method]);
  const best = (scores, name, pick) => pick(...methods.map((method) => scores[method][name]).filter((value) => value !== null));
  const score = (scores, method, name, digits, pick = Math.min) => (scores[method][name] === null ? "–"
    : html(scores[method][name] === best(scores, name, pick) ? "b" : "span", {}, scores[method][name].toFixed(digits)));

  const means = html("table", { class: "methods" },
    tableRow("th", ["Method", "Log loss", "Brier", "AUC", "90% ranges that held", "Weight in the pool"]),
    ...methods.map((method) => {
      const { intervals_held: held, intervals_made: made, pool_weight: weight } = backtest[method];
      return tableRow("td", [methodLabel(method), score(backtest, method, "log_loss", 4), score(backtest, method, "brier", 4),
        score(backtest, method, "auc", 3, Math.max), made > 0 ? `${held} of ${made}` : "–", method === "pooled" ? "–" : `${Math.round(100 * weight)}%`]);
    }));

  function intervalChart() {
    const rows = backtest.rows, left = 48, right = 344, floor = 216;
    const values = linearAxis([0, ...rows.flatMap((row) => [row.new_cells, row.model.high ?? 0])], floor, 10), y = values.place;
    const x = (i) => left + ((right - left) * (i + 0.5)) / rows.length;
    const origins = [...new Set(rows.map((row) => row.origin))], every = Math.ceil(origins.length / (origins[0].length > 4 ? 3 : 7));
    return chartFigure(`New ${unit}: forecast and found`, ...valueGrid(values, left, right, shortNumber),
      ...origins.filter((_, i) => i % every === 0).flatMap((origin) => bottomTick(x(rows.findIndex((row) => row.origin === origin)), floor, origin)),
      svg("text", { x: (left + right) / 2, y: floor + 34, "text-anchor": "middle" }, "last year known to the backtest"),
      ...rows.flatMap((row, i) => [
        row.model.low !== null && svg("line", { class: "range", x1: x(i), x2: x(i), y1: y(row.model.low), y2: y(row.model.high), stroke: COLOURS[0] }),
        svg("circle", { class: "found", cx: x(i), cy: y(row.new_cells), r: 3 }, svg("title", {}, `From ${row.origin}, ${row.ahead} ahead: ${row.new_cells} found`))]));
  }

  const each = html("table", { class: "backtests" },
    tableRow("th", ["Known up to", "Steps ahead", `New ${unit}`, "Model's 90% range", ...methods.map((method) => `Log loss: ${method}`)]),
    ...backtest.rows.map((row) => tableRow("td", [row.origin, String(row.ahead), number(row.new_cells),
      row.model.low === null ? "–" : `${number(Math.round(row.model.low))} to ${number(Math.round(row.model.high))}`,
      ...methods.map((method) => score(row, method, "log_loss", 4))])));

  forecastSection(forecast, "backtests", "How it did on earlier years",
    html("p", {}, `The forecast was made again from earlier years, with only the records known then, and scored on the ${unit} that had none yet. ` +
      "Two simple rules are its rivals: one goes by the distance to the nearest record, and the other also by how many lie near."),
    means,
    note("Lower is better for log loss and Brier, and higher for AUC; the best is bold. The pool's weights mix the three into the chance of a record."),
    html("div", { class: "plots" }, intervalChart(), tables.reliability_cells && reliabilityChart(tables,
      methods.map((method) => ({ at: tables.method.indexOf(method), name: METHODS[method], colour: colour(method) })), unit)),
    html("div", { class: "key" }, ...methods.map(methodLabel)),
    note("Left: bars are the model's 90% ranges, and dots what was found. Right: honest chances lie on the dashed line, and those below it were too high."),
    each);
}

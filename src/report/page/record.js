// What it takes to repeat a run or a forecast.
function record(result) {
  const row = (name, value) => html("tr", {}, html("th", {}, name), html("td", {}, value));
  const input = ({ path, sha256 }) => html("tr", {}, html("td", {}, path, html("br", {}), html("code", {}, sha256)));
  const first = result.moments[0], last = result.moments.at(-1);
  return html("div", {}, heading(result), html("div", { class: heading(result) ? "record" : "record columns" },
    html("div", {},
      html("h4", {}, forecasts.includes(result) ? "The forecast" : "The run"),
      html("table", {}, row("File", result.path), row("Grid", result.grid),
        row("Steps", number(last.step) + (result.dated ? `, ${periodText(first, last)}` : "")),
        row("Replicates", number(result.replicates)), row("Seed", result.seed),
        row("Program", `kudzu ${result.version}, ${result.backend} back end`)),
      html("h4", {}, "Input files and their SHA-256 checksums"),
      result.inputs.length === 0 ? note("None.") : html("table", {}, ...result.inputs.map(input))),
    html("div", {}, html("h4", {}, "Scenario, with defaults filled in"), html("pre", {}, result.scenario))));
}

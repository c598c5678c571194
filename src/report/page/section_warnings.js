// What each run and study was warned of, before any of its figures. A forecast has its verdict there.
{
  const warned = report.warnings.filter(({ path, warnings }) => warnings.length > 0 && !forecasts.some((forecast) => forecast.path === path));
  const list = ({ path, warnings }) => html("div", {},
    report.warnings.length > 1 && note(path), ...warnings.map((warning) => html("p", { class: "warning" }, warning)));
  if (warned.length > 0) section("warnings", "Warnings", ...warned.map(list));
}

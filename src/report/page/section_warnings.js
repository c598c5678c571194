// What each result was warned of, before any of its figures.
{
  const warned = report.warnings.filter(({ warnings }) => warnings.length > 0);
  const list = ({ path, warnings }) => html("div", {},
    report.warnings.length > 1 && note(path), ...warnings.map((warning) => html("p", { class: "warning" }, warning)));
  if (warned.length > 0) section("warnings", "Warnings", ...warned.map(list));
}

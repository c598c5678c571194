// How much each parameter of a sweep matters to each output.
for (const study of studiesOf("sweep")) {
  const { tables } = study;

  function indexCell(order, output, key) {
    const [value, low, high] = ["", "_q05", "_q95"].map((part) => tables[`sensitivity_${order}${part}`][output][key]);
    if (value === null) return "–";
    const x = (share) => 2 + 196 * Math.min(Math.max(share, 0), 1);
    return html("div", { class: "index" },
      svg("svg", { viewBox: "0 0 200 14", "aria-hidden": "true" },
        svg("rect", { class: "band", x: 2, width: 196, y: 1, height: 12, fill: COLOURS[0] }),
        svg("rect", { x: 2, width: x(value) - 2, y: 1, height: 12, fill: COLOURS[0] }),
        low !== null && svg("line", { x1: x(low), x2: x(high), y1: 7, y2: 7, stroke: COLOURS[4], "stroke-width": 3 })),
      value.toFixed(2), low !== null && ` (${low.toFixed(2)} to ${high.toFixed(2)})`);
  }

  function response(name, key, index) {
    const dots = tables.design.map((values, point) => [values[index], tables[name][point]])
      .filter(([, outputs]) => !outputs.includes(null))
      .map(([value, outputs]) => [value, outputs.reduce((sum, output) => sum + output) / outputs.length]);
    if (dots.length === 0) return null;
    const least = Math.min(...dots.map(([, mean]) => mean)), most = Math.max(...dots.map(([, mean]) => mean));
    return parameterChart(tables, index, `${outputTitle(tables, name)} against ${key}`, ({ left, top, floor, x }) => {
      const y = (mean) => floor - ((floor - top) * (mean - least)) / (most - least || 1);
      return [
        ...[least, most].map((mean) => svg("text", { x: left - 6, y: y(mean) + 4, "text-anchor": "end" }, shortNumber(mean))),
        dotPath(dots.map(([value, mean]) => [x(value), y(mean)]), 3)];
    });
  }

  const outputs = tables.output.flatMap((name, output) => [
    html("h4", {}, outputTitle(tables, name)),
    html("table", { class: "indices" }, tableRow("th", ["Parameter", "Alone", "With the others"]),
      ...tables.parameter.map((key, i) => tableRow("td", [key, indexCell("first_order", output, i), indexCell("total", output, i)]))),
    html("div", { class: "plots" }, ...tables.parameter.map((key, i) => response(name, key, i)))]);

  section(`sensitivity-${report.studies.indexOf(study)}`, "Which parameters matter", ...studyHeading(study), ...outputs,
    note("Each bar is a share of the output's variance: what the parameter explains alone (its first-order index),",
      "and all in which it has a part (its total index). Brackets hold 90% intervals. A dot is one point of the design."),
    studyScenario(study));
}

// The headline: a sentence and a few figures for each result.
{
  const keyFigure = (value, unit, ...captions) =>
    html("div", {}, html("b", {}, value, unit && html("small", {}, ` ${unit}`)), ...captions.filter(Boolean).map((caption) => html("span", {}, caption)));
  // An ensemble does not know its means to more than three digits.
  const rough = (value) => number(Number(value.toPrecision(3)));
  const likely = (low, high) => `${rough(low)} to ${rough(high)} in 90% of runs`;

  function finalFigure(result, name, factor, unit, caption) {
    const { mean, bands } = seriesOf(result, name);
    return keyFigure((bands ? rough : number)(mean.at(-1) * factor), unit, caption, bands && likely(bands.q05.at(-1) * factor, bands.q95.at(-1) * factor));
  }

  function story(result) {
    const { mean, ends_at_zero: gone } = seriesOf(result, "occupied");
    const first = mean[0] * result.cell_area, last = mean.at(-1) * result.cell_area;
    const several = result.replicates > 1, [from, to] = [first, last].map(several ? rough : (area) => number(area));
    const change = from === to ? `begins and ends at ${from} km²` : `${last > first ? "grows" : "shrinks"} from ${from} to ${to} km²`;
    return sentences(
      `From ${periodText(result.moments[0], result.moments.at(-1))} the occupied area ${change},`,
      several ? `on average over ${number(result.replicates)} simulated runs.` : "in one simulated run.",
      several && gone > 0 && `In ${percentText(gone)} of them, nothing is left at the end.`);
  }

  function summary(result) {
    const { overall, directions, unit } = result.spread, several = result.replicates > 1;
    const fastest = Math.max(...directions.map((direction) => direction.rate ?? 0));
    const toward = COMPASS[directions.findIndex((direction) => direction.rate === fastest)];
    return html("div", { class: "summary" }, heading(result),
      result.stopped_early && html("p", { class: "warning" }, "This run was stopped before its end."),
      html("p", {}, story(result)),
      html("div", { class: "figures" },
        finalFigure(result, "occupied", result.cell_area, "km²", "occupied at the end"),
        finalFigure(result, "total", 1, "", "individuals at the end"),
        overall.rate !== null && keyFigure(number(overall.rate), unit, "overall spread rate", several && likely(overall.q05, overall.q95)),
        fastest > 0 && keyFigure(capitalised(toward), "", "fastest front", `${number(fastest)} ${unit}${several ? " in the first run" : ""}`)));
  }

  const title = [...new Set(results.map((result) => result.name))].join(" · ");
  document.querySelector("h1").textContent = title;
  document.title = `${title}: invasion report`;
  section("summary", null, columns(results.map(summary)));
}

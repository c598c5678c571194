// The headline: a sentence and a few figures for each result.
{
  const likely = (low, high) => `${rough(low)} to ${rough(high)} in 90% of runs`;

  // A few large outbreaks can put the mean far above most runs, so the median leads.
  function finalFigure(result, name, factor, unit, caption) {
    const { mean, bands } = seriesOf(result, name), last = (values) => values.at(-1) * factor;
    if (!bands) return keyFigure(number(last(mean)), unit, caption);
    return keyFigure(rough(last(bands.median)), unit, `${caption} (median; mean ${rough(last(mean))})`, likely(last(bands.q05), last(bands.q95)));
  }

  function oneRun(first, last) {
    const [from, to] = [number(first), number(last)];
    return `${from === to ? `begins and ends at ${from}` : `${last > first ? "grows" : "shrinks"} from ${from} to ${to}`} km², in one simulated run.`;
  }

  function manyRuns({ replicates, trend: { area_grows: grows, area_shrinks: shrinks } }, first, last) {
    const [most, ...others] = [["grows", grows], ["shrinks", shrinks], ["ends as it began", 1 - grows - shrinks]]
      .filter(([, share]) => share * replicates > 0.5).sort((a, b) => b[1] - a[1]);
    const shares = [`${most[0]} in ${percentText(most[1])} of ${number(replicates)} simulated runs`,
      ...others.map(([verb, share]) => `${verb} in ${percentText(share)}`)];
    return `${new Intl.ListFormat("en-GB").format(shares)}: from a median of ${rough(first)} km² to one of ${rough(last)} km².`;
  }

  function trendText(result) {
    const { mean, bands, ends_at_zero: gone } = seriesOf(result, "occupied"), cells = bands?.median ?? mean;
    const ends = [cells[0] * result.cell_area, cells.at(-1) * result.cell_area];
    return sentences(
      `From ${periodText(result.moments[0], result.moments.at(-1))} the occupied area`,
      bands ? manyRuns(result, ...ends) : oneRun(...ends),
      bands && gone > 0 && `In ${percentText(gone)} of them, nothing is left at the end.`);
  }

  // Neighbouring directions that cannot be told apart are named by their middle.
  function fastestFigure({ directions, fastest, unit }) {
    if (fastest.length === 0) return null;
    const middle = fastest.length === 3 ? [fastest[1]] : fastest;
    return keyFigure(capitalised(middle.map((i) => COMPASS[i]).join(" to ")), "", "fastest front",
      `${number(Math.max(...middle.map((i) => directions[i].rate)))} ${unit}`);
  }

  function summary(result) {
    const { overall, unit } = result.spread, several = result.replicates > 1, crowded = result.trend.lost_crowding;
    return html("div", { class: "summary" }, heading(result),
      result.stopped_early && html("p", { class: "warning" }, "This run was stopped before its end."),
      html("p", {}, trendText(result)),
      html("div", { class: "figures" },
        finalFigure(result, "occupied", result.cell_area, "km²", "occupied at the end"),
        finalFigure(result, "total", 1, "", `${isOccupancy(result) ? "cells occupied" : "individuals"} at the end`),
        ...populationsOf(result).filter(({ species }) => species).map(({ name, species }) =>
          finalFigure(result, name, 1, "", `of another species, ${species}, at the end`)),
        overall.rate !== null && keyFigure(number(overall.rate), unit, `overall spread rate${several ? " (mean)" : ""}`, several && likely(overall.q05, overall.q95)),
        fastestFigure(result.spread),
        result.outcomes?.cost > 0 && keyFigure(money(result.outcomes.cost, several ? rough : number), "", `cost in all${hasReleases(result) ? ", with releases" : ""}${several ? " (mean)" : ""}`),
        crowded > 0 && keyFigure((several ? rough : number)(crowded), "", `movers${hasSpecies(result) ? " of any species" : ""} died for want of room${several ? " (mean)" : ""}`)));
  }

  section("summary", null, columns(results.map(summary)));
}

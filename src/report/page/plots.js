// Axes and marks for every plot, and the plots of the series over time.

const seriesOf = (result, name) => result.series.find((series) => series.name === name);
// The totals of kinds of host and of other species, each once.
const populationsOf = (...among) =>
  [...new Map(among.flatMap((result) => result.series).filter(({ host, species }) => host || species).map((series) => [series.name, series])).values()];
const populationTitle = ({ host, species }) => (host ? `Individuals on the host ${host}` : `Another species: ${species}`);
const hasSpecies = (...among) => populationsOf(...among).some(({ species }) => species);
const hasReleases = (result) => seriesOf(result, "cost")?.description.includes("releases");
// With a capacity of 1, a model counts occupied cells, and knows nothing of individuals.
function isOccupancy(result) {
  const [total, occupied] = ["total", "occupied"].map((name) => result.series?.find((series) => series.name === name)?.mean);
  return Boolean(total && occupied) && total.some((count) => count > 0) && total.every((count, i) => count === occupied[i]);
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step - 1e-9), last = Math.floor(high / step + 1e-9);
  return Array.from({ length: Math.max(last - first + 1, 0) }, (_, i) => (first + i) * step + 0);
}

// An axis between round figures that takes in the values. `place` runs from pixel `from` to pixel `to`.
function linearAxis(values, from, to) {
  const least = values.reduce((a, b) => Math.min(a, b)), most = values.reduce((a, b) => Math.max(a, b));
  const step = roundUp((most - least || 1) / 5);
  const low = Math.floor(least / step) * step, high = Math.max(Math.ceil(most / step) * step, low + step);
  return { ticks: multiples(low, high, step), place: (value) => from + ((to - from) * (value - low)) / (high - low) };
}

const valueGrid = ({ ticks, place }, left, right, textOf) => ticks.flatMap((value) => [
  svg("line", { class: "grid", x1: left, x2: right, y1: place(value), y2: place(value) }),
  svg("text", { x: left - 6, y: place(value) + 4, "text-anchor": "end" }, textOf(value))]);

const bottomTick = (x, floor, text) => [
  svg("line", { class: "grid", x1: x, x2: x, y1: floor, y2: floor + 5 }),
  svg("text", { x, y: floor + 18, "text-anchor": "middle" }, text)];

// One element, however many dots there are.
const dotPath = (dots, size) => svg("path", {
  class: "dots", d: dots.map(([x, y]) => `M${x.toFixed(1)},${y.toFixed(1)}h0`).join(""), stroke: COLOURS[0], "stroke-width": size });

// Pairs of a time and its label.
function timeTicks(from, to) {
  const span = to - from;
  if (!dated) return multiples(from, to, Math.max(roundUp(span / 6), 1)).map((step) => [step, shortNumber(step)]);
  if (span < 70)
    return multiples(from, to, Math.ceil(span / 4)).map((day) => [day, dayText(day, { day: "numeric", month: "short" })]);
  const monthOf = (day) => new Date(day * DAY).getUTCFullYear() * 12 + new Date(day * DAY).getUTCMonth();
  const step = [1, 2, 3, 6].find((months) => span / 30.5 / months <= 4) ?? 12 * Math.max(roundUp(span / 365.25 / 6), 1);
  const parts = step < 12 ? { month: "short", year: "numeric" } : { year: "numeric" };
  return multiples(monthOf(from), monthOf(to), step)
    .map((month) => new Date(0).setUTCFullYear(Math.floor(month / 12), month % 12, 1) / DAY)
    .filter((day) => day >= from - 1)
    .map((day) => [day, dayText(day, parts)]);
}

// Sections that show a time announce it, and plots mark it.
const clock = new EventTarget();

// Draws a series of every result into `box`.
function plot(box, name, factorOf = () => 1) {
  const lines = results.filter((result) => seriesOf(result, name)).map((result) => {
    const { mean, bands } = seriesOf(result, name), factor = factorOf(result);
    const point = (moment, i) => Object.fromEntries([["time", timeOf(moment)],
      ...["mean", "q05", "q25", "median", "q75", "q95"].map((key) => [key, (bands?.[key] ?? mean)[i] * factor])]);
    return { colour: colourOf(result), bands, points: result.moments.map(point).filter((_, i) => mean[i] !== null) };
  });
  const points = lines.flatMap((line) => line.points);
  const from = Math.min(...results.map((result) => timeOf(result.moments[0])));
  const to = Math.max(from + 1, ...results.map((result) => timeOf(result.moments.at(-1))));
  const start = name.startsWith("centroid") && points.length ? points[0].mean : 0;

  const left = start ? 72 : 48, right = 344, floor = 216;
  const x = (time) => left + ((right - left) * (time - from)) / (to - from);
  const values = linearAxis([start, ...points.flatMap(({ q05, mean, q95 }) => [q05, mean, q95])], floor, 10), y = values.place;
  const path = (list, key) => list.map((point) => `${x(point.time).toFixed(1)},${y(point[key]).toFixed(1)}`).join(" ");
  const cursor = svg("line", { class: "cursor", y1: 10, y2: floor, visibility: "hidden" });
  box.replaceChildren(svg("svg", { viewBox: "0 0 370 254", role: "img", "aria-label": `${name} over time` },
    ...valueGrid(values, left, right, start ? number : shortNumber),
    ...timeTicks(from, to).flatMap(([time, text]) => bottomTick(x(time), floor, text)),
    !dated && svg("text", { x: (left + right) / 2, y: floor + 34, "text-anchor": "middle" }, "step"),
    ...lines.filter((line) => line.bands).flatMap(({ colour, points: list }) => [["q05", "q95"], ["q25", "q75"]].map(([low, high]) =>
      svg("polygon", { class: "band", points: `${path(list, high)} ${path([...list].reverse(), low)}`, fill: colour }))),
    ...lines.map(({ colour, points: list }) => svg("polyline", { class: "line", points: path(list, "mean"), stroke: colour })),
    ...lines.filter((line) => line.bands).map(({ colour, points: list }) => svg("polyline", { class: "median", points: path(list, "median"), stroke: colour })),
    cursor));
  clock.addEventListener("time", ({ detail: time }) => fill(cursor, { x1: x(time), x2: x(time), visibility: "visible" }, []));
}

const chartFigure = (title, ...marks) =>
  html("figure", {}, html("h3", {}, title), svg("svg", { viewBox: "0 0 370 254", role: "img", "aria-label": title }, ...marks));

const BAND_KEYS = ["q05", "q25", "median", "q75", "q95"], BAND_SHARES = [0.05, 0.25, 0.5, 0.75, 0.95];

function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b), place = share * (sorted.length - 1), below = Math.floor(place);
  return sorted[below] + (place - below) * (sorted[Math.ceil(place)] - sorted[below]);
}

// Periods by their names. The bands belong to the last of them, and the known values to the first.
function bandChart(title, names, bands, known = []) {
  const left = 48, right = 344, floor = 216, first = names.length - bands.length;
  const x = (i) => left + ((right - left) * i) / Math.max(names.length - 1, 1);
  const values = linearAxis([0, ...known, ...bands.map(({ q95 }) => q95)], floor, 10), y = values.place;
  const points = (key) => bands.map((band, i) => `${x(first + i).toFixed(1)},${y(band[key]).toFixed(1)}`);
  const every = Math.ceil(names.length / (names.at(-1).length > 4 ? 4 : 7));
  return chartFigure(title, ...valueGrid(values, left, right, shortNumber),
    ...names.flatMap((name, i) => ((names.length - 1 - i) % every === 0 ? bottomTick(x(i), floor, name) : [])),
    ...[["q05", "q95"], ["q25", "q75"]].map(([low, high]) =>
      svg("polygon", { class: "band", points: [...points(high), ...points(low).reverse()].join(" "), fill: COLOURS[0] })),
    svg("polyline", { class: "line", points: points("median").join(" "), stroke: COLOURS[0] }),
    ...known.map((value, i) => svg("circle", { class: "found", cx: x(i), cy: y(value), r: 3 }, svg("title", {}, `${names[i]}: ${number(value)}`))));
}

// A line for each forecast, which has its column `at` in the tables, a name and a colour. The first lies on top.
// A square-root scale gives room to the small chances, which most cells have.
function reliabilityChart(tables, lines, unit) {
  const left = 48, right = 344, floor = 216, ticks = [0, 0.05, 0.2, 0.5, 1];
  const x = (share) => left + (right - left) * Math.sqrt(share), y = (share) => floor - (floor - 10) * Math.sqrt(share);
  const line = ({ at, name, colour }) => {
    const bins = tables.reliability_cells.map((cells, bin) => [cells[at], tables.reliability_expected[bin][at], tables.reliability_observed[bin][at]])
      .filter(([cells]) => cells > 0).map(([cells, expected, observed]) => [x(expected / cells), y(observed / cells), cells]);
    return [svg("polyline", { class: "line", points: bins.map(([cx, cy]) => `${cx},${cy}`).join(" "), stroke: colour, opacity: 0.8 }),
      ...bins.map(([cx, cy, cells]) => svg("circle", { cx, cy, r: 2.5, fill: colour }, svg("title", {}, `${name}: ${number(cells)} ${unit}`)))];
  };
  return chartFigure("Share recorded, by the chance given", ...valueGrid({ ticks, place: y }, left, right, percentText),
    ...ticks.flatMap((share) => bottomTick(x(share), floor, percentText(share))),
    svg("text", { x: (left + right) / 2, y: floor + 34, "text-anchor": "middle" }, "chance given"),
    svg("line", { class: "cursor", x1: x(0), y1: y(0), x2: x(1), y2: y(1) }), ...lines.toReversed().flatMap(line));
}

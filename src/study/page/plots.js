// Plots of the series, and the rose of spread rates.

const COMPASS = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];
const POINTS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];

const seriesOf = (result, name) => result.series.find((series) => series.name === name);

function multiples(low, high, step) {
  const first = Math.ceil(low / step - 1e-9), last = Math.floor(high / step + 1e-9);
  return Array.from({ length: Math.max(last - first + 1, 0) }, (_, i) => (first + i) * step + 0);
}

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

// Draws a series of every result into `box`, and returns a function that marks a time on it.
function plot(box, name, factorOf = () => 1) {
  const lines = results.filter((result) => seriesOf(result, name)).map((result) => {
    const { mean, low = mean, high = mean } = seriesOf(result, name), factor = factorOf(result);
    const points = result.moments.map((moment, i) => mean[i] !== null &&
      { time: timeOf(moment), mean: mean[i] * factor, low: low[i] * factor, high: high[i] * factor });
    return { ink: inkOf(result), points: points.filter(Boolean) };
  });
  const points = lines.flatMap((line) => line.points);
  const from = Math.min(...results.map((result) => timeOf(result.moments[0])));
  const to = Math.max(from + 1, ...results.map((result) => timeOf(result.moments.at(-1))));
  const start = name.startsWith("centroid") && points.length ? points[0].low : 0;
  const least = points.reduce((value, point) => Math.min(value, point.low, point.mean), start);
  const most = points.reduce((value, point) => Math.max(value, point.high, point.mean), start);
  const step = roundUp((most - least || 1) / 5);
  const bottom = Math.floor(least / step) * step, top = Math.max(Math.ceil(most / step) * step, bottom + step);

  const left = start ? 72 : 48, right = 344, floor = 216;
  const x = (time) => left + ((right - left) * (time - from)) / (to - from);
  const y = (value) => floor - ((floor - 10) * (value - bottom)) / (top - bottom);
  const path = (list, key) => list.map((point) => `${x(point.time).toFixed(1)},${y(point[key]).toFixed(1)}`).join(" ");
  const cursor = svg("line", { class: "cursor", y1: 10, y2: floor, visibility: "hidden" });
  box.replaceChildren(svg("svg", { viewBox: "0 0 370 254", role: "img", "aria-label": `${name} over time` },
    ...multiples(bottom, top, step).flatMap((value) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, start ? number(value) : shortNumber(value))]),
    ...timeTicks(from, to).flatMap(([time, text]) => [
      svg("line", { class: "grid", x1: x(time), x2: x(time), y1: floor, y2: floor + 5 }),
      svg("text", { x: x(time), y: floor + 18, "text-anchor": "middle" }, text)]),
    !dated && svg("text", { x: (left + right) / 2, y: floor + 34, "text-anchor": "middle" }, "step"),
    ...lines.flatMap(({ ink, points: list }) => [
      svg("polygon", { points: `${path(list, "high")} ${path([...list].reverse(), "low")}`, fill: ink, opacity: 0.16 }),
      svg("polyline", { points: path(list, "mean"), fill: "none", stroke: ink, "stroke-width": 2, "stroke-linejoin": "round" })]),
    cursor));
  return (time) => fill(cursor, { x1: x(time), x2: x(time), visibility: "visible" }, []);
}

// Roses in the same unit share a scale.
function rose(result) {
  const { unit, directions } = result.spread;
  const rates = results.filter((other) => other.spread.unit === unit)
    .flatMap((other) => other.spread.directions.map((direction) => direction.rate ?? 0));
  const ring = roundUp((Math.max(...rates) || 1) / 4);
  const rings = multiples(ring, Math.max(...rates, ring / 2) + ring * 0.999, ring);
  const radius = (rate) => (130 * rate) / rings.at(-1);
  const at = (length, turns) => [length * Math.sin((turns * Math.PI) / 4), -length * Math.cos((turns * Math.PI) / 4)];
  const petal = ({ rate }, i) => rate > 0 && svg("path", {
    d: `M0,0 L${at(radius(rate), i - 0.46)} A${radius(rate)},${radius(rate)} 0 0 1 ${at(radius(rate), i + 0.46)} Z`,
    fill: inkOf(result), opacity: 0.6,
  }, svg("title", {}, `${COMPASS[i]}: ${number(rate)} ${unit}`));
  return svg("svg", { viewBox: "-160 -160 320 320", role: "img", "aria-label": "Spread rate by direction" },
    ...rings.map((rate) => svg("circle", { class: "grid", r: radius(rate) })),
    ...directions.map(petal),
    ...rings.map((rate) => {
      const [x, y] = at(radius(rate), 3.5);
      return svg("text", { x, y: y + 4, "text-anchor": "middle", stroke: "#fff", "stroke-width": 3, "paint-order": "stroke" }, number(rate));
    }),
    ...POINTS.map((point, i) => {
      const [x, y] = at(146, i);
      return svg("text", { x, y: y + 4, "text-anchor": "middle" }, point);
    }));
}

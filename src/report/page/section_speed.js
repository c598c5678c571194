// Spread rates: a rose diagram and a table for each result.
{
  const POINTS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];

  // Roses in the same unit share a scale.
  function rose(result) {
    const { unit, directions } = result.spread;
    const rates = results.filter((other) => other.spread.unit === unit)
      .flatMap((other) => other.spread.directions.map((direction) => direction.rate ?? 0));
    const ring = roundUp((Math.max(...rates) || 1) / 4);
    const rings = multiples(ring, Math.max(...rates, ring / 2) + ring * 0.999, ring);
    const radius = (rate) => (130 * rate) / rings.at(-1);
    const at = (length, turns) => [length * Math.sin((turns * Math.PI) / 4), -length * Math.cos((turns * Math.PI) / 4)];
    const sector = ({ rate }, i) => rate > 0 && svg("path", {
      d: `M0,0 L${at(radius(rate), i - 0.46)} A${radius(rate)},${radius(rate)} 0 0 1 ${at(radius(rate), i + 0.46)} Z`,
      fill: colourOf(result), opacity: 0.6,
    }, svg("title", {}, `${COMPASS[i]}: ${number(rate)} ${unit}`));
    return svg("svg", { viewBox: "-160 -160 320 320", role: "img", "aria-label": "Spread rate by direction" },
      ...rings.map((rate) => svg("circle", { class: "grid", r: radius(rate) })),
      ...directions.map(sector),
      ...rings.map((rate) => {
        const [x, y] = at(radius(rate), 3.5);
        return svg("text", { x, y: y + 4, "text-anchor": "middle", stroke: "#fff", "stroke-width": 3, "paint-order": "stroke" }, number(rate));
      }),
      ...POINTS.map((point, i) => {
        const [x, y] = at(146, i);
        return svg("text", { x, y: y + 4, "text-anchor": "middle" }, point);
      }));
  }

  function speeds(result) {
    const { overall, directions, unit } = result.spread;
    const row = (name, fit, attributes) => tableRow("td",
      [name, number(fit.rate), fit.rate === null ? "too little spread or room to tell" : periodText(fit.from, fit.to)], attributes);
    return html("div", {}, heading(result), html("div", { class: "spread" },
      directions.length > 0 && rose(result),
      html("table", {}, tableRow("th", ["Direction", unit, "Period"]), row("Overall", overall, { class: "overall" }),
        ...directions.map((fit, i) => row(capitalised(COMPASS[i]), fit)))));
  }

  section("speed", "How fast it moves", columns(results.map(speeds)), note(
    `The overall rate is the growth in radius of a circle as large as the occupied area${ensembles ? ", averaged over the runs" : ""}.`,
    `A direction's rate follows the farthest cell ${ensembles ? "that half of the runs have " : ""}reached in that sector, measured from`,
    "the centre of the first outbreak; long jumps and patchy habitat can put it above the overall rate.",
    "Each is the slope of a straight line through the period shown, which ends early if the invasion runs out of map.",
    "The summary names a fastest front only if it gains on the others steadily."));
}

// Where the traps go: what to do, the sites on a map, and the gain from each further trap.
for (const design of designs) {
  const { goal, traps, visits, cost, score_without: without, interval, lead, validated, traps_for_90: most } = design.headline;
  const placements = { design: "This design", by_risk: "By risk", lattice: "On a lattice", random: "At random" };
  const measure = {
    detection: { title: "Chance of a detection", text: percentText, says: "The chance of detecting the species is then" },
    time: { title: "Step of first detection", text: number, says: "The mean step of first detection is then" },
    size: { title: "Area at first detection, km²", text: number, says: "The mean area at first detection, in km², is then" },
    "new-cells": { title: "New cells found", text: number, says: "The mean number of new cells found is then" },
  }[goal] ?? { title: "Score", text: number, says: "The score is then" };
  const estimate = ({ mean, low, high }) => measure.text(mean) +
    (low === null || measure.text(low) === measure.text(high) ? "" : ` (${measure.text(low)} to ${measure.text(high)})`);
  const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

  function advice() {
    const named = (test) => new Intl.ListFormat("en-GB", { type: "disjunction" })
      .format(Object.keys(lead).filter((key) => test(lead[key])).map((key) => placements[key].toLowerCase()));
    const [beaten, better, unclear] = [({ low }) => low > 0, ({ high }) => high < 0, ({ low, high }) => !(low > 0 || high < 0)].map(named);
    return sentences(
      `Set ${count(traps, "trap")} at the ${traps === 1 ? "site" : "sites"} below, for ${count(visits, "visit")} each${cost > 0 ? `, at a cost of ${money(cost)}` : ""}.`,
      `${measure.says} ${estimate(interval.design)}, against ${measure.text(without)} without them.`,
      beaten && `That is significantly better than placing them ${beaten}.`,
      unclear && `It is not significantly better than placing them ${unclear}.`,
      better && `Placing them ${better} does better, so choose again on more replicates.`,
      most < traps && `90% of the gain comes from the first ${count(most, "trap")}.`);
  }

  function map() {
    if (!mapOf(design, "probability")) return null;
    // Their discs would pass for traps.
    if (design.overlay) design.overlay.marks.introduction = [];
    const scale = scaleOf("probability", [design]), figure = stillMap(design, "probability", scale, Infinity, "The sites, over the chance of a new infestation");
    const [west, north, across, down] = design.picture.view, radius = Math.max(1.5, Math.min(5, 45 / Math.sqrt(traps)));
    const dot = (rank, attributes) => svg("circle", { r: rank < most ? radius : 0.7 * radius, fill: rank < most ? "#fff" : "#9fd8ff", stroke: "#000", ...attributes });
    figure.querySelector(".sheet").append(svg("svg", { class: "overlay sites", "aria-hidden": "true" },
      ...design.sites.slice(0, 20000).map(([x, y], rank) => dot(rank, { cx: `${(100 * (x - west)) / across}%`, cy: `${(100 * (y - north)) / down}%` }))));
    const key = (sign, text) => html("span", {}, svg("svg", { viewBox: "0 0 26 20" }, sign), text), middle = { cx: 13, cy: 10 };
    const isKnown = mapOf(design, "known")?.frames[0].low != null;
    return html("div", {}, figure, mapLegend(scale, html("div", { class: "overlay-keys" },
      key(dot(0, middle), most < traps ? `The first ${count(most, "trap")}` : "Trap"), most < traps && key(dot(traps, middle), "The rest"),
      isKnown && key(svg("rect", { width: 26, height: 20, fill: cssColour(RECORDED_COLOUR) }), "Known already"))));
  }

  function gainChart() {
    const left = 48, right = 344, floor = 216, { trap, trap_score: scores, placement_traps: counts } = design.tables;
    const lines = Object.keys(placements).map((key, i) => {
      const end = [counts[i], interval[key].mean], points = scores.flatMap((row, at) => (row[i] === null || trap[at] + 1 === end[0] ? [] : [[trap[at] + 1, row[i]]]));
      return { end, colour: COLOURS[i], points: key === "lattice" ? [] : [[0, without], ...points, end] };
    });
    const across = linearAxis([0, ...counts], left, right), values = linearAxis([0, without, ...lines.map(({ end }) => end[1])], floor, 10);
    return html("div", {}, chartFigure(`${measure.title}, by the number of traps`, ...valueGrid(values, left, right, measure.text),
      ...across.ticks.filter(Number.isInteger).flatMap((tick) => bottomTick(across.place(tick), floor, shortNumber(tick))),
      svg("text", { x: (left + right) / 2, y: floor + 34, "text-anchor": "middle" }, "traps"),
      ...lines.toReversed().flatMap(({ end, colour, points }) => [
        svg("polyline", { class: "line", points: points.map(([x, y]) => `${across.place(x).toFixed(1)},${values.place(y).toFixed(1)}`).join(" "), stroke: colour }),
        svg("circle", { cx: across.place(end[0]), cy: values.place(end[1]), r: 3.5, fill: colour })])));
  }

  const table = html("table", { class: "placements" },
    tableRow("th", ["", "Traps", measure.title, ...(validated ? [`Reached of ${number(design.headline.validation_cells)} cells found later`] : [])]),
    ...Object.entries(placements).map(([key, title], i) => tableRow("td", [
      html("span", {}, html("i", { class: "swatch", style: `background:${COLOURS[i]}` }), title),
      number(design.tables.placement_traps[i]), estimate(interval[key]), ...(validated ? [number(validated[key])] : [])])));

  section(`design-${designs.indexOf(design)}`, "Where to put the traps", html("div", { class: "finding" }, html("p", {}, advice())),
    html("div", { class: "design" }, map(), html("div", {}, gainChart(), table)),
    note(`The sites were chosen from ${count(design.headline.candidates, "candidate")} on ${count(design.replicates, "run")}, and are scored on as many others.`,
      "Brackets hold the 95% intervals of those means, which say nothing of errors in the model.",
      goal !== "detection" && goal !== "new-cells" && "A run that is never detected counts as detected at its end."),
    html("p", { class: "note" }, `${design.name}, from ${design.path}`), studyScenario(design));
}

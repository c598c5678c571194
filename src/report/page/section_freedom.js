// What clear surveys prove, and how often a rule that stops after them is wrong.
{
  const estimate = ({ mean, low, high }) => percentText(mean) + (low === null ? "" : ` (${percentText(low)} to ${percentText(high)})`);
  const clearSurveys = (count) => `${number(count)} clear survey${count === 1 ? "" : "s"}`;

  function freedomText({ survey_steps: steps, by_stopping_rule: byRule, none, all, clear_for_95: for95, clear_for_99: for99 }) {
    const further = for99 === null ? `Even ${clearSurveys(steps)} would not give 99%.` : `For 99%, wait for ${number(for99)}.`;
    return sentences(
      for95 === null ? `Do not declare it gone: no run of up to ${clearSurveys(steps)} makes that 95% sure.`
        : for95 === 0 ? "It is gone with a chance of at least 95%, even without clear surveys."
          : `Declare it gone after ${clearSurveys(for95)} in a row: that is ${byRule ? "right in at least 95% of runs" : "at least 95% sure"}.`,
      for95 !== null && for99 !== for95 && further,
      `The chance that none is left at the end is ${estimate(none)}`
        + (steps > 0 && all.mean !== null ? `, and ${estimate(all)} if the last ${steps === 1 ? "survey finds" : `${number(steps)} surveys find`} nothing.` : "."));
  }

  function stopText(result, [entry, stop]) {
    if (stop.step === null) return `${entry} never stops.`;
    return result.replicates > 1
      ? `${entry} stops in ${percentText(stop.probability)} of runs, half of them by ${arrivalTime(stop)}. The species is still there then in ${estimate(stop.still_present)} of those.`
      : `${entry} stops by ${arrivalTime(stop)}, ${stop.still_present.mean > 0 ? "while the species is still there" : "with none left"}.`;
  }

  function chart(result, title, values, band, aim) {
    const left = 48, right = 344, floor = 216, { clear } = result.tables;
    const rows = clear.map((_, i) => i).filter((i) => values[i] !== null);
    if (rows.length === 0) return null;
    const across = linearAxis([0, clear[rows.at(-1)]], left, right);
    const chances = linearAxis([aim, Math.round(aim), ...rows.flatMap((i) => [values[i], band?.[0][i] ?? values[i]])], floor, 10);
    const points = (list) => rows.filter((i) => list[i] !== null).map((i) => `${across.place(clear[i]).toFixed(1)},${chances.place(list[i]).toFixed(1)}`);
    return chartFigure(title, ...valueGrid(chances, left, right, percentText),
      ...across.ticks.filter(Number.isInteger).flatMap((tick) => bottomTick(across.place(tick), floor, shortNumber(tick))),
      svg("text", { x: (left + right) / 2, y: floor + 34, "text-anchor": "middle" }, "clear surveys in a row"),
      svg("line", { class: "cursor", x1: left, x2: right, y1: chances.place(aim), y2: chances.place(aim) }),
      band && svg("polygon", { class: "band", points: [...points(band[1]), ...points(band[0]).reverse()].join(" "), fill: colourOf(result) }),
      svg("polyline", { class: "line", points: points(values).join(" "), stroke: colourOf(result) }));
  }

  function part(result) {
    const { freedom, stops = {} } = result.outcomes, { tables } = result;
    return html("div", {}, heading(result),
      html("div", { class: "finding" }, freedom && html("p", {}, freedomText(freedom)),
        ...Object.entries(stops).map((stop) => html("p", {}, stopText(result, stop)))),
      freedom?.none.mean > 0 && html("div", { class: "plots" },
        chart(result, "Chance of freedom, if the last surveys are clear", tables.freedom, [tables.freedom_low, tables.freedom_high], 0.95),
        chart(result, "Chance of declaring it wrongly, at the first such run", tables.declared_wrongly, null, 0.05)));
  }

  const surveyed = results.filter(({ outcomes }) => outcomes?.freedom || outcomes?.stops);
  if (surveyed.length > 0)
    section("freedom", "When to declare it gone", ...surveyed.map(part),
      ensembles && note("A survey here is a step with any surveys. Brackets and bands hold 95% intervals.",
        "The second chart is of a rule that declares as soon as so many are clear, however early that is."));
}

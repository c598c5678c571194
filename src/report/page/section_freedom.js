// What clear surveys prove, and how often a rule that stops after them is wrong.
{
  const estimate = ({ mean, low, high }) => percentText(mean) + (low === null ? "" : ` (${percentText(low)} to ${percentText(high)})`);
  const clearSurveys = (count) => `${number(count)} clear survey${count === 1 ? "" : "s"}`;

  const lastClear = (count) => (count === 1 ? "the last survey is clear" : `the last ${number(count)} surveys are clear`);

  function furtherText(freedom, name) {
    const count = freedom[`${name}_for_99`];
    if (count === freedom[`${name}_for_95`]) return "That holds for 99% too.";
    if (count !== null) return name === "clear" ? `It is at least 99% if ${lastClear(count)}.` : `For 99%, wait for ${number(count)}.`;
    return freedom.too_few_replicates.includes(`${name}_for_99`) ? "It takes more runs to show 99%." : "99% is not reached.";
  }

  function ruleText(freedom) {
    const count = freedom.in_a_row_for_95;
    if (count !== null)
      return sentences(`Declare it gone after ${clearSurveys(count)}${count > 1 ? " in a row" : ""}: at least 95% of such declarations are right.`, furtherText(freedom, "in_a_row"));
    if (freedom.too_few_replicates.includes("in_a_row_for_95"))
      return "Do not rely on clear surveys yet: these runs are too few to show that any number of them in a row is 95% sure. Run more replicates.";
    return sentences("Do not declare it gone as soon as surveys are clear: in these runs, no number of them in a row is 95% sure.",
      freedom.by_stopping_rule && "Try a higher stop_after_clear, or more effort.");
  }

  function endText(freedom) {
    const { survey_steps: steps, none, all, clear_for_95: count } = freedom;
    const chances = `The chance that none is left at the end is ${estimate(none)}${steps > 0 ? `, and ${estimate(all)} if ${lastClear(steps)}` : ""}.`;
    if (freedom.by_stopping_rule) return chances;
    if (count === null)
      return sentences(chances, freedom.too_few_replicates.includes("clear_for_95") ? "It takes more runs to show 95%." : "Clear surveys do not bring it to 95%.");
    return sentences(chances, count === 0 ? "It is at least 95% before any survey is counted." : `It is at least 95% if ${lastClear(count)}.`, furtherText(freedom, "clear"));
  }

  function stopText(result, [entry, stop]) {
    if (stop.step === null) return `${entry} never stops.`;
    return result.replicates > 1
      ? `${entry} stops in ${percentText(stop.probability)} of runs, half of them by ${arrivalTime(stop)}. The species is still there then in ${estimate(stop.still_present)} of those.`
      : `${entry} stops by ${arrivalTime(stop)}, ${stop.still_present.mean > 0 ? "while the species is still there" : "with none left"}.`;
  }

  function chart(result, title, name, aim, most = Infinity) {
    const left = 48, right = 344, floor = 216, { tables } = result, { clear } = tables;
    const values = tables[name], band = [tables[`${name}_low`], tables[`${name}_high`]];
    const rows = clear.map((_, i) => i).filter((i) => values[i] !== null && i <= most);
    if (rows.length < 2) return null;
    const across = linearAxis([0, clear[rows.at(-1)]], left, right);
    const chances = linearAxis([aim, Math.round(aim), ...rows.flatMap((i) => band.map((end) => end[i] ?? values[i]))], floor, 10);
    const points = (list) => rows.filter((i) => list[i] !== null).map((i) => `${across.place(clear[i]).toFixed(1)},${chances.place(list[i]).toFixed(1)}`);
    return chartFigure(title, ...valueGrid(chances, left, right, percentText),
      ...across.ticks.filter(Number.isInteger).flatMap((tick) => bottomTick(across.place(tick), floor, shortNumber(tick))),
      svg("text", { x: (left + right) / 2, y: floor + 34, "text-anchor": "middle" }, "clear surveys in a row"),
      svg("line", { class: "cursor", x1: left, x2: right, y1: chances.place(aim), y2: chances.place(aim) }),
      svg("polygon", { class: "band", points: [...points(band[1]), ...points(band[0]).reverse()].join(" "), fill: colourOf(result) }),
      svg("polyline", { class: "line", points: points(values).join(" "), stroke: colourOf(result) }));
  }

  function part(result) {
    const { freedom, stops = {} } = result.outcomes;
    return html("div", {}, heading(result),
      html("div", { class: "finding" }, freedom && html("p", {}, ruleText(freedom)), freedom && html("p", {}, endText(freedom)),
        ...Object.entries(stops).map((stop) => html("p", {}, stopText(result, stop)))),
      freedom?.none.mean > 0 && html("div", { class: "plots" },
        chart(result, "Chance of declaring it wrongly", "declared_wrongly", 0.05),
        !freedom.by_stopping_rule && chart(result, "Chance of freedom at the end", "freedom", 0.95, freedom.survey_steps)));
  }

  const surveyed = results.filter(({ outcomes }) => outcomes?.freedom || outcomes?.stops);
  if (surveyed.length > 0)
    section("freedom", "When to declare it gone", ...surveyed.map(part),
      ensembles && note("A survey here is a step with any surveys. Brackets and bands hold 95% intervals.",
        "A number of surveys is named only if its whole interval reaches the aim. The chances are those of this scenario: they leave out any place or way of arrival that it lacks.",
        "After a find that the scenario does not start from, run it again from that find."));
}

// What a search for the best plan found: outcome against cost, and the winner for each budget.
for (const study of studiesOf("search")) {
  const { goal, budget_key: budgetKey, best, plans, runs, replicates, tried } = study.search;
  const title = goalTitle(goal), keys = study.tables.parameter;
  const winners = best.map((winner, i) => ({ ...winner, number: String(i + 1) }));

  function chart() {
    const dots = tried.filter((dot) => !dot.includes(null));
    const scored = winners.filter(({ cost, outcome }) => cost.mean !== null && outcome.mean !== null);
    const ends = (name) => scored.flatMap((winner) => Object.values(winner[name])).filter((value) => value !== null);
    const left = 64, right = 730, top = 26, floor = 340;
    const costs = linearAxis([0, ...dots.map(([cost]) => cost), ...ends("cost")], left, right);
    const outcomes = linearAxis([0, ...dots.map(([, outcome]) => outcome), ...ends("outcome")], floor, top);
    const x = costs.place, y = outcomes.place;
    const interval = (x1, y1, x2, y2) => svg("line", { class: "interval", x1, y1, x2, y2, stroke: COLOURS[1] });
    const mark = ({ cost, outcome }) => svg("g", { class: "winner" },
      cost.low !== null && interval(x(cost.low), y(outcome.mean), x(cost.high), y(outcome.mean)),
      outcome.low !== null && interval(x(cost.mean), y(outcome.low), x(cost.mean), y(outcome.high)),
      svg("circle", { cx: x(cost.mean), cy: y(outcome.mean), r: 4, fill: COLOURS[1] }));
    // Budgets that are not used up have the same winner, whose numbers then share a label.
    const together = (a, b) => Math.hypot(x(a.cost.mean) - x(b.cost.mean), y(a.outcome.mean) - y(b.outcome.mean)) < 1;
    const labels = scored.filter((winner) => scored.find((other) => together(winner, other)) === winner).map((winner) => {
      const at = x(winner.cost.mean), side = at > (left + right) / 2 ? -1 : 1;
      return svg("text", { class: "number", x: at + 7 * side, y: y(winner.outcome.mean) - 8, "text-anchor": side < 0 ? "end" : "start" },
        scored.filter((other) => together(winner, other)).map((other) => other.number).join(", "));
    });
    return svg("svg", { class: "search", viewBox: "0 0 760 384", role: "img", "aria-label": `${title} against cost` },
      ...valueGrid(outcomes, left, right, shortNumber),
      ...costs.ticks.flatMap((cost) => bottomTick(x(cost), floor, shortNumber(cost))),
      svg("text", { x: 0, y: 12 }, title),
      svg("text", { x: (left + right) / 2, y: floor + 38, "text-anchor": "middle" }, report.words.currency ? `Cost, in ${report.words.currency}` : "Cost"),
      dotPath(dots.map(([cost, outcome]) => [x(cost), y(outcome)]), 5),
      svg("polyline", { class: "line", points: scored.map(({ cost, outcome }) => `${x(cost.mean)},${y(outcome.mean)}`).join(" "), stroke: COLOURS[1] }),
      ...scored.map(mark),
      ...labels);
  }

  const exact = (value) => value?.toLocaleString("en", { maximumSignificantDigits: 10 }) ?? "–";
  const estimate = ({ mean, low, high }, text) =>
    text(mean) + (low === null || text(low) === text(high) ? "" : ` (${text(low)} to ${text(high)})`);
  const budgeted = winners.some(({ budget }) => budget !== null);
  const table = html("table", { class: "winners" },
    tableRow("th", ["Winner", ...(budgeted ? [budgetKey] : []), ...keys, title, "Cost"]),
    ...winners.map((winner) => tableRow("td", [winner.number, ...(budgeted ? [money(winner.budget, exact)] : []),
      ...keys.map((key) => exact(winner.parameters[key])), estimate(winner.outcome, (value) => goalText(goal, value)), estimate(winner.cost, money)])));

  section(`search-${report.studies.indexOf(study)}`, winners.length > 1 ? "The best plan for each budget" : "The best plan",
    ...studyHeading(study), chart(),
    note(`The blue dots are the ${exact(plans)} plans that were tried in ${exact(runs)} runs, each at its means over the runs that the search gave it.`,
      "Plans with the same means share a dot.", `A numbered winner is at its means over ${exact(replicates)} fresh runs.`,
      replicates > 1 && "Bars and brackets hold the 95% intervals of those means."),
    table,
    ...winners.map((winner, i) => scenarioText(`Scenario of winner ${winner.number}`, study.tables.winner_scenario[i])),
    studyScenario(study));
}

// What a search for the best plan found: outcome and chance of eradication against cost, and the winner for each budget.
for (const study of studiesOf("search")) {
  const { goal, budget_key: budgetKey, best, closest = [], eradication_target: target, plans, runs, replicates, tried } = study.search;
  const title = goalTitle(goal), keys = study.tables.parameter;
  const chosen = [...best, ...closest].sort((a, b) => a.number - b.number);
  const nameOfPlan = (plan) => (best.includes(plan) ? String(plan.number) : "closest");

  // Of a plan's `outcome` or `eradication`.
  function chart(measure, heading, kind) {
    const isChance = measure === "eradication" || goal.startsWith("chance");
    const dots = tried.map((plan) => [plan.cost, plan[measure]]).filter((dot) => !dot.includes(null));
    const isScored = (plan) => plan.cost.mean !== null && plan[measure].mean !== null;
    const scored = chosen.filter(isScored), ties = scored.flatMap((plan) => plan.ties).filter(isScored);
    const ends = (name) => [...scored.flatMap((plan) => Object.values(plan[name])), ...ties.map((tie) => tie[name].mean)].filter((value) => value !== null);
    const left = 64, right = 730, top = 26, floor = 340;
    const costs = linearAxis([0, ...dots.map(([cost]) => cost), ...ends("cost")], left, right);
    const values = linearAxis(isChance ? [0, 1] : [0, ...dots.map(([, value]) => value), ...ends(measure)], floor, top);
    const x = costs.place, y = values.place, placeOf = (plan) => [x(plan.cost.mean), y(plan[measure].mean)];
    const colour = (plan) => (best.includes(plan) ? COLOURS[1] : COLOURS[6]);
    const mark = (plan) => {
      const { cost, [measure]: value } = plan, [cx, cy] = placeOf(plan);
      const interval = (x1, y1, x2, y2) => svg("line", { class: "interval", x1, y1, x2, y2, stroke: colour(plan) });
      return svg("g", { class: best.includes(plan) ? "winner" : "closest" },
        cost.low !== null && interval(x(cost.low), cy, x(cost.high), cy),
        value.low !== null && interval(cx, y(value.low), cx, y(value.high)),
        svg("circle", { cx, cy, r: 4, fill: colour(plan) }));
    };
    // Budgets that are not used up have the same winner, whose numbers then share a label.
    const together = (a, b) => Math.hypot(...placeOf(a).map((at, i) => at - placeOf(b)[i])) < 1;
    const labels = scored.filter((plan) => scored.find((other) => together(plan, other)) === plan).map((plan) => {
      const [at, height] = placeOf(plan), side = at > (left + right) / 2 ? -1 : 1;
      return svg("text", { class: "number", x: at + 7 * side, y: height - 8, "text-anchor": side < 0 ? "end" : "start" },
        [...new Set(scored.filter((other) => together(plan, other)).map(nameOfPlan))].join(", "));
    });
    const targetLine = measure === "eradication" && target && svg("g", { class: "target" },
      svg("line", { class: "cursor", x1: left, x2: right, y1: y(target), y2: y(target) }),
      svg("text", { x: left + 4, y: y(target) + (target < 0.1 ? -5 : 14) }, `target, ${percentText(target)}`));
    return svg("svg", { class: kind, viewBox: "0 0 760 384", role: "img", "aria-label": `${heading} against cost` },
      ...valueGrid(values, left, right, isChance ? percentText : shortNumber),
      ...costs.ticks.flatMap((cost) => bottomTick(x(cost), floor, shortNumber(cost))),
      svg("text", { x: 0, y: 12 }, heading),
      svg("text", { x: (left + right) / 2, y: floor + 38, "text-anchor": "middle" }, report.words.currency ? `Cost, in ${report.words.currency}` : "Cost"),
      targetLine,
      dotPath(dots.map(([cost, value]) => [x(cost), y(value)]), 5),
      svg("polyline", { class: "line", points: best.filter(isScored).map((plan) => placeOf(plan).join()).join(" "), stroke: COLOURS[1] }),
      ...ties.map(placeOf).map(([cx, cy]) => svg("circle", { class: "tie", cx, cy, r: 4, fill: "none", stroke: COLOURS[1] })),
      ...scored.map(mark),
      ...labels);
  }

  const aboutEradication = Boolean(target) || goal === "chance of persistence";
  const eradicates = aboutEradication || tried.some((plan) => plan.eradication > 0) || chosen.some((plan) => plan.eradication.mean > 0);
  // Those two goals would only repeat the cost, or mirror the chance of eradication.
  const ownOutcome = goal !== "cost" && goal !== "chance of persistence";
  const charts = [(ownOutcome || !eradicates) && chart("outcome", title, "search"), eradicates && chart("eradication", "Chance of eradication", "eradication")];

  const budgeted = chosen.some(({ budget }) => budget !== null);
  const headings = (first) => tableRow("th", [first, ...(budgeted ? [budgetKey] : []), ...keys, ...(goal === "cost" ? [] : [title]), "Cost",
    ...(eradicates ? ["Chance of eradication"] : [])]);
  const row = (name, plan) => tableRow("td", [name, ...(budgeted ? [money(plan.budget, exactNumber)] : []),
    ...keys.map((key) => exactNumber(plan.parameters[key])), ...(goal === "cost" ? [] : [estimateText(plan.outcome, (value) => goalText(goal, value))]),
    estimateText(plan.cost, money), ...(eradicates ? [estimateText(plan.eradication, percentText)] : [])]);
  const tieRows = best.flatMap((winner) => winner.ties.map((tie) => row(String(winner.number), tie)));
  const untested = best.reduce((sum, winner) => sum + winner.untested, 0);

  section(`search-${report.studies.indexOf(study)}`, best.length === 0 ? "The closest plan" : chosen.length > 1 ? "The best plan for each budget" : "The best plan",
    ...studyHeading(study), ...(aboutEradication ? charts.toReversed() : charts),
    note(`The blue dots are the ${exactNumber(plans)} plans that were tried in ${exactNumber(runs)} runs, each at its score over the runs that the search gave it.`,
      "Plans with the same score share a dot.", best.length > 0 && `A numbered winner is at its score over ${exactNumber(replicates)} fresh runs.`,
      closest.length > 0 && "Where no plan reaches the target, the closest is black.", tieRows.length > 0 && "A ring is a plan that ties with a winner.",
      replicates > 1 && "Bars and brackets hold 95% intervals."),
    html("table", { class: "winners" }, headings("Winner"), ...chosen.map((plan) => row(best.includes(plan) ? nameOfPlan(plan) : "none; closest", plan))),
    ...(tieRows.length > 0 ? [note("These plans are not clearly worse than their winner, on the same fresh runs."), html("table", { class: "ties" }, headings("Ties with"), ...tieRows)] : []),
    untested > 0 && note(`${exactNumber(untested)} more that came close in the search ${untested > 1 ? "were" : "was"} not tested.`),
    ...best.map((winner) => scenarioText(`Scenario of winner ${winner.number}`, study.tables.winner_scenario[winner.number - 1])),
    studyScenario(study));
}

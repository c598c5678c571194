// How each run scores against its observations, beside a forecast by distance alone.
{
  const MODEL = 0, DISTANCE = 1;
  const score = (value) => (value === null ? "–" : value.toFixed(3));

  function skill(result) {
    const { tables } = result;
    const boldIfBetter = (name, i, own) => {
      const [mine, theirs] = [tables[name][i][own], tables[name][i][1 - own]];
      return html(mine !== null && theirs !== null && mine > theirs ? "b" : "span", {}, score(mine));
    };
    const row = (i, own) => tableRow("td", [
      own === MODEL ? `${tables.observation_time[i]}, ${tables.observation_use[i] === "fit" ? "fitted" : "held back"}` : " ",
      own === MODEL ? "Model" : `Distance alone${tables.score_best_cut[i][own] === null ? "" : `, ${distanceText(tables.score_best_cut[i][own])}`}`,
      boldIfBetter("score_auc", i, own), boldIfBetter("score_mcc", i, own), boldIfBetter("score_best_mcc", i, own), score(tables.score_brier[i][own]),
      ...["hits", "misses", "false_alarms"].map((name) => number(tables[`score_${name}`][i][own]))]);
    return html("div", {}, heading(result), html("table", { class: "skill" },
      tableRow("th", ["Observation", "Forecast", "AUC", "MCC", "Best MCC", "Brier", "Hits", "Misses", "False alarms"]),
      ...tables.observation.flatMap((_, i) => [row(i, MODEL), row(i, DISTANCE)])));
  }

  const scored = results.filter((result) => result.tables.forecast);
  if (scored.length > 0)
    section("skill", "How well it matches what was seen", ...scored.map(skill),
      note("Only surveyed cells outside the baseline count, so standing still earns nothing.",
        "AUC is the chance that an invaded cell is ranked above a free one; MCC is 0 for guessing and 1 for a perfect map.",
        "The model's MCC, hits and misses are for the cells with even odds or better.",
        "Distance alone ranks cells by how near they are to the baseline, and gets the buffer that proves best in hindsight; the model's best MCC is chosen in hindsight too.",
        "Fitted observations overstate a model's skill: judge it by those held back."));
}

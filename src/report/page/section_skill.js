// How each run scores against its observations, beside its rivals.
{
  const MODEL = 0, DISTANCE = 1;
  const NAMES = ["Model", "Rival: distance", "Rival: distance and blur"];
  const colour = (own) => COLOURS[own === MODEL ? 0 : own + 1];

  // A row for each observation and each forecast that has the score `needed`.
  function scoreTable(tables, kind, needed, headings, cells) {
    const rows = tables.observation.flatMap((_, i) => tables.forecast.map((__, own) => tables[needed][i][own] !== null && tableRow("td", [
      own === MODEL ? `${tables.observation_time[i]}, ${tables.observation_use[i] === "fit" ? "fitted" : "held back"}` : " ", ...cells(i, own)])));
    return html("table", { class: kind }, tableRow("th", ["Observation", "Forecast", ...headings]), ...rows);
  }

  function score(values, own, digits, pick) {
    const others = values.filter((value, at) => at !== own && value !== null);
    if (values[own] === null) return "–";
    const best = others.length > 0 && others.every((other) => other !== values[own] && pick(other, values[own]) === values[own]);
    return html(best ? "b" : "span", {}, values[own].toFixed(digits));
  }

  function chances({ tables }) {
    const lines = tables.forecast.map((_, at) => ({ at, name: NAMES[at], colour: colour(at) }));
    const accounts = [...new Set(tables.observation_rivals)].map((account) => `The rivals were ${account}.`);
    return [
      scoreTable(tables, "chances", "score_log_loss", ["Log loss", "New cells", "Expected", "90% range", "Held"], (i, own) => {
        const held = tables.score_held[i][own];
        return [html("span", {}, html("i", { class: "swatch", style: `background:${colour(own)}` }), NAMES[own]),
          score(tables.score_log_loss[i], own, 4, Math.min), number(tables.observation_new_cells[i]), number(tables.score_expected_cells[i][own]),
          held === null ? "–" : `${number(tables.score_low[i][own])} to ${number(tables.score_high[i][own])}`, held === null ? "–" : held ? "yes" : "no"];
      }),
      note("Lower log loss is better, and the best is bold. The rivals are simple rules that know only how the range grew before the start.", ...accounts),
      html("div", { class: "plots" }, reliabilityChart(tables, lines, "cells")),
      note("Honest chances lie on the dashed line, and those below it were too high.",
        tables.observation_use.includes("validate") && "Only the observations that were held back count here.")];
  }

  const ranks = ({ tables }) =>
    scoreTable(tables, "skill", "score_hits", ["AUC", "MCC", "Best MCC", "Brier", "Hits", "Misses", "False alarms"], (i, own) => [
      own === DISTANCE && tables.score_best_cut[i][own] !== null ? `${NAMES[own]}, ${distanceText(tables.score_best_cut[i][own])}` : NAMES[own],
      ...["auc", "mcc", "best_mcc"].map((name) => score(tables[`score_${name}`][i], own, 3, Math.max)), score(tables.score_brier[i], own, 3, Math.min),
      ...["hits", "misses", "false_alarms"].map((name) => number(tables[`score_${name}`][i][own]))]);

  // A result of an earlier version has no log loss.
  const skill = (result) => html("div", {}, heading(result), ...(result.tables.score_log_loss ? chances(result) : []), ranks(result));

  const scored = results.filter((result) => result.tables.forecast);
  if (scored.length > 0)
    section("skill", "How well it matches what was seen", ...scored.map(skill),
      note("Only surveyed cells outside the baseline count, so standing still earns nothing.",
        "AUC is the chance that an invaded cell is ranked above a free one; MCC is 0 for guessing and 1 for a perfect map.",
        "MCC, hits and misses are for the cells with even odds or better, but distance gets the buffer that proves best in hindsight.",
        "The best MCC is chosen in hindsight too. Fitted observations overstate a model's skill: judge it by those held back."));
}

// Puts the page together.

const cellArea = (result) => (result.cell[0] * result.cell[1]) / 1e6;
const rangeText = (low, high) => `${number(low)} to ${number(high)}`;

function finalFigure(result, name, factor, unit, caption) {
  const series = seriesOf(result, name);
  if (!series) return null;
  const range = series.low && `; 90% of replicates ${rangeText(series.low.at(-1) * factor, series.high.at(-1) * factor)}`;
  return keyFigure(number(series.mean.at(-1) * factor) + unit, caption + (range ?? ""));
}

const keyFigure = (value, caption) => html("div", {}, html("b", {}, value), html("span", {}, caption));

function summary(result) {
  const { overall, directions, unit } = result.spread;
  const area = seriesOf(result, "occupied").mean.map((cells) => cells * cellArea(result));
  const fastest = Math.max(...directions.map((direction) => direction.rate ?? 0));
  const toward = COMPASS[directions.findIndex((direction) => direction.rate === fastest)];
  const change = area.at(-1) === area[0] ? `begins and ends at ${number(area[0])} km²`
    : `${area.at(-1) > area[0] ? "grows" : "shrinks"} from ${number(area[0])} to ${number(area.at(-1))} km²`;
  const average = result.replicates > 1 ? `, on average over ${number(result.replicates)} replicates` : ", in one simulated run";
  return html("div", { class: "summary" }, heading(result),
    result.stopped_early && html("p", { class: "warning" }, "This run was stopped before its end."),
    html("p", {}, `From ${periodText(result.moments[0], result.moments.at(-1))} the occupied area ${change}${average}.`),
    html("div", { class: "figures" },
      finalFigure(result, "occupied", cellArea(result), " km²", "occupied at the end"),
      finalFigure(result, "total", 1, "", "individuals at the end"),
      overall.rate !== null && keyFigure(`${number(overall.rate)} ${unit}`, "overall spread rate"),
      fastest > 0 && keyFigure(capitalised(toward), `fastest front${result.replicates > 1 ? " of the first replicate" : ""}, at ${number(fastest)} ${unit}`)));
}

function spread(result) {
  const { overall, directions, unit } = result.spread;
  const row = (name, fit, attributes = {}) => html("tr", attributes, html("td", {}, name), html("td", {}, number(fit.rate)),
    html("td", {}, fit.rate === null ? "too little spread or room to tell" : periodText(fit.from, fit.to)));
  return html("div", {}, heading(result), html("div", { class: "spread" },
    directions.length > 0 && rose(result),
    html("table", {},
      html("tr", {}, ...["Direction", unit, "Period"].map((text) => html("th", {}, text))),
      row("Overall", overall, { class: "overall" }),
      ...directions.map((fit, i) => row(capitalised(COMPASS[i]), fit)))),
    result.replicates > 1 && overall.rate !== null &&
      html("p", { class: "note" }, `The overall rate is ${rangeText(overall.low, overall.high)} ${unit} in 90% of replicates.`));
}

function record(result) {
  const row = (name, value) => html("tr", {}, html("th", {}, name), html("td", {}, value));
  return html("div", {}, heading(result),
    html("table", {}, row("File", result.path), row("Grid", result.grid),
      row("Steps", number(result.moments.at(-1).step) + (result.dated ? `, ${periodText(result.moments[0], result.moments.at(-1))}` : "")),
      row("Replicates", number(result.replicates)), row("Seed", result.seed),
      row("Program", `kudzu ${result.version}, ${result.backend} back end`)),
    html("h4", {}, "Input files and their SHA-256 checksums"),
    result.inputs.length === 0 ? html("p", { class: "note" }, "None.") : html("table", {},
      ...result.inputs.map(({ path, sha256 }) => html("tr", {}, html("td", {}, path, html("br", {}), html("code", {}, sha256))))),
    html("h4", {}, "Scenario, with defaults filled in"),
    html("pre", {}, result.scenario));
}

// Fills a menu with the first item of each name.
function offer(menu, items) {
  const unique = items.filter((item, i) => items.findIndex((other) => other.name === item.name) === i);
  menu.append(...unique.map((item) => html("option", { value: item.name }, capitalised(item.description || item.name))));
}

const cursors = [];

function showPlots() {
  const menu = byId("series");
  const others = results.flatMap((result) => result.series).filter(({ name }) => name !== "occupied" && name !== "total");
  offer(menu, others);
  menu.onchange = () => (cursors[2] = plot(byId("plot-other"), menu.value));
  cursors.push(plot(byId("plot-area"), "occupied", cellArea), plot(byId("plot-total"), "total"));
  menu.onchange();
  if (results.length > 1) byId("key").append(...results.map(label));
  const thinned = results.some((result) => result.moments.length <= result.moments.at(-1).step);
  byId("plot-note").textContent =
    (results.some((result) => result.replicates > 1) ? "Lines are means over the replicates; 90% of replicates lie in the bands. " : "") +
    (thinned ? "Long series are drawn from evenly spaced steps." : "");
}

function mapNote(mapped, name) {
  const reduced = mapped.some((result) => result.picture.reduced);
  const habitats = [...new Set(mapped.map((result) => result.habitat).filter(Boolean))];
  const own = !/^(probability|abundance_mean|abundance_variance|arrival_mean|layer_.*)$/.test(name);
  return [
    own && mapped.some((result) => result.replicates > 1) && "This map is of the first replicate alone.",
    habitats.length && !name.startsWith("layer_") && `Beneath it, greener ground has more ${habitats.map((map) => `“${map.replace(/^layer_/, "")}”`).join(" or ")}.`,
    reduced && "A pixel covers several cells and shows the highest of them, or the earliest arrival, so sparse outbreaks look denser than they are.",
    mapped.some(({ picture }) => Math.max(picture.width, picture.height) > 256) && "Lone spots are enlarged while they are few.",
    mapped.length < results.length && "Results that kept no maps are left out.",
  ].filter(Boolean).join(" ");
}

async function showMaps() {
  const mapped = results.filter((result) => result.maps.length > 0);
  byId("where").hidden = mapped.length === 0;
  if (mapped.length === 0) return;
  if (!window.DecompressionStream) {
    byId("map-note").textContent = "The maps need a browser of 2023 or later.";
    return;
  }
  const panels = mapped.map(mapPanel), maps = mapped.flatMap((result) => result.maps);
  const times = [...new Set(maps.flatMap((map) => map.frames.map(timeOf)))].sort((a, b) => a - b);
  const menu = byId("variable"), slider = byId("time"), play = byId("play");
  byId("maps").append(...panels.map((panel) => panel.node));
  offer(menu, maps);
  if (mapped.every((result) => mapOf(result, "probability"))) menu.value = "probability";
  slider.value = slider.max = times.length - 1;
  await inflateAll();

  let timer = null;
  const draw = () => {
    const time = times[slider.value], scale = scaleOf(menu.value);
    for (const panel of panels) paintMap(panel, menu.value, scale, time);
    for (const mark of cursors) mark(time);
    byId("now").textContent = timeText(time);
    byId("legend").replaceChildren(...legend(menu.selectedOptions[0].text, scale));
    byId("map-note").textContent = mapNote(mapped, menu.value);
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  };
  const advance = () => {
    slider.value = (slider.valueAsNumber + 1) % times.length;
    draw();
    if (slider.value === slider.max) pause();
  };
  play.onclick = () => {
    if (timer) return pause();
    play.textContent = "Pause";
    timer = setInterval(advance, Math.min(8000 / times.length, 700));
    advance();
  };
  menu.onchange = slider.oninput = draw;
  draw();
}

const title = [...new Set(results.map((result) => result.name))].join(" · ");
byId("title").textContent = title;
document.title = `${title}: invasion report`;
byId("summaries").append(...results.map(summary));
byId("spreads").append(...results.map(spread));
byId("records").append(...results.map(record));
byId("footer").textContent = `Made by kudzu ${report.version}. These are simulations: they hold as far as the scenario's parameters and maps do.`;
showPlots();
showMaps().then(() => (document.body.dataset.ready = "true"));

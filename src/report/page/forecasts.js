// What the sections on a forecast share: its times, its counts and its maps.

// A step is dated the morning after its period, which readers know by its last day or its year.
const endsYear = (day) => dayText(day, { day: "numeric", month: "numeric" }) === dayText(0, { day: "numeric", month: "numeric" });
const inYears = (forecast) => forecast.moments.every(({ day }) => endsYear(day));
const periodName = (forecast, step) =>
  dayText(forecast.moments[step].day - 1, inYears(forecast) ? { year: "numeric" } : { month: "short", year: "numeric" });
const periodEnd = (forecast, step) =>
  (inYears(forecast) ? `the end of ${periodName(forecast, step)}` : dayText(forecast.moments[step].day - 1));
const horizonOf = (forecast) => forecast.moments.length - 1;

// With records by region, a forecast counts regions.
const countsCells = (forecast) => forecast.headline.counted !== "regions";
const unitOf = (forecast) => (countsCells(forecast) ? "cells" : "regions");
// A half goes to the even number, as in the printed text.
const wholeCount = (count) => (count % 2 === 0.5 ? Math.floor(count) : Math.round(count));
const isTrusted = ({ headline }) => ["better", "no_better"].includes(headline.verdict_kind);

function forecastSection(forecast, id, title, ...children) {
  section(forecast === forecasts[0] ? id : `${id}-${forecasts.indexOf(forecast)}`,
    title && forecasts.length > 1 ? `${title}: ${forecast.name}` : title, ...children);
  document.querySelector("main").lastChild.classList.toggle("doubtful", !isTrusted(forecast));
}

const presenceScale = (forecast) => scaleOf("probability", [forecast]);

function presenceMap(forecast, step, name = "probability") {
  const caption = periodName(forecast, step) + (isTrusted(forecast) ? "" : ": not to be relied on");
  return stillMap(forecast, name, presenceScale(forecast), timeOf(forecast.moments[step]), caption);
}

const presenceLegend = (forecast) => mapLegend(presenceScale(forecast),
  html("div", { class: "recorded" }, html("i", { style: `background:#${RECORDED_COLOUR.toString(16)}` }), `Recorded by ${periodEnd(forecast, 0)}`));

// Groups for a rankingTable.
function forecastRanking(forecast, free, recorded) {
  const today = periodName(forecast, 0), horizon = periodName(forecast, horizonOf(forecast));
  const arrival = ({ likely_step: step }) => (step === null ? "later" : step === 0 ? "already" : periodName(forecast, step));
  const area = (cells) => rough(Math.round(cells * forecast.cell_area * 100) / 100);
  return [
    [["No record yet", `Present in ${today}`, `By ${horizon}`, "Likely arrival"],
      free.map((zone) => [nameCell(zone.name), chanceCell(zone.probability_now), chanceCell(zone.probability), arrival(zone)])],
    [["Already recorded", `km² in ${today}`, `By ${horizon}`, "Increase"],
      recorded.map((zone) => [nameCell(zone.name), area(zone.cells_now), area(zone.cells_now + zone.cells_gained), `+${area(zone.cells_gained)}`])]];
}

// A region with a record is colonised whole, so nothing more can be said of it.
const forecastZones = (forecast) => [false, true].map((recorded) =>
  forecast.headline.zones.filter((zone) => zone.recorded === recorded && (!recorded || countsCells(forecast))));

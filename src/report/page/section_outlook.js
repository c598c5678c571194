// Page one of runs: where the invasion stands at the end, and the zones most at risk.
{
  const mapped = results.filter((result) => result.maps.length > 0);

  function finalMaps() {
    const name = ["probability", "abundance"].find((each) => mapped.every((result) => mapOf(result, each)));
    if (mapped.length === 0 || !name) return null;
    const scale = scaleOf(name, mapped);
    return html("div", { id: "final" }, html("h3", {}, `${MAP_TITLES[name]} at the end`),
      html("div", { class: mapped.length > 1 ? "small-maps" : "" }, ...mapped.map((result) => stillMap(result, name, scale, Infinity))),
      mapLegend(scale));
  }

  const reached = (result, zone) =>
    chanceCell(zone.probability, result.replicates > 1 ? percentText(Number(zone.probability.toPrecision(zone.probability > 0.99 ? 6 : 2))) : zone.probability ? "yes" : "no");
  const gain = (zone) => signed(Number((zone.area - zone.area_at_start).toPrecision(3)));

  function ofOneRun(result, free, invaded) {
    return [
      [["Free at the start", result.replicates > 1 ? "Reached in" : "Reached", result.replicates > 1 ? "Typically by" : "By"],
        free.map((zone) => [nameCell(zone.name), reached(result, zone), zone.step === null ? "–" : arrivalTime(zone)])],
      [["Invaded at the start", "km² at the end", "Change"], invaded.map((zone) => [nameCell(zone.name), rough(zone.area), gain(zone)])]];
  }

  function ofPlans(free, invaded) {
    const rows = (zones, cellOf) => zones.map((zone) =>
      [nameCell(zone.name), ...results.map((result) => (zoneOf(result, zone.zone) ? cellOf(result, zoneOf(result, zone.zone)) : "–"))]);
    return [
      [["Free at the start", ...results.map(label)], rows(free, reached)],
      [["Invaded at the start", ...results.map(label)], rows(invaded, (_, zone) => `${rough(zone.area)} km²`)]];
  }

  function ranking() {
    const leader = results.find((result) => result.zones?.length > 0);
    if (!leader) return null;
    const atRisk = leader.zones.filter(({ zone }, i) => i === 0 || results.some((result) => zoneOf(result, zone)?.probability > 0));
    const groups = [false, true].map((start) => atRisk.filter((zone) => zone.occupied_at_start === start));
    const [free, invaded] = frontZones(...groups, results.length > 1 ? 6 : FRONT_ZONES);
    return html("div", {}, html("h3", {}, "Zones most at risk"),
      rankingTable(results.length > 1 ? ofPlans(free, invaded) : ofOneRun(leader, free, invaded), { id: "ranking" }),
      note(results.length > 1 && `They are ranked by ${nameOf(leader)}, and areas are those at the end.`,
        ensembles && free.length > 0 && `A share is of the runs that reach the zone${results.length > 1 ? "" : ", half of which do so by the time shown"}.`,
        zonesLeftOut(free.length + invaded.length, leader.zones.length)));
  }

  const parts = [finalMaps(), ranking()];
  if (parts.some(Boolean)) section("outlook", null, ...(results.length > 2 ? parts : [outlook(...parts)]));
}

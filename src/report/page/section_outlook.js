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
      [["Free at the start: reached in", ...results.map(label)], rows(free, reached)],
      [["Invaded at the start: km² at the end", ...results.map(label)], rows(invaded, (_, zone) => rough(zone.area))]];
  }

  function ranking() {
    const leader = results.find((result) => result.zones?.length > 0);
    if (!leader) return null;
    const [free, invaded] = frontZones(...[false, true].map((start) => leader.zones.filter((zone) => zone.occupied_at_start === start)));
    return html("div", {}, html("h3", {}, "Zones most at risk"),
      rankingTable(results.length > 1 ? ofPlans(free, invaded) : ofOneRun(leader, free, invaded), { id: "ranking" }),
      note(results.length > 1 && `They are ranked by ${nameOf(leader)}.`,
        ensembles && free.length > 0 && `Shares are of the simulated runs${results.length > 1 ? "" : ", and half of those that reach a zone do so by the time shown"}.`,
        zonesLeftOut(free.length + invaded.length, leader.zones.length)));
  }

  const parts = [finalMaps(), ranking()];
  if (parts.some(Boolean)) section("outlook", null, ...(results.length > 1 ? parts : [outlook(...parts)]));
}

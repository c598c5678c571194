// What page one is made of: figures, a map that stands still, and the zones most at risk.

const FRONT_ZONES = 10;

const keyFigure = (value, unit, ...captions) =>
  html("div", {}, html("b", {}, value, unit && html("small", {}, ` ${unit}`)), ...captions.filter(Boolean).map((caption) => html("span", {}, caption)));

// An ensemble does not know its means to more than three digits.
const rough = (value) => number(Number(value.toPrecision(3)));

// Nothing that is forecast is certain, so only what is known rounds to 0% or 100%.
const chanceText = (chance) => (chance < 0.01 ? "<1%" : chance > 0.99 ? ">99%" : `${Math.round(100 * chance)}%`);
const chanceCell = (chance, text = chanceText(chance)) =>
  html("span", { class: "chance", style: `--share:${100 * chance}%` }, text);

const nameCell = (name) => html("bdi", {}, name);

// `groups` are pairs of headings and rows, each for a table. An empty one is left out.
const rankingTable = (groups, attributes = {}) => html("div", { class: "ranking", ...attributes },
  ...groups.filter(([, rows]) => rows.length > 0).map(([headings, rows]) =>
    html("table", {}, html("thead", {}, tableRow("th", headings)), html("tbody", {}, ...rows.map((row) => tableRow("td", row))))));

// The rows of page one go to the zones that are still free, but for a few.
function frontZones(free, invaded) {
  const first = free.slice(0, FRONT_ZONES - Math.min(invaded.length, 3));
  return [first, invaded.slice(0, FRONT_ZONES - first.length)];
}

const zonesLeftOut = (shown, all) => shown < all && `These are ${number(shown)} of ${number(all)}; a later table has them all.`;

function stillMap(result, name, scale, time, caption) {
  const panel = mapPanel(result);
  paintMap(panel, name, scale, time);
  const [, , across, down] = result.picture.view;
  panel.node.style.setProperty("--aspect", across / down);
  if (caption) panel.when.textContent = caption;
  return panel.node;
}

const mapLegend = (scale, ...more) => html("div", { class: "legend" }, ...legend(scale), ...more);

// A map with the ranking beside it, if there is one.
const outlook = (map, ranking) => html("div", { class: map && ranking ? "outlook with-ranking" : "outlook" }, map, ranking);

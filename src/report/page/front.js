// What page one is made of: figures, a map that stands still, and the zones most at risk.

// A name of more letters takes a second line.
const FRONT_ZONES = 10, FRONT_LINES = 13, LINE_LETTERS = 20;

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
function frontZones(free, invaded, rows = FRONT_ZONES) {
  const first = free.slice(0, rows - Math.min(invaded.length, Math.floor(rows / 3))), second = invaded.slice(0, rows - first.length);
  const lines = [...first, ...second].reduce((sum, { name }) => sum + Math.ceil(name.length / LINE_LETTERS), 0);
  return lines > FRONT_LINES && rows > 3 ? frontZones(free, invaded, rows - 1) : [first, second];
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

// The report's data, and how its numbers and words get onto the page.

const report = JSON.parse(document.getElementById("data").textContent);
const { results, forecasts, designs } = report;
const mappable = [...forecasts, ...designs, ...results];
const DAY = 864e5;
const COMPASS = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];

// Results share one time axis: days if all have a calendar, or else steps.
const dated = results.every((result) => result.dated);
const timeOf = (moment) => (dated ? moment.day : moment.step);

// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const colourOf = (result) => COLOURS[results.indexOf(result) % COLOURS.length];

// Strings become text nodes, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function number(value, options = {}) {
  if (value === null) return "–";
  const size = Math.abs(value);
  const digits = size >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  if (size >= 1e7) options = { notation: "compact", compactDisplay: "long", maximumSignificantDigits: 3, ...options };
  if (size > 0 && size < 1e-4) return value.toExponential(1);
  return value.toLocaleString("en", options.notation ? options : digits);
}
const shortNumber = (value) =>
  number(value, Math.abs(value) < 1e4 ? {} : { notation: "compact", compactDisplay: "short", maximumSignificantDigits: 4 });

const dayText = (day, parts = { day: "numeric", month: "short", year: "numeric" }) =>
  new Date(day * DAY).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
const timeText = (time) => (dated ? dayText(time) : `step ${time}`);
const momentText = (moment) => (moment.day === null ? `step ${moment.step}` : dayText(moment.day));
const periodText = (from, to) => `${momentText(from)} to ${momentText(to)}`;
const percentText = (share) => (share > 0.999 && share < 1 ? "over 99.9%" : `${number(100 * share)}%`);
const distanceText = (metres) => (metres < 1000 ? `${number(metres)} m` : `${number(metres / 1000)} km`);
const signed = (value, text = number) => (value > 0 ? "+" : value < 0 ? "−" : "") + text(Math.abs(value));

// A sign goes before the number, and a code or word after it.
function money(value, text = number) {
  const currency = report.words.currency?.trim();
  if (!currency || value === null) return text(value);
  return /\p{L}\.?$/u.test(currency) ? `${text(value)}\u00a0${currency}` : currency + text(value);
}

// Of a zone, or of an escape.
const arrivalTime = ({ date, step }) => (date ? dayText(Date.parse(date) / DAY) : `step ${step}`);
const zoneIndexes = new Map(results.map((result) => [result, new Map(result.zones?.map((zone) => [zone.zone, zone]))]));
const zoneOf = (result, key) => zoneIndexes.get(result).get(key);

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// The smallest of 1, 2, 5, 10, 20 ... that is at least `size`.
function roundUp(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((step) => step * power >= size * (1 - 1e-9));
}

// Runs of one scenario share its name, and are then told apart by their files.
function nameOf(result) {
  const shared = results.some((other) => other !== result && other.name === result.name);
  return shared ? `${result.name} (${result.path})` : result.name;
}

const label = (result) =>
  html("span", {}, html("i", { class: "swatch", style: `background:${colourOf(result)}` }), nameOf(result));
const heading = (result) => results.length > 1 && results.includes(result) && html("h3", {}, label(result));
const ensembles = results.some((result) => result.replicates > 1);

// What sections are made of.
function section(id, title, ...children) {
  document.querySelector("main").append(html("section", { id }, title && html("h2", {}, title), ...children));
}
const columns = (nodes) => html("div", { class: `columns of-${nodes.length}` }, ...nodes);
const sentences = (...parts) => parts.filter(Boolean).join(" ");
const note = (...parts) => html("p", { class: "note" }, sentences(...parts));
const tableRow = (tag, cells, attributes = {}) => html("tr", attributes, ...cells.map((cell) => html(tag, {}, cell)));

// Offers the first item of each name.
function menu(id, label, items, titleOf) {
  const unique = items.filter((item, i) => items.findIndex((other) => other.name === item.name) === i);
  return html("select", { id, "aria-label": label }, ...unique.map((item) => html("option", { value: item.name }, titleOf(item))));
}

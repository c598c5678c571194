// Maps. A frame holds a deflated byte for each pixel: outside, empty, or a place between the
// frame's own `low` and `high`. All frames of all results are painted on one scale.

const OUTSIDE = 0, EMPTY = 1, LOWEST = 2, HIGHEST = 255;
const MAP_HEIGHT = 560, LOGARITHMIC_ABOVE = 1000;
const RECORDED_COLOUR = report.overlay_styles.recorded.colour;

const mapOf = (result, name) => result.maps.find((map) => map.name === name);
const mapsNamed = (name) => mappable.map((result) => mapOf(result, name)).filter(Boolean);

async function inflate(frame) {
  const packed = Uint8Array.from(atob(frame.pixels), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  frame.codes = new Uint8Array(await new Response(stream).arrayBuffer());
}

// Beside an ensemble, a single run is shown as an ensemble of one.
function matchEnsembles() {
  const chance = results.map((result) => mapOf(result, "probability")).find(Boolean);
  for (const result of results.filter((each) => chance && each.replicates === 1 && mapOf(each, "abundance"))) {
    const certain = (frame) => (frame.low === null ? frame : { ...frame, low: 1, high: 1 });
    result.maps.push({ ...chance, frames: mapOf(result, "abundance").frames.map(certain) }, { ...mapOf(result, "arrival"), name: "arrival_median" });
  }
}

async function inflateMaps() {
  if (window.DecompressionStream) {
    await Promise.all(mappable.flatMap((result) => result.maps.flatMap((map) => map.frames.map(inflate))));
    return matchEnsembles();
  }
  section("outdated", null, html("p", { class: "warning" }, "The maps need a browser of 2023 or later."));
  for (const result of mappable) result.maps = [];
}

const MAP_TITLES = {
  abundance: "Individuals in a cell",
  probability: "Chance of being occupied",
  abundance_mean: "Expected individuals in a cell",
  arrival: "First arrival",
  arrival_mean: "Mean time of arrival, where half of the runs or more arrive",
  arrival_q05: "Early arrival: reached in 5% of runs",
  arrival_median: "Likely arrival: reached in half of the runs",
  arrival_q95: "Late arrival: reached in 95% of runs",
};
const mapTitle = ({ name, description }) =>
  (MAP_TITLES[name] ?? capitalised(description || name)) + (mapsNamed(name).some((map) => map.first_run) ? ", in one run alone" : "");

// A colour's top byte is how much of the ground shows through it.
function over(ground, colour) {
  const clear = (colour >>> 24) / 255;
  const channel = (shift) => Math.round(((ground >> shift) & 255) * clear + ((colour >> shift) & 255) * (1 - clear)) << shift;
  return clear ? channel(16) | channel(8) | channel(0) : colour;
}

const between = (low, high, along, logarithmic) =>
  logarithmic ? low * (high / low) ** along : low + (high - low) * along;

// Arrival maps hold steps, which mean different days in different results.
function valueOf(result, map, frame, code) {
  const along = (code - LOWEST) / (HIGHEST - LOWEST);
  const value = map.rooted ? between(frame.low ** 0.25, 1, along) ** 4 : between(frame.low, frame.high, along, map.logarithmic);
  if (!map.arrival || !dated) return value;
  const { moments } = result, before = moments.findLastIndex(({ step }, i) => step <= value && i < moments.length - 1);
  if (before < 0) return moments[0].day;
  const [from, to] = moments.slice(before, before + 2);
  return from.day + ((value - from.step) * (to.day - from.day)) / (to.step - from.step);
}

function scaleOf(name, among = results) {
  const { logarithmic: amounts, ramp, arrival, chance, rooted, years } = among.map((result) => mapOf(result, name)).find(Boolean);
  const ends = among.flatMap((result) => {
    const map = mapOf(result, name);
    return (map?.frames ?? []).filter((frame) => frame.low !== null)
      .flatMap((frame) => [LOWEST, HIGHEST].map((code) => valueOf(result, map, frame, code)));
  });
  const colours = report.ramps[ramp], fades = colours[0] >>> 24 > 0;
  const high = chance ? 1 : Math.max(...ends), logarithmic = amounts && high > LOGARITHMIC_ABOVE;
  const low = !fades || rooted ? Math.min(...ends) : logarithmic ? 1 : 0;
  const along = (value) =>
    high <= low ? 0.75 : rooted ? (value ** 0.25 - low ** 0.25) / (1 - low ** 0.25) : logarithmic ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low);
  const colour = (value) => colours[Math.round(Math.min(Math.max(along(value), 0), 1) * (colours.length - 1))];
  const text = arrival ? (value) => timeText(Math.round(value)) : chance ? percentText : years ? (value) => `${Math.round(value)}` : shortNumber;
  return { among, low, high, logarithmic, rooted, years, arrival, colours, along, colour, text, empty: !ends.length };
}

const frameAt = (map, time) => map.frames.findLast((frame) => timeOf(frame) <= time);

// A colour for each code, or undefined where what lies beneath shows.
function paletteOf(result, map, frame, colour) {
  return Array.from({ length: HIGHEST + 1 }, (_, code) =>
    code >= LOWEST && frame.low !== null ? colour(valueOf(result, map, frame, code)) : undefined);
}

function paintGround(pixels, result) {
  const habitat = mapOf(result, result.habitat), ramp = report.ramps[report.habitat_ramp];
  let shades = [];
  if (habitat) {
    const { along } = scaleOf(habitat.name, [result]);
    shades = paletteOf(result, habitat, habitat.frames[0], (value) => ramp[Math.round(along(value) * (ramp.length - 1))]);
  }
  (mapOf(result, "abundance") ?? mapOf(result, "probability"))?.frames[0].codes.forEach((code, pixel) => {
    pixels[pixel] = code === OUTSIDE ? report.outside : shades[habitat?.frames[0].codes[pixel]] ?? ramp[habitat ? 0 : ramp.length / 4];
  });
}

const enlargesLonePixels = ({ width, height }) => Math.max(width, height) > 256;

// One pixel is easy to miss, so while lone ones are few, each is drawn three wide.
function enlargeLonePixels(pixels, codes, palette, { width, height }) {
  const lone = [];
  const around = (pixel) => {
    const x = pixel % width, y = Math.floor(pixel / width);
    return [-1, 0, 1].flatMap((dy) => [-1, 0, 1]
      .filter((dx) => x + dx >= 0 && x + dx < width && y + dy >= 0 && y + dy < height)
      .map((dx) => pixel + dy * width + dx));
  };
  const shown = (pixel) => palette[codes[pixel]] !== undefined;
  for (let pixel = 0; pixel < codes.length; pixel++) {
    if (!shown(pixel) || (pixel % width > 0 && shown(pixel - 1))) continue;
    if (around(pixel).filter(shown).length === 1) lone.push(pixel);
    if (lone.length > codes.length / 500) return;
  }
  for (const pixel of lone) for (const near of around(pixel)) pixels[near] = near === pixel ? pixels[near] : over(pixels[near], palette[codes[pixel]]);
}

function paintMap(panel, name, scale, time) {
  const { result, canvas } = panel;
  const map = mapOf(result, name);
  const frame = map && (map.timed ? frameAt(map, time) : map.frames[0]);
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, canvas.width, canvas.height);
  if (!frame) {
    panel.when.textContent = map ? "Not started yet" : "This result has no such map";
    describeOnHover(panel);
    return;
  }
  panel.when.textContent = map.timed ? momentText(frame) : map.arrival ? `Reached by ${timeText(time)}` : "";
  if (map.first_run) panel.when.textContent += `, in the first of ${number(result.replicates)} runs`;

  // A step that falls between two codes must not be revealed late.
  const slack = map.arrival ? (valueOf(result, map, frame, LOWEST + 1) - valueOf(result, map, frame, LOWEST)) / 2 + (dated ? 3 : 1e-6) : 0;
  const palette = paletteOf(result, map, frame, (value) =>
    map.arrival && value > time + slack ? undefined : scale.colour(value));
  describeOnHover(panel, map, frame, (code) => palette[code] !== undefined);
  const pixels = new Uint32Array(frame.codes.length);
  paintGround(pixels, result);
  frame.codes.forEach((code, pixel) => palette[code] === undefined || (pixels[pixel] = over(pixels[pixel], palette[code])));
  if (enlargesLonePixels(canvas)) enlargeLonePixels(pixels, frame.codes, palette, canvas);
  (mapOf(result, "known") ?? (map.rooted ? mapOf(result, "first_recorded") : null))?.frames[0].codes.forEach((code, pixel) => code < LOWEST || (pixels[pixel] = RECORDED_COLOUR));
  panel.reveal((map.timed ? frame : result.moments.findLast((moment) => timeOf(moment) <= time))?.step ?? 0);

  const image = context.createImageData(canvas.width, canvas.height);
  const bytes = new DataView(image.data.buffer);
  pixels.forEach((colour, pixel) => bytes.setUint32(4 * pixel, colour * 256 + 255));
  context.putImageData(image, 0, 0);
}

// Where a close view lies in the whole grid.
function locator({ view: [x, y, width, height], whole: [across, down] }) {
  if (width === across && height === down) return null;
  const scale = 56 / Math.max(across, down), box = (...sides) =>
    Object.fromEntries(["x", "y", "width", "height"].map((side, i) => [side, Math.max(sides[i] * scale, i < 2 ? 0 : 1.5)]));
  return svg("svg", { class: "locator", width: across * scale, height: down * scale },
    svg("title", {}, "The part of the grid that is shown"),
    svg("rect", box(0, 0, across, down)), svg("rect", { class: "shown", ...box(x, y, width, height) }));
}

function mapPanel(result) {
  const { width, height, north, view: [, , across, down] } = result.picture;
  const canvas = html("canvas", { width, height, role: "img", "aria-label": `Map of ${nameOf(result)}`, style: `aspect-ratio:${across / down}` });
  const bar = roundUp(across / 10);
  const when = html("div", { class: "when" }), overlay = mapOverlay(result.overlay);
  const sheet = html("div", { class: "sheet", style: `max-width:${(MAP_HEIGHT * across) / down}px` }, canvas, overlay.node, locator(result.picture),
    html("div", { class: "scale", style: `width:${(100 * bar) / across}%` }, distanceText(bar)));
  const node = html("figure", {}, heading(result),
    html("div", { class: "stage" }, when, north !== null &&
      html("div", { class: "north" }, html("span", { style: `display:inline-block;rotate:${north}deg` }, "↑"), " N"), sheet));

  // Sharp pixels would drop some when the picture is shown smaller than it is.
  new ResizeObserver(() => {
    canvas.style.imageRendering = canvas.clientWidth * devicePixelRatio >= width ? "pixelated" : "auto";
  }).observe(canvas);
  return { result, canvas, when, node, reveal: overlay.reveal };
}

// Round values and their labels, clear of those at the legend's ends.
function innerTicks(scale) {
  if (scale.rooted) return [0.01, 0.1, 0.25, 0.5].map((value) => [value, scale.text(value)]);
  const { low, high } = scale, decades = Math.log10(high / low), margin = scale.arrival ? 0.24 : 0.14;
  const values = !scale.logarithmic ? multiples(low, high, Math.max(roundUp((high - low) / 5), scale.years ? 1 : 0))
    : multiples(Math.floor(Math.log10(low)), Math.log10(high), Math.ceil(decades / 5)).map((power) => 10 ** power);
  const ticks = scale.arrival ? timeTicks(low, high) : values.map((value) => [value, scale.text(value)]);
  return ticks.filter(([value]) => Math.abs(scale.along(value) - 0.5) < 0.5 - margin);
}

function legend(scale) {
  if (scale.empty) return ["none anywhere"];
  const css = (colour) => `#${over(report.ramps[report.habitat_ramp][0], colour).toString(16).padStart(6, "0")}`;
  const ramp = (paint) => html("div", { class: "ramp", style: `background:${paint}` });
  if (scale.high <= scale.low) return [ramp(css(scale.colour(scale.low))), scale.text(scale.low)];
  return [
    ramp(`linear-gradient(to right, ${scale.colours.map(css)})`),
    html("div", { class: "ticks" }, html("span", {}, scale.text(scale.low)), html("span", {}, scale.text(scale.high)),
      ...innerTicks(scale).map(([value, text]) => html("i", { style: `left:${100 * scale.along(value)}%` }, text))),
    ...overlayKeys(scale.among),
  ];
}

// Coasts, borders, coordinates, names and marks over a map, as vectors that stay sharp in print.

const cssColour = (colour) => `#${colour.toString(16).padStart(6, "0")}`;

// A line lies on a darker and wider one.
function overlayStroke(kind, d, attributes = {}) {
  const { colour, size, opacity, rim } = report.overlay_styles[kind];
  const path = (stroke, width, alpha) => svg("path", { d, stroke: cssColour(stroke), "stroke-width": width, "stroke-opacity": alpha });
  return d && svg("g", { "data-kind": kind, ...attributes }, rim > 0 && path(report.outside, size + 2, rim), path(colour, size, opacity));
}

function overlayDisc(kind, cx, cy) {
  const { colour, size, rim } = report.overlay_styles[kind], place = { cx, cy, r: size / 2 };
  return svg("g", { "data-kind": kind },
    svg("circle", { ...place, fill: "none", stroke: cssColour(report.outside), "stroke-width": 3.5, "stroke-opacity": rim }),
    svg("circle", { ...place, fill: cssColour(colour), "fill-opacity": 0.18, stroke: cssColour(colour), "stroke-width": 1.5 }));
}

function overlayLabel([kind, text, x, y, dx, dy], percent) {
  const { colour, size, rim } = report.overlay_styles[kind], town = kind === "town";
  const style = `fill:${cssColour(colour)};font-size:${size}px;stroke:${cssColour(report.outside)};stroke-opacity:${rim}`;
  return svg("g", { "data-kind": kind },
    town && svg("circle", { cx: percent(x), cy: percent(y), r: 2.5, fill: cssColour(report.outside), stroke: cssColour(colour) }),
    svg("text", { x: percent(x), y: percent(y), dx: town ? 5 * Math.sign(dx) : dx, dy: dy + 0.35 * size, style,
      "text-anchor": !town ? "middle" : dx > 0 ? "start" : "end" }, text));
}

// Gives the node, and a function that shows the marks up to a step.
function mapOverlay({ units, lines, marks, sizes }) {
  const percent = (value) => `${(100 * value) / units}%`;
  const stretched = (...children) => svg("svg", { viewBox: `0 0 ${units} ${units}`, preserveAspectRatio: "none" }, ...children);
  const shownMarks = svg("g", {});
  const node = svg("svg", { class: "overlay", "aria-hidden": "true" },
    stretched(...sizes.map((size, i) => overlayStroke("graticule", size.graticule, { class: `size-${i}` })),
      ...Object.entries(lines).map(([kind, d]) => overlayStroke(kind, d))),
    shownMarks,
    ...sizes.map((size, i) => svg("g", { class: `size-${i}` }, ...size.labels.map((label) => overlayLabel(label, percent)))));
  const reveal = (step) => {
    const places = (list) => list.flatMap((x, i) => (i % 3 === 0 && list[i + 2] <= step ? [[x, list[i + 1]]] : []));
    shownMarks.replaceChildren(stretched(overlayStroke("sighting", places(marks.sighting).map(([x, y]) => `M${x} ${y}h.1`).join(""))),
      ...places(marks.introduction).map(([x, y]) => overlayDisc("introduction", percent(x), percent(y))));
  };
  return { node, reveal };
}

// The keys of what these results' overlays hold.
function overlayKeys(among) {
  const overlays = among.map((result) => result.overlay).filter(Boolean);
  const signs = { introduction: () => overlayDisc("introduction", 13, 10), sighting: () => overlayStroke("sighting", "M13 10h.1"),
    zone: () => overlayStroke("zone", "M4 10h18"), outline: () => overlayStroke("outline", "M4 10h18") };
  const keys = Object.keys(signs).filter((kind) => overlays.some(({ lines, marks }) => (lines[kind] ?? marks[kind]).length > 0))
    .map((kind) => html("span", {}, svg("svg", { viewBox: "0 0 26 20" }, signs[kind]()), report.overlay_styles[kind].key));
  return keys.length > 0 ? [html("div", { class: "overlay-keys" }, ...keys)] : [];
}

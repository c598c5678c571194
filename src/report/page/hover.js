// What a map says of the pixel under the pointer.

function pixelText(result, map, frame, pixel) {
  const code = frame.codes[pixel], first = mapOf(result, "first_recorded"), year = first?.frames[0].codes[pixel];
  if (year >= LOWEST) return `First recorded in ${Math.round(valueOf(result, first, first.frames[0], year))}`;
  if (code < LOWEST) return "";
  const value = valueOf(result, map, frame, code);
  if (map.chance) return `Chance: ${chanceText(value)}`;
  if (!map.arrival) return `About ${rough(value)}`;
  const gap = (moment) => Math.abs(timeOf(moment) - value);
  return `Reached by ${momentText(result.moments.reduce((nearest, moment) => (gap(moment) < gap(nearest) ? moment : nearest)))}`;
}

// `isShown` tells which codes were painted.
function describeOnHover({ result, canvas }, map, frame, isShown) {
  const sheet = canvas.parentNode;
  sheet.onpointermove = ({ clientX, clientY }) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const x = Math.floor(((clientX - left) / width) * canvas.width), y = Math.floor(((clientY - top) / height) * canvas.height);
    const pixel = y * canvas.width + x, inside = x >= 0 && x < canvas.width && y >= 0 && y < canvas.height;
    sheet.title = frame && inside && isShown(frame.codes[pixel]) ? pixelText(result, map, frame, pixel) : "";
  };
}

// Two sets of maps under one time slider: what is there, and when it came.
{
  const mapped = results.filter((result) => result.maps.length > 0);
  const maps = mapped.flatMap((result) => result.maps).sort((a, b) => a.first_run - b.first_run);
  const common = (...names) => names.find((name) => mapped.every((result) => mapOf(result, name)));

  // One variable of every result, chosen from a menu.
  function atlas(id, first) {
    const choice = menu(`${id}-variable`, "Map", maps, mapTitle), panels = mapped.map(mapPanel);
    const key = html("div", { class: "legend" });
    let time;
    const draw = () => {
      const scale = scaleOf(choice.value);
      for (const panel of panels) paintMap(panel, choice.value, scale, time);
      key.replaceChildren(...legend(scale));
    };
    choice.value = first;
    choice.onchange = draw;
    clock.addEventListener("time", (event) => {
      time = event.detail;
      draw();
    });
    return html("div", { id, class: "atlas" }, html("h3", {}, choice), columns(panels.map((panel) => panel.node)), key);
  }

  function timeControls() {
    const times = [...new Set(maps.flatMap((map) => map.frames.map(timeOf)))].sort((a, b) => a - b);
    const slider = html("input", { id: "time", type: "range", min: 0, max: times.length - 1, value: times.length - 1, "aria-label": "Time" });
    const play = html("button", { id: "play", type: "button" }, "Play"), now = html("output", { id: "now", for: "time" });
    let timer = null;
    const announce = () => {
      now.textContent = timeText(times[slider.value]);
      clock.dispatchEvent(new CustomEvent("time", { detail: times[slider.value] }));
    };
    const pause = () => {
      clearInterval(timer);
      timer = null;
      play.textContent = "Play";
    };
    const advance = () => {
      slider.value = (slider.valueAsNumber + 1) % times.length;
      announce();
      if (slider.value === slider.max) pause();
    };
    play.onclick = () => {
      if (timer) return pause();
      play.textContent = "Pause";
      timer = setInterval(advance, Math.min(8000 / times.length, 700));
      advance();
    };
    slider.oninput = announce;
    announce();
    return html("div", { class: "controls" }, play, slider, now);
  }

  if (mapped.length > 0) {
    const arrival = common("arrival_median", "arrival");
    const atlases = [atlas("state", common("probability", "abundance") ?? maps[0].name), arrival && atlas("arrival", arrival)].filter(Boolean);
    const habitats = [...new Set(mapped.map((result) => result.habitat).filter(Boolean))].map((name) => `“${name.replace(/^layer_/, "")}”`);
    const any = (test) => mapped.some((result) => test(result.picture));
    section("where", "Where it spreads, and when", timeControls(),
      mapped.length === 1 ? columns(atlases) : html("div", { class: "atlases" }, ...atlases),
      note(
        habitats.length > 0 && `Beneath the invasion, greener ground has more ${habitats.join(" or ")}.`,
        any(locator) && "The maps zoom in on the invaded part of the grid, which the inset marks.",
        any((picture) => picture.reduced) &&
          "A pixel covers several cells and shows the highest of them, or the earliest arrival, so sparse outbreaks look denser than they are.",
        any(enlargesLonePixels) && "Lone spots are enlarged while they are few.",
        mapped.length < results.length && "Results that kept no maps are left out."));
  }
}

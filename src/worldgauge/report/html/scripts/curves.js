// Per-frame curves on the scrubber's own axis: from 0 to 1 over each clip's length.
function curvePlot(name, lines, phases, onPick) {
  const values = lines.flatMap((line) => line.curve.values);
  const [low, high] = [values.reduce((x, y) => Math.min(x, y)), values.reduce((x, y) => Math.max(x, y))];
  const height = (value) => (high > low ? 100 - (100 * (value - low)) / (high - low) : 50);
  const bands = phases.map((phase) =>
    element("rect", { class: phase.name, x: 100 * phase.start, width: 100 * (phase.end - phase.start), y: 0, height: 100 }),
  );
  const drawn = lines.map(({ curve, frames, colour, stroke }) => {
    const points = curve.frames.map((frame, at) => `${(100 * frame) / Math.max(1, frames - 1)},${height(curve.values[at])}`);
    const isDot = points.length === 1;
    const style = isDot && "stroke-width: 7";
    return element("polyline", { points: isDot ? `${points} ${points}` : points.join(" "), stroke: colour, class: !isDot && stroke, style });
  });
  const onclick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    onPick((event.clientX - box.left) / box.width);
  };
  const cursor = element("line", { class: "cursor", y1: 0, y2: 100, stroke: "#1c2430" });
  const attributes = { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": name, onclick };
  const axis = element("div", { class: "axis quiet" }, [high, low].map((end) => element("span", {}, end.toPrecision(3))));
  const plot = element("div", { class: "plot" }, axis, element("svg", attributes, bands, drawn, cursor));
  const readings = lines.map((line) => Object.assign(element("span", { style: `border-top: 3px ${line.stroke} ${line.colour}` }), { line }));
  return element("figure", { class: "curve" }, element("figcaption", {}, name, element("div", { class: "readings" }, readings)), plot);
}

function curvePlots(panels, phases, onPick) {
  const lines = panels.flatMap(({ video, ...panel }) => video.curves.map((curve) => ({ curve, frames: video.frames, ...panel })));
  const names = [...new Set(lines.map((line) => line.curve.name))];
  return names.map((name) => curvePlot(name, lines.filter((line) => line.curve.name === name), phases, onPick));
}

// Some curves are measured on a few frames only, and then the nearest of those is named.
function readingAt({ curve, frames, label }, share) {
  const frame = Math.round(share * (frames - 1));
  const distances = curve.frames.map((each) => Math.abs(each - frame));
  const at = distances.indexOf(Math.min(...distances));
  return `${label}: ${curve.values[at].toFixed(3)}${curve.frames.length < frames ? ` at frame ${curve.frames[at]}` : ""}`;
}

function moveCursors(root, share) {
  for (const reading of root.querySelectorAll(".readings span")) reading.textContent = readingAt(reading.line, share);
  for (const cursor of root.querySelectorAll(".cursor")) for (const end of ["x1", "x2"]) cursor.setAttribute(end, 100 * share);
}

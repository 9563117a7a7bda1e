// Per-frame curves on the scrubber's own axis: from 0 to 1 over each clip's length.
function curvePlot(name, lines, phases, onPick) {
  const values = lines.flatMap((line) => line.curve.values);
  const [low, high] = [values.reduce((x, y) => Math.min(x, y)), values.reduce((x, y) => Math.max(x, y))];
  const height = (value) => (high > low ? 100 - (100 * (value - low)) / (high - low) : 50);
  const bands = phases.map((phase) =>
    element("rect", { class: phase.name, x: 100 * phase.start, width: 100 * (phase.end - phase.start), y: 0, height: 100 }),
  );
  const drawn = lines.map(({ curve, frames, colour }) => {
    const points = curve.frames.map((frame, at) => `${(100 * frame) / Math.max(1, frames - 1)},${height(curve.values[at])}`);
    const isDot = points.length === 1;
    const style = isDot && "stroke-width: 7";
    return element("polyline", { points: isDot ? `${points} ${points}` : points.join(" "), stroke: colour, style });
  });
  const onclick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    onPick((event.clientX - box.left) / box.width);
  };
  const cursor = element("line", { class: "cursor", y1: 0, y2: 100, stroke: "#1c2430" });
  const attributes = { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": name, onclick };
  const axis = element("div", { class: "axis quiet" }, [high, low].map((end) => element("span", {}, end.toPrecision(3))));
  const plot = element("div", { class: "plot" }, axis, element("svg", attributes, bands, drawn, cursor));
  return element("figure", { class: "curve" }, element("figcaption", {}, name), plot);
}

function curvePlots(panels, phases, onPick) {
  const lines = panels.flatMap(({ video, colour }) => video.curves.map((curve) => ({ curve, frames: video.frames, colour })));
  const names = [...new Set(lines.map((line) => line.curve.name))];
  return names.map((name) => curvePlot(name, lines.filter((line) => line.curve.name === name), phases, onPick));
}

function moveCursors(root, share) {
  for (const cursor of root.querySelectorAll(".cursor")) for (const end of ["x1", "x2"]) cursor.setAttribute(end, 100 * share);
}

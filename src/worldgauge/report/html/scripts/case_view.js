// One case: its videos in step, and beside them the curves, the scores and all that the judge said.
const ROWS_AT_FIRST = 3;
const RUNS_AT_FIRST = 6;
const STROKES = ["solid", "dashed", "dotted"]; // which tell apart the runs of one model
const KEYS_HELP = "Keys: space plays and pauses; ← and → step a frame; Home and End; n and p open the next and the previous case.";

function shownRows(selection, each) {
  if (selection.given.has("show")) return selection.rows.filter((row) => selection.given.getAll("show").some((key) => selection.named(key) === row));
  if (selection.isPair || selection.generator) return selection.inQuestion;
  // Those for which the filter chose this case come first, and the leaders fill up.
  const shown = selection.state ? selection.inTables.filter((row) => selection.isSought(each, row)) : [];
  if (selection.given.get("state") === "wrong") shown.splice(ROWS_AT_FIRST); // which most rows have
  for (const row of selection.inTables.filter((other) => other.hasVideos && !shown.includes(other))) {
    if (shown.length >= ROWS_AT_FIRST || (shown.length && [...shown, row].flatMap(({ runs }) => runs).length > RUNS_AT_FIRST)) break;
    shown.push(row);
  }
  return selection.inTables.filter((row) => shown.includes(row));
}

function rowChoices(selection, shown) {
  const show = (rows) => (location.hash = linkWith({ show: rows.length ? rows.map((row) => row.key) : NOBODY }));
  const offered = selection.rows.filter((row) => selection.inTables.includes(row) || shown.includes(row));
  const boxes = offered.map((row) => {
    const onchange = () => show(shown.includes(row) ? shown.filter((each) => each !== row) : [...shown, row]);
    return element("label", {}, element("input", { id: `show-${row.position}`, type: "checkbox", checked: shown.includes(row), onchange }), " ", row.label);
  });
  const others = selection.withItems.filter((row) => !offered.includes(row));
  const onchange = (event) => show([...shown, selection.named(event.target.value)]);
  const more = element("select", { "aria-label": "Add a step or a run", onchange }, optionsOf([["", "Add a step or a run"]]), rowOptions(others));
  return element("fieldset", {}, element("legend", {}, "Show"), boxes, others.length > 0 && more);
}

// The runs behind these rows, each once.
function runsOf(selection, rows) {
  const byPosition = new Map(rows.flatMap((row) => row.runs.map((position) => [position, row])));
  return [...byPosition].map(([position, row]) => ({ ...selection.listing.runs[position], position, row }));
}

// One for each video, since a model may have several seeds, and each of those several runs of a prompt.
function panelsOf(runs, data) {
  const panels = runs.flatMap((run) => {
    const videos = data.videos.filter((video) => video.generator === run.name);
    const absent = { id: "", preview: { error: run.noVideos || "It has no clip of this case." }, warnings: [], curves: [], comments: [] };
    return (videos.length ? videos : [absent]).map((video) => {
      const number = video.id.match(/_run_(\d+)$/)?.[1] ?? (videos.length > 1 && 1);
      return { video, colour: run.row.colour, label: number ? `${run.label}, run ${number}` : run.label, note: run.row.control };
    });
  });
  const alikeBefore = (at) => panels.slice(0, at).filter((other) => other.colour === panels[at].colour).length;
  return panels.map((panel, at) => ({ ...panel, stroke: STROKES[alikeBefore(at) % STROKES.length] }));
}

function figureOf({ video, colour, stroke = "solid", label, note }, tracks) {
  const absent = (text) => element("p", { class: "absent" }, text);
  let picture = absent(video.preview.error);
  if (video.preview.file) {
    const onerror = (event) => event.target.replaceWith(absent(`${video.preview.file} is missing, or this browser cannot play it.`));
    picture = element("video", { preload: "auto", playsinline: true, "aria-label": label, onerror });
    picture.muted = true;
    tracks.push({ video: picture, ...video.preview });
  }
  const details = [video.frames && `${video.frames} frames.`, note].filter(Boolean).join(" ");
  const caption = element("figcaption", { style: `border-left: 5px ${stroke} ${colour}` }, element("b", {}, label), " ", small(details));
  return element("figure", {}, caption, picture, video.warnings.map((text) => element("div", {}, small(text, "unscored"))));
}

function imageFigure(image) {
  const picture = image.file ? element("img", { src: image.file, alt: "The input image" }) : element("p", { class: "absent" }, image.error);
  return element("figure", {}, element("figcaption", {}, element("b", {}, "input image")), picture);
}

function transport(player, phases) {
  const button = (id, text, onclick) => element("button", { id, onclick, onpointerup: (event) => event.target.blur() }, text); // so that space still plays
  const speeds = [0.25, 0.5, 1].map((speed) => element("option", { value: speed }, `${speed}× speed`));
  const oninput = (event) => player.seek(Number(event.target.value));
  const marks = phases.map((phase) => element("span", { class: phase.name, style: `width: ${100 * (phase.end - phase.start)}%` }, phase.name));
  const controls = [
    element(
      "div",
      { class: "transport" },
      button("play", "Play", () => player.toggle()),
      button("back", "◂ Frame", () => player.pause(player.frame - 1)),
      button("forward", "Frame ▸", () => player.pause(player.frame + 1)),
      element("select", { id: "speed", "aria-label": "Speed", onchange: (event) => (player.speed = Number(event.target.value)) }, speeds),
      element("span", { id: "position" }),
    ),
    element("input", { id: "scrubber", type: "range", min: 0, max: player.frames - 1, value: 0, "aria-label": "Frame", oninput }),
    element("div", { class: "marks" }, marks),
  ];
  const help = `Clips of different lengths are stretched to start and end together. ${KEYS_HELP}`;
  return [element("div", { class: "deck" }, controls), element("p", {}, small(help))];
}

function scoresOf(selection, each, shown) {
  const scored = shown.filter((row) => selection.results(each, row).some((result) => result.values.length));
  const rows = selection.listing.metrics.flatMap((metric, position) => {
    if (scored.every((row) => selection.metricValue(each, row, position) === null)) return [];
    const ofRun = (run) => small(`${selection.listing.runs[run].short}: ${fixed(each.results[run]?.values[position] ?? null, metric) || "unscored"}`);
    const cell = (row) => element("td", {}, fixed(selection.metricValue(each, row, position), metric), row.runs.length > 1 && row.runs.map(ofRun));
    return element("tr", {}, element("td", { class: "name" }, metric.name, small(metric.scale), small(metric.caveat)), scored.map(cell));
  });
  const headers = [element("th", { class: "name" }, "Score"), scored.map((row) => element("th", {}, element("a", { href: row.page }, row.label)))];
  return rows.length > 0 && table({ id: "scores" }, headers, rows);
}

function whyUnscored(each, runs) {
  return runs.map(({ label, position }) => {
    const { values, unscored } = each.results[position] ?? {};
    return Boolean(unscored) && element("p", { class: "unscored" }, `${label} is ${values.length ? "partly " : ""}unscored: ${unscored}`);
  });
}

function neighbours(selection, each) {
  const ordered = selection.ordered;
  const at = ordered.indexOf(each);
  const to = (id, other, text) => at >= 0 && Boolean(other) && linkAs({ id }, { case: other.id, frame: "" }, text);
  const place = at >= 0 && element("span", { class: "quiet" }, `${at + 1} of ${ordered.length} in this selection`);
  return element("nav", {}, to("previous", ordered[at - 1], "← Previous case"), to("next", ordered[at + 1], "Next case →"), place);
}

function showPosition(player, phases) {
  const view = document.getElementById("view");
  moveCursors(view, player.share);
  if (!view.querySelector("#scrubber")) return;
  const phase = phases.findLast((each) => each.start <= player.share);
  view.querySelector("#scrubber").value = player.frame;
  view.querySelector("#speed").value = player.speed;
  view.querySelector("#play").textContent = player.isPlaying ? "Pause" : "Play";
  view.querySelector("#position").textContent = `frame ${player.frame} (the last is ${player.frames - 1})${phase ? `: ${phase.name}` : ""}`;
}

// Returns what to show, and the player that goes with it.
function caseView(selection, each, data) {
  const shown = shownRows(selection, each);
  const runs = runsOf(selection, shown);
  const panels = panelsOf(runs, data);
  const reference = data.reference ? [{ video: data.reference, colour: "#1c2430", label: selection.listing.referenceLabel }] : [];
  const tracks = [];
  const figures = [...reference, ...panels].map((panel) => figureOf(panel, tracks));
  const frames = Math.max(1, ...[...reference, ...panels].map((panel) => panel.video.frames ?? 0));
  let saving;
  const player = new Player(tracks, frames, () => {
    showPosition(player, data.phases);
    // Browsers limit how often the address may change, and scrubbing would pass that.
    clearTimeout(saving);
    const page = location.hash;
    if (!player.isPlaying) saving = setTimeout(() => location.hash === page && remember({ frame: player.frame || "" }), 150);
  });
  const videos = element("div", { class: "videos" }, Boolean(data.image) && imageFigure(data.image), figures);
  const curves = curvePlots(panels, data.phases, (share) => player.pause(share * (frames - 1)));
  const brief = [["Prompt", data.prompt], ["Expected", data.expected]].filter(([, text]) => text);
  const content = [
    neighbours(selection, each),
    element("h2", {}, `Case ${each.id} `, [...new Set(Object.values(each.facets).flat())].map((text) => [element("span", { class: "tag" }, text), " "])),
    element("div", { class: "brief" }, brief.map(([title, text]) => element("p", {}, element("b", {}, `${title}: `), text))),
    whyUnscored(each, runs),
    rowChoices(selection, shown),
    element(
      "div",
      { class: "stage" },
      element("div", {}, videos, tracks.length > 0 && transport(player, data.phases)),
      element("div", {}, curves, scoresOf(selection, each, shown)),
    ),
    differencesOf(panels),
    panels.map((panel) => commentsOf(selection, panel)),
  ];
  return { content, player };
}

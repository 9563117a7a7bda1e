// One case: its videos in step, and beside them the curves, the scores and all that the judge said.
const COLOURS = ["#1f77b4", "#e8710a", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#9a9b10", "#17becf"];
const SHOWN_AT_FIRST = 3;
const KEYS_HELP = "Keys: space plays and pauses; ← and → step a frame; Home and End; n and p open the next and the previous case.";

function shownGenerators(selection) {
  if (selection.given.has("show")) return selection.generators.filter((each) => selection.given.getAll("show").includes(each.name));
  if (selection.isPair || selection.generator) return selection.inQuestion;
  return selection.withItems.filter((generator) => !generator.noVideos).slice(0, SHOWN_AT_FIRST);
}

function generatorChoices(selection, shown) {
  const boxes = selection.withItems.map((generator) => {
    const onchange = () => {
      const chosen = shown.includes(generator) ? shown.filter((each) => each !== generator) : [...shown, generator];
      location.hash = linkWith({ show: chosen.length ? chosen.map((each) => each.name) : "/" }); // which is nobody's name
    };
    const box = element("input", { id: `show-${generator.position}`, type: "checkbox", checked: shown.includes(generator), onchange });
    return element("label", {}, box, " ", generator.label);
  });
  return element("fieldset", {}, element("legend", {}, "Show"), boxes);
}

// One for each video, since a generator may have several runs of a prompt.
function panelsOf(shown, data) {
  // As in the figures, unless two would look alike.
  const areDistinct = new Set(shown.map((generator) => generator.colour % COLOURS.length)).size === shown.length;
  return shown.flatMap((generator, order) => {
    const colour = COLOURS[(areDistinct ? generator.colour : order) % COLOURS.length];
    const videos = data.videos.filter((video) => video.generator === generator.name);
    const absent = { preview: { error: generator.noVideos || "It has no clip of this case." }, warnings: [], curves: [], comments: [] };
    const label = (video) => (videos.length > 1 ? `${generator.label}, run ${video.id.match(/_run_(\d+)$/)?.[1] ?? 1}` : generator.label);
    return (videos.length ? videos : [absent]).map((video) => ({ video, colour, label: label(video), note: generator.control }));
  });
}

function figureOf({ video, colour, label, note }, tracks) {
  const absent = (text) => element("p", { class: "absent" }, text);
  let picture = absent(video.preview.error);
  if (video.preview.file) {
    const onerror = (event) => event.target.replaceWith(absent(`${video.preview.file} is missing, or this browser cannot play it.`));
    picture = element("video", { src: video.preview.file, preload: "auto", playsinline: true, "aria-label": label, onerror });
    picture.muted = true;
    tracks.push({ video: picture, frames: video.preview.frames, fps: video.preview.fps });
  }
  const details = [video.frames && `${video.frames} frames.`, note].filter(Boolean).join(" ");
  const caption = element("figcaption", { style: `border-color: ${colour}` }, element("b", {}, label), " ", small(details));
  return element("figure", {}, caption, picture, video.warnings.map((text) => element("div", {}, small(text, "unscored"))));
}

function imageFigure(image) {
  const picture = image.file ? element("img", { src: image.file, alt: "The input image" }) : element("p", { class: "absent" }, image.error);
  return element("figure", {}, element("figcaption", {}, element("b", {}, "input image")), picture);
}

function transport(player, phases) {
  const button = (id, text, onclick) => element("button", { id, onclick, onpointerup: (event) => event.target.blur() }, text); // so that space still plays
  const speeds = [0.25, 0.5, 1].map((speed) => element("option", { value: speed, selected: speed === 1 }, `${speed}× speed`));
  const oninput = (event) => player.seek(Number(event.target.value));
  const marks = phases.map((phase) => element("span", { class: phase.name, style: `width: ${100 * (phase.end - phase.start)}%` }, phase.name));
  return [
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
    element("p", {}, small(`Clips of different lengths are stretched to start and end together. ${KEYS_HELP}`)),
  ];
}

function scoresOf(selection, each, shown) {
  const rows = selection.listing.metrics.flatMap((metric, position) => {
    const values = shown.map((generator) => selection.metricValue(each, generator, position));
    if (values.every((value) => value === null)) return [];
    const name = element("td", { class: "name" }, metric.name, !metric.isHigherBetter && small("lower is better"), small(metric.caveat));
    return element("tr", {}, name, values.map((value) => element("td", {}, fixed(value, metric))));
  });
  const headers = [element("th", { class: "name" }, "Score"), shown.map((generator) => element("th", {}, generator.label))];
  const reasons = shown.filter((generator) => each.results[generator.position]?.unscored);
  return [
    rows.length > 0 && table({ id: "scores" }, headers, rows),
    reasons.map((generator) => {
      const { values, unscored } = each.results[generator.position];
      return element("p", { class: "unscored" }, `${generator.label} is ${values.length ? "partly " : ""}unscored: ${unscored}`);
    }),
  ];
}

// The questions that only some of the shown generators get right, side by side.
function differencesOf(panels) {
  const judged = panels.filter(({ video }) => video.comments.some((comment) => comment.key));
  const outcomesOf = (question) => judged.map(({ video }) => video.comments.find((comment) => comment.question === question)?.outcome ?? "");
  const differing = (judged[0]?.video.comments ?? []).filter(({ question, key }) => key && new Set(outcomesOf(question)).size > 1);
  if (!differing.length) return [];
  const headers = [element("th", { class: "words" }, "Question"), judged.map(({ label }) => element("th", {}, label))];
  const rows = differing.map(({ question }) => {
    const cells = outcomesOf(question).map((outcome) => element("td", { class: outcome }, outcome));
    return element("tr", {}, element("td", { class: "words" }, question), cells);
  });
  return [element("h3", {}, "Where the verdicts differ"), table({ id: "differences" }, headers, rows)];
}

function commentsOf(selection, { video, label }) {
  if (!video.comments.length) return [];
  const isFiltered = [...QUESTION_FACETS.map((facet) => facet.id), "state"].some((key) => selection.given.has(key));
  const rows = video.comments.map((comment) => {
    const isSought = isFiltered && (comment.outcome === "wrong" || !selection.given.has("state")) && selection.isChosenQuestion([comment.type, comment.difficulty]);
    return element(
      "tr",
      { class: isSought && "highlight" },
      element("td", {}, comment.question, small([comment.type, comment.difficulty].filter(Boolean).join(", "))),
      [comment.key, comment.answer].map((text) => element("td", {}, text)),
      element("td", { class: comment.outcome }, comment.outcome),
      element("td", {}, comment.reasoning),
    );
  });
  const headers = ["Question", "Key", "The judge's answer", "Verdict", "Reasoning"].map((name) => element("th", {}, name));
  return [element("h3", {}, `The judge on ${label}`), table({ class: "text" }, headers, rows)];
}

function neighbours(selection, each) {
  const ordered = selection.ordered;
  const at = ordered.indexOf(each);
  const to = (id, other, text) => at >= 0 && Boolean(other) && element("a", { id, href: linkWith({ case: other.id, frame: "" }) }, text);
  const place = at >= 0 && element("span", { class: "quiet" }, `${at + 1} of ${ordered.length} in this selection`);
  return element("nav", {}, to("previous", ordered[at - 1], "← Previous case"), to("next", ordered[at + 1], "Next case →"), place);
}

function showPosition(player, phases) {
  const view = document.getElementById("view");
  moveCursors(view, player.share);
  if (!view.querySelector("#scrubber")) return;
  const phase = phases.findLast((each) => each.start <= player.share);
  view.querySelector("#scrubber").value = player.frame;
  view.querySelector("#play").textContent = player.isPlaying ? "Pause" : "Play";
  view.querySelector("#position").textContent = `frame ${player.frame} (the last is ${player.frames - 1})${phase ? `: ${phase.name}` : ""}`;
}

// Returns what to show, and the player that goes with it.
function caseView(selection, each, data) {
  const shown = shownGenerators(selection);
  const panels = panelsOf(shown, data);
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
  const content = [
    neighbours(selection, each),
    element("h2", {}, `Case ${each.id} `, [...new Set(Object.values(each.facets).flat())].map((text) => [element("span", { class: "tag" }, text), " "])),
    Boolean(data.prompt) && element("p", {}, element("b", {}, "Prompt: "), data.prompt),
    Boolean(data.expected) && element("p", {}, element("b", {}, "Expected: "), data.expected),
    generatorChoices(selection, shown),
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

// Draws what the address asks for, whenever it changes.
const TITLE = document.title;
let player = null;
let drawings = 0;

// Nothing else is shown in its place, or a reader would take it for what the link named.
function unknownNames(selection, unknown) {
  const rest = (key) => selection.given.getAll(key).filter((name) => !unknown.some((each) => each.key === key && each.name === name));
  const without = Object.fromEntries(unknown.map(({ key }) => [key, rest(key)]));
  return warning(unknown.map(({ kind, name }) => `This report has no ${kind} ${name}. `), link(without, "Go on without it."));
}

async function contentOf(selection) {
  if (selection.view === "cases") return { content: casesView(selection) };
  if (selection.view === "compare") return { content: compareView(selection, await Scores.of(selection)) };
  if (selection.view === "breakdowns") return { content: breakdownsView(selection, await Scores.of(selection)) };
  const each = selection.listing.cases.find(({ id }) => id === selection.given.get("case"));
  if (!each) throw new Error(`This report has no case ${selection.given.get("case")}.`);
  return caseView(selection, each, await load(each.file));
}

async function draw(keepsControls = false) {
  const [view, drawing, focused] = [document.getElementById("view"), ++drawings, document.activeElement.id];
  let drawn;
  try {
    const selection = new Selection(await load("listing"));
    const unknown = selection.unknown;
    document.getElementById("tabs").replaceChildren(...tabs(selection));
    if (!keepsControls) document.getElementById("controls").replaceChildren(...(unknown.length ? [] : controls(selection, () => draw(true))));
    document.title = `${TITLE}: ${selection.view === "case" ? `case ${selection.given.get("case")}` : (VIEW_NAMES[selection.view] ?? "Cases")}`;
    drawn = unknown.length ? { content: unknownNames(selection, unknown) } : await contentOf(selection);
  } catch (error) {
    drawn = { content: warning(error.message) };
  }
  if (drawing !== drawings) return; // the address has changed again meanwhile
  const [given, earlier] = [address(), player];
  const [place, shown] = [`${given.get("view")} ${given.get("case")}`, String(given.getAll("show"))];
  earlier?.close();
  player = drawn.player ?? null;
  view.replaceChildren(element("div", {}, drawn.content));
  makeSortable(view);
  if (player && earlier) player.speed = earlier.speed;
  // Other videos of the same case go on from the same moment, whatever their lengths.
  if (player && earlier && view.dataset.place === place && view.dataset.shown !== shown) player.takeOver(earlier);
  else player?.seek(Number(given.get("frame")));
  if (view.dataset.place !== place && player) scrollTo(0, 0);
  Object.assign(view.dataset, { place, shown, view: given.get("view") });
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

const KEYS = new Map([
  [" ", () => player.toggle()],
  ["ArrowLeft", () => player.pause(player.frame - 1)],
  ["ArrowRight", () => player.pause(player.frame + 1)],
  ["Home", () => player.pause(0)],
  ["End", () => player.pause(player.frames - 1)],
  ["n", () => document.getElementById("next")?.click()],
  ["p", () => document.getElementById("previous")?.click()],
]);

addEventListener("keydown", (event) => {
  const isTheControlsOwn = event.target.matches(event.key === " " ? "button, select, [type=checkbox]" : "select") && !"np".includes(event.key);
  if (!player || !KEYS.has(event.key) || isTheControlsOwn || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS.get(event.key)();
});
addEventListener("hashchange", () => draw());
addEventListener("submit", (event) => event.preventDefault());
draw();

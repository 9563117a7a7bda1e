// Draws what the address asks for, whenever it changes.
const LIST_VIEWS = new Map([["cases", casesView], ["compare", compareView], ["breakdowns", breakdownsView]]);
const TITLE = document.title;
let player = null;
let drawings = 0;

async function contentOf(selection) {
  if (selection.view !== "case") return { content: (LIST_VIEWS.get(selection.view) ?? casesView)(selection) };
  const each = selection.listing.cases.find(({ id }) => id === selection.given.get("case"));
  if (!each) throw new Error(`This report has no case ${selection.given.get("case")}.`);
  return caseView(selection, each, await load(each.file));
}

async function draw(keepsControls = false) {
  const [view, drawing, focused] = [document.getElementById("view"), ++drawings, document.activeElement.id];
  let drawn;
  try {
    const selection = new Selection(await load("listing"));
    document.getElementById("tabs").replaceChildren(...tabs(selection));
    if (!keepsControls) document.getElementById("controls").replaceChildren(...controls(selection, () => draw(true)));
    document.title = `${TITLE}: ${selection.view === "case" ? `case ${selection.given.get("case")}` : (VIEW_NAMES[selection.view] ?? "Cases")}`;
    drawn = await contentOf(selection);
  } catch (error) {
    drawn = { content: element("p", { class: "warning" }, error.message) };
  }
  if (drawing !== drawings) return; // the address has changed again meanwhile
  player?.close();
  player = drawn.player ?? null;
  view.replaceChildren(element("div", {}, drawn.content));
  makeSortable(view);
  player?.seek(Number(address().get("frame")));
  const place = `${address().get("view")} ${address().get("case")}`;
  if (view.dataset.place !== place && player) scrollTo(0, 0);
  view.dataset.place = place;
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

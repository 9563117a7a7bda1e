// The tabs, and the form of choices and filters. A control only changes the address.
const VIEW_NAMES = { cases: "Cases", compare: "A against B", breakdowns: "Breakdowns" };
const OF_ONE_CASE = { case: "", show: [], frame: "", from: "" };

function tabs(selection) {
  const own = Object.entries(VIEW_NAMES).map(([view, name]) =>
    element("a", { href: linkWith({ view, ...OF_ONE_CASE }), "aria-current": view === selection.view && "page" }, name),
  );
  return [element("a", { href: "index.html" }, "← All benchmarks"), ...own];
}

function choice(key, title, options, chosen) {
  const items = options.map(([value, name]) => element("option", { value, selected: value === (chosen ?? "") }, name));
  const onchange = (event) => (location.hash = linkWith({ [key]: event.target.value }));
  return element("label", {}, title, element("select", { id: `choose-${key}`, onchange }, items));
}

function searchField(selection, redraw) {
  const oninput = (event) => {
    remember({ search: event.target.value });
    redraw();
  };
  const value = selection.given.get("search") ?? "";
  return element("label", {}, "Search ids and prompts", element("input", { id: "search", type: "search", value, oninput }));
}

function controls(selection, redraw) {
  if (selection.view === "case") return [];
  const { listing, given } = selection;
  const generators = selection.withItems.map((generator) => [generator.name, generator.label]);
  const metrics = listing.metrics.map((metric) => [metric.id, metric.name]);
  const made = selection.isByQuestion ? [] : [choice("metric", "Metric", metrics, selection.metric.id)];
  if (selection.view === "compare") {
    made.push(choice("a", "A", generators, selection.a?.name), choice("b", "B", generators, selection.b?.name));
  } else {
    made.push(choice("generator", "Generator", [["", "all"], ...generators], selection.generator?.name));
  }
  made.push(searchField(selection, redraw));
  for (const facet of [...listing.facets, ...QUESTION_FACETS]) {
    const values = selection.facetValues(facet).map((value) => [value, value]);
    if (values.length) made.push(choice(facet.id, facet.name, [["", "all"], ...values], given.get(facet.id)));
  }
  const hasQuestions = listing.cases.some((each) => each.results.some((result) => result?.questions.length));
  const states = Object.entries(STATES).filter(([key]) => key !== "wrong" || hasQuestions).map(([key, state]) => [key, state.name]);
  made.push(choice("state", "Only cases", [["", "all"], ...states], given.get("state")));
  const filters = ["search", "state", "generator", ...[...listing.facets, ...QUESTION_FACETS].map((facet) => facet.id)];
  return [...made, link(Object.fromEntries(filters.map((key) => [key, ""])), "Clear the filters")];
}

// The tabs, and the form of choices and filters. A control only changes the address.
const OF_ONE_CASE = { case: "", show: [], frame: "", from: "" };

// A filter on states chooses cases by their outcome, so it stays with the list in which it was set.
function tabs(selection) {
  const list = selection.view === "case" ? (selection.given.get("from") ?? "cases") : selection.view;
  const own = Object.entries(VIEW_NAMES).map(([view, name]) => {
    const dropped = view === "breakdowns" ? selection.withoutFilters : view === list ? {} : { state: "" };
    return linkAs({ "aria-current": view === selection.view && "page" }, { view, ...OF_ONE_CASE, ...dropped }, name);
  });
  return [element("a", { href: "index.html" }, "← All benchmarks"), ...own];
}

const optionsOf = (pairs, chosen) => pairs.map(([value, name]) => element("option", { value, selected: value === (chosen ?? "") }, name));

function rowOptions(rows, chosen) {
  const groups = [
    ["In the tables", rows.filter((row) => row.isInTables)],
    ["Other steps", rows.filter((row) => row.isCheckpoint && !row.isInTables)],
    ["Single runs", rows.filter((row) => !row.isCheckpoint)],
  ];
  return groups
    .filter(([, own]) => own.length)
    .map(([label, own]) => element("optgroup", { label }, optionsOf(own.map((row) => [row.key, row.label]), chosen?.key)));
}

function choice(key, title, ...options) {
  const onchange = (event) => (location.hash = linkWith({ [key]: event.target.value }));
  return element("label", {}, title, element("select", { id: `choose-${key}`, onchange }, options));
}

function searchField(selection, redraw) {
  const oninput = (event) => {
    remember({ search: event.target.value });
    redraw();
  };
  const value = selection.given.get("search") ?? "";
  return element("label", {}, "Search ids and prompts", element("input", { id: "search", type: "search", value, oninput }));
}

function filters(selection, redraw) {
  const { listing, given } = selection;
  const made = [searchField(selection, redraw)];
  for (const facet of selection.facets) {
    const values = selection.facetValues(facet).map((value) => [value, value]);
    if (values.length) made.push(choice(facet.id, facet.name, optionsOf([["", "all"], ...values], given.get(facet.id))));
  }
  const hasQuestions = listing.cases.some((each) => each.results.some((result) => result?.questions.length));
  const states = [...STATES].filter(([key]) => key !== "wrong" || hasQuestions).map(([key, state]) => [key, state.name]);
  made.push(choice("state", "Only cases", optionsOf([["", "all"], ...states], given.get("state"))));
  return [...made, link({ ...selection.withoutFilters, generator: "" }, "Clear the filters")];
}

function controls(selection, redraw) {
  if (selection.view === "case") return [];
  const { listing, withItems, a, b, generator } = selection;
  const rowsWith = (chosen) => rowOptions([...new Set([...withItems, chosen].filter(Boolean))], chosen);
  const made = [];
  if (listing.metrics.length && !(selection.isByQuestion && selection.view === "cases")) {
    made.push(choice("metric", "Metric", optionsOf(listing.metrics.map((metric) => [metric.id, metric.name]), selection.metric.id)));
  }
  if (selection.view === "compare") made.push(choice("a", "A", rowsWith(a)), choice("b", "B", rowsWith(b)));
  else made.push(choice("generator", "Model", optionsOf([["", "all in the tables"]], generator?.key), rowsWith(generator)));
  return selection.view === "breakdowns" ? made : [...made, ...filters(selection, redraw)];
}

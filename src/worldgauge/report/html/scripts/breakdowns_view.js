// The tables' scores by each kind of case, and right answers by each kind of question. Every cell leads to its cases.
// No filter applies here, so none can bias a score.

// As in the tables: among the rows that compete, and as printed.
function bestOf(scores, competes, metric) {
  const merits = scores.map((score, at) => (score && competes[at] ? (metric.isHigherBetter ? 1 : -1) * fixed(score.value, metric) : null));
  const rivals = new Set(merits.filter((merit) => merit !== null));
  return merits.map((merit) => rivals.size > 1 && merit === Math.max(...rivals));
}

function breakdown(selection, scores, { facet, metric, groups, competes, title }) {
  const rows = selection.columns;
  const areRivals = rows.map((row, at) => competes[at] && !row.control && !selection.generator);
  const line = (name, filter, own) => {
    const target = { ...selection.withoutFilters, view: "cases", ...filter };
    const best = bestOf(own, areRivals, metric);
    const cells = rows.map((row, at) => scoreCell(own[at], metric, { ...target, generator: row.key }, best[at]));
    return element("tr", {}, element("td", { class: "name", "data-value": name }, link(target, name)), cells);
  };
  const headers = [
    sortableHeader("name", facet.name, true, { class: "name" }),
    rows.map((row) => sortableHeader(row.position, row.label, !metric.isHigherBetter)),
  ];
  const made = table({ id: `by-${facet.id}`, class: "sortable" }, headers, groups.map((group) => line(group.name, { [facet.id]: group.name }, group.scores)));
  if (metric === selection.metric) made.firstChild.createTFoot().append(line("All cases", {}, rows.map((row) => scores.overall(row))));
  return [element("h2", {}, title), Boolean(metric.note) && quiet(metric.note), made];
}

function breakdownsView(selection, scores) {
  const tables = scores.breakdowns(selection.columns).map((each) => breakdown(selection, scores, each));
  const reasons = [...new Set(selection.inQuestion.map((row) => scores.whyUnranked(row)))].filter(Boolean);
  const labelsWith = (reason) => selection.inQuestion.filter((row) => scores.whyUnranked(row) === reason).map((row) => row.label);
  const hasSeeds = selection.columns.some((row) => row.seeds.length);
  return [
    quiet(
      aboutTheMetric(selection.metric),
      "Each group is scored as in the tables, on all of its cases; n counts them. ",
      Boolean(selection.metric.isAverage) && "A group's average is over the metrics that its cases have, so compare models and not groups. ",
      hasSeeds && "After ± is the standard deviation between seeds. ",
      aboutTotalsOnly(selection),
    ),
    scores.notes.map((text) => quiet(text)),
    reasons.length > 0 && warning(reasons.map((reason) => `Not ranked: ${labelsWith(reason).join("; ")} (${reason}). `)),
    tables.length ? tables : quiet("These cases have no categories."),
  ];
}

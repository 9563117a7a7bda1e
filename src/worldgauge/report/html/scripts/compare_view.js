// Two rows: their difference as the files of comparisons have it, then by each kind of case, then case by case.
const MOST_GROUPS_OPEN = 20;

function differenceInWords({ a, b, metric }, scores) {
  const unranked = [a, b].find((row) => scores.whyUnranked(row));
  if (unranked) return `No verdict, since ${unranked.label} is not ranked: ${scores.whyUnranked(unranked)}.`;
  const [test, totals] = [scores.test(a, b), [a, b].map((row) => scores.overall(row))];
  if (!test && !areAlike(totals)) return "No verdict, since these two are not scored on the same cases.";
  const difference = `${a.label} minus ${b.label}: ${signed(test ? test.difference : totals[0].value - totals[1].value, metric)}`;
  const interval = test?.interval ? ` (95% interval ${test.interval.map((bound) => signed(bound, metric)).join(" to ")})` : "";
  return `${difference}${interval}, on ${test ? test.units : totals[0].counts[1]} shared cases.`;
}

function testInWords({ a, b }, scores) {
  const test = scores.test(a, b);
  if (!test || test.isApart === null) return "These two are not tested. Tests are between the models in the tables, between steps of one model, and between single runs.";
  if (test.p === null) return "The cases are too few for a test.";
  const p = test.p < 0.001 ? "p < 0.001" : `p = ${fixed(test.p, { digits: 3 })}`;
  return `The paired test gives ${p}, corrected for all pairs, which is ${test.isApart ? "" : "not "}significant.`;
}

// As printed, so that two scores that look equal tie.
function winnerOf(a, b, metric) {
  if (a === null || b === null) return "";
  if (fixed(a, metric) === fixed(b, metric)) return "tie";
  return a > b === metric.isHigherBetter ? "A" : "B";
}

// `groups` have a name, a score for each of the two, and the filter that lists their cases.
function differencesTable(selection, id, corner, metric, groups, hasVerdict) {
  const { a, b } = selection;
  const headers = [corner, `A: ${a.label}`, `B: ${b.label}`, ...(hasVerdict ? ["A minus B", "Ahead"] : [])];
  const rows = groups.map(({ name, scores, filter, difference }) => {
    const target = { ...selection.withoutFilters, ...filter };
    const cells = scores.map((score, at) => scoreCell(score, metric, { ...target, view: "cases", generator: [a, b][at].key }));
    const [own, other] = scores.map((score) => score?.value ?? null);
    const outcome = areAlike(scores) ? [signed(difference ?? own - other, metric), winnerOf(own, other, metric)] : [small("not the same cases"), ""];
    const isChosen = Object.entries(filter).some(([key, value]) => selection.given.get(key) === value);
    const verdict = hasVerdict && outcome.map((text) => element("td", {}, text));
    return element("tr", { class: isChosen && "highlight" }, element("td", { class: "name" }, link(target, name)), cells, verdict);
  });
  return table({ id, class: "wraps" }, headers.map((text, at) => element("th", { class: at === 0 && "name" }, text)), rows);
}

function casesOfPair(selection, hasVerdict) {
  const { a, b, caseMetric: metric } = selection;
  if (!selection.cases.length) return element("p", {}, "No case passes these filters.");
  const hasPrompts = selection.cases.some((each) => each.prompt);
  const winner = (each) => winnerOf(selection.value(each, a), selection.value(each, b), metric);
  const wins = (who) => selection.cases.filter((each) => winner(each) === who).length;
  const headers = [
    sortableHeader("case", "Case", true, { class: "name" }),
    sortableHeader("a", `A: ${a.label}`, !metric.isHigherBetter),
    sortableHeader("b", `B: ${b.label}`, !metric.isHigherBetter),
    sortableHeader("difference", "A minus B", false, { "aria-sort": metric.isHigherBetter ? "descending" : "ascending" }),
    element("th", {}, "Winner"),
    hasPrompts && element("th", { class: "words" }, "Prompt"),
  ];
  const rows = selection.listed.map((each) => {
    const results = [a, b].map((row) => resultCell(selection, each, row));
    const outcome = [valueCell(selection.gap(each), signed(selection.gap(each), metric)), element("td", {}, winner(each))];
    return element("tr", {}, caseCell(selection, each), results, outcome, hasPrompts && promptCell(each));
  });
  return [
    hasVerdict && element("p", { id: "wins" }, `Of the cases listed, A wins ${wins("A")}, B wins ${wins("B")}, and ${wins("tie")} tie.`),
    table({ id: "pair", class: "sortable wraps" }, headers, rows),
  ];
}

function compareView(selection, scores) {
  const { a, b, metric } = selection;
  if (!selection.isPair || a === b) return [quiet("Choose two models that have scores case by case.")];
  const [totals, test] = [[a, b].map((row) => scores.overall(row)), scores.test(a, b)];
  const hasVerdict = ![a, b].some((row) => scores.whyUnranked(row));
  const breakdowns = scores.breakdowns([a, b]).map(({ facet, metric: own, groups, competes, title }) => {
    const filtered = groups.map((group) => ({ ...group, filter: { [facet.id]: group.name } }));
    const open = selection.given.has(facet.id) || (facet === selection.facets[0] && groups.length <= MOST_GROUPS_OPEN);
    const made = differencesTable(selection, `by-${facet.id}`, facet.name, own, filtered, competes.every(Boolean));
    return element("details", { open }, element("summary", {}, title), Boolean(own.note) && quiet(own.note), made);
  });
  // The authors' totals are rounded, so their difference can be a digit off the test's.
  const difference = test && test.units === totals[0]?.counts[1] ? test.difference : null;
  const overall = [{ name: "All cases", scores: totals, filter: {}, difference }];
  return [
    element("p", { class: "lead", id: "difference" }, differenceInWords(selection, scores)),
    hasVerdict && (Boolean(test) || areAlike(totals)) && element("p", { id: "test" }, testInWords(selection, scores)),
    quiet(aboutTheMetric(metric), "The filters choose the cases that are listed below, and change none of these totals. ", scores.notes.join(" ")),
    totals.some(Boolean) && differencesTable(selection, "overall", metric.name, metric, overall, hasVerdict),
    breakdowns,
    element("h2", {}, "Case by case"),
    aboutTheList(selection),
    casesOfPair(selection, hasVerdict),
  ];
}

// Mean scores by each kind of case, and right answers by each kind of question. Every cell leads to its cases.
function caseFacetCell(selection, facet, value, generator) {
  const cases = selection.cases.filter((each) => each.facets[facet.id]?.includes(value));
  const scores = cases.map((each) => selection.value(each, generator)).filter((score) => score !== null);
  const target = { view: "cases", [facet.id]: value, generator: generator.name };
  return valueCell(mean(scores), link(target, fixed(mean(scores), selection.metric)), small(`n = ${scores.length}`));
}

function questionFacetCell(selection, facet, value, generator) {
  const questions = selection.cases.flatMap((each) => selection.questions(each, generator));
  const own = questions.filter((question) => question[facet.position] === value);
  const scores = own.map((question) => question[QUESTION_SCORE]).filter((score) => score !== null);
  if (!scores.length) return valueCell(null, "–", small("no answers here"));
  const wrong = scores.filter((score) => score === 0).length;
  const target = { view: "cases", [facet.id]: value, generator: generator.name };
  return valueCell(
    mean(scores),
    link(target, `${(100 * mean(scores)).toFixed(0)}%`),
    small(wrong ? link({ ...target, state: "wrong" }, `${wrong} of ${scores.length} wrong`) : `n = ${scores.length}`),
  );
}

function breakdown(selection, facet) {
  const values = selection.facetValues(facet, selection.cases);
  if (!values.length) return [];
  const isOfQuestions = facet.position !== undefined;
  const cell = isOfQuestions ? questionFacetCell : caseFacetCell;
  const isAscending = !isOfQuestions && !selection.metric.isHigherBetter;
  const headers = [
    sortableHeader("name", facet.name, true, { class: "name" }),
    selection.inQuestion.map((generator) => sortableHeader(generator.position, generator.label, isAscending)),
  ];
  const rows = values.map((value) => {
    const name = element("td", { class: "name", "data-value": value }, link({ view: "cases", [facet.id]: value }, value));
    return element("tr", {}, name, selection.inQuestion.map((generator) => cell(selection, facet, value, generator)));
  });
  const title = `${isOfQuestions ? "Right answers" : selection.metric.name} by ${facet.name.toLowerCase()}`;
  return [element("h2", {}, title), table({ id: `by-${facet.id}`, class: "sortable" }, headers, rows)];
}

function breakdownsView(selection) {
  const tables = [...selection.listing.facets, ...QUESTION_FACETS].flatMap((facet) => breakdown(selection, facet));
  const isUneven = selection.cases.some((each) => new Set(selection.inQuestion.map((one) => selection.value(each, one) === null)).size > 1);
  const caveat = "A cell is the mean of single cases' scores, which for this metric need not equal a paper table's.";
  return [
    aboutTheList(selection),
    Boolean(selection.metric.isDerived) && quiet(caveat),
    isUneven && element("p", { class: "warning" }, "The generators are not all scored on the same cases; A against B compares two on those that they share."),
    tables.length ? tables : quiet("These cases have no categories."),
  ];
}

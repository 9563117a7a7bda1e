// Every case that passes the filters, with each row's score.
const PROMPT_LETTERS = 110;
const COLUMNS_BESIDE_PROMPTS = 5;

function caseCell(selection, each) {
  const facets = Object.values(each.facets).flat();
  const opened = link({ view: "case", case: each.id, from: selection.view }, each.id);
  return element("td", { class: "name", "data-value": each.id }, opened, small([...new Set(facets)].join(", ")));
}

function promptCell(each) {
  return element("td", { class: "words" }, each.prompt.slice(0, PROMPT_LETTERS), each.prompt.length > PROMPT_LETTERS && "…");
}

function resultCell(selection, each, row) {
  const [results, value] = [selection.results(each, row), selection.value(each, row)];
  const scored = results.flatMap((result) => selection.chosenQuestions(result)).filter((question) => question[QUESTION_SCORE] !== null);
  const wrong = scored.filter((question) => question[QUESTION_SCORE] === 0).length;
  const isUnscored = results.some((result) => result.unscored);
  return valueCell(
    value,
    fixed(value, selection.caseMetric),
    wrong > 0 && small(`${wrong} of ${scored.length} wrong`, "wrong"),
    isUnscored && small(results.some((result) => result.values.length) ? "partly unscored" : "unscored", "unscored"),
    results.some((result) => result.flagged) && small("flagged", "unscored"),
    value === null && !isUnscored && small(results.length ? "does not apply" : "not among its cases"),
  );
}

function aboutTheList(selection) {
  const { caseMetric: metric, cases, listing } = selection;
  return quiet(
    `${cases.length} of ${listing.cases.length} cases. `,
    aboutTheMetric(metric),
    Boolean(metric.isDerived) && "A total is derived from the means of its parts, so it need not be the mean of these scores. ",
    selection.columns.some((row) => row.seeds.length) && "A model's score is the mean of its seeds. ",
    `${metric.caveat ?? ""} `,
    aboutTotalsOnly(selection),
  );
}

function casesView(selection) {
  const { columns, generator } = selection;
  const hasPrompts = columns.length <= COLUMNS_BESIDE_PROMPTS && selection.cases.some((each) => each.prompt);
  const headers = [
    sortableHeader("case", "Case", true, { class: "name" }),
    columns.map((row) => sortableHeader(row.position, row.label, !selection.caseMetric.isHigherBetter)),
    hasPrompts && element("th", { class: "words" }, "Prompt"),
  ];
  const rows = selection.listed.map((each) => {
    const results = columns.map((row) => resultCell(selection, each, row));
    return element("tr", {}, caseCell(selection, each), results, hasPrompts && promptCell(each));
  });
  const list = rows.length ? table({ id: "cases", class: "sortable" }, headers, rows) : element("p", {}, "No case passes these filters.");
  return [aboutTheList(selection), Boolean(generator) && element("nav", {}, element("a", { href: generator.page }, `The page of ${generator.label}`)), list];
}

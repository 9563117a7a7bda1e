// Every case that passes the filters, with each generator's score.
const PROMPT_LETTERS = 110;
const GENERATORS_BESIDE_PROMPTS = 5;

function caseCell(selection, each) {
  const facets = Object.values(each.facets).flat();
  const opened = link({ view: "case", case: each.id, from: selection.view }, each.id);
  return element("td", { class: "name", "data-value": each.id }, opened, small([...new Set(facets)].join(", ")));
}

function promptCell(each) {
  return element("td", { class: "words" }, each.prompt.slice(0, PROMPT_LETTERS), each.prompt.length > PROMPT_LETTERS && "…");
}

function resultCell(selection, each, generator) {
  const [result, value] = [each.results[generator.position], selection.value(each, generator)];
  const scored = selection.questions(each, generator).filter((question) => question[QUESTION_SCORE] !== null);
  const wrong = scored.filter((question) => question[QUESTION_SCORE] === 0).length;
  return valueCell(
    value,
    fixed(value, selection.metric),
    wrong > 0 && small(`${wrong} of ${scored.length} wrong`, "wrong"),
    Boolean(result?.unscored) && small(result.values.length ? "partly unscored" : "unscored", "unscored"),
    Boolean(result?.flagged) && small("flagged", "unscored"),
    value === null && !result?.unscored && small(result ? "does not apply" : "not among its cases"),
  );
}

function aboutTheList(selection) {
  const { metric, cases, listing } = selection;
  const totalsOnly = selection.generators.filter((generator) => !selection.withItems.includes(generator));
  return quiet(
    `${cases.length} of ${listing.cases.length} cases. ${metric.name} (${direction(metric)})`,
    metric.meaning ? `: ${metric.meaning}. ` : ". ",
    `${metric.caveat ?? ""} `,
    totalsOnly.length > 0 && `Only totals are known of ${totalsOnly.map((generator) => generator.label).join(", ")}.`,
  );
}

function casesView(selection) {
  const generators = selection.inQuestion;
  const hasPrompts = generators.length <= GENERATORS_BESIDE_PROMPTS && selection.cases.some((each) => each.prompt);
  const headers = [
    sortableHeader("case", "Case", true, { class: "name" }),
    generators.map((generator) => sortableHeader(generator.position, generator.label, !selection.metric.isHigherBetter)),
    hasPrompts && element("th", { class: "words" }, "Prompt"),
  ];
  const rows = selection.cases.map((each) => {
    const results = generators.map((generator) => resultCell(selection, each, generator));
    return element("tr", {}, caseCell(selection, each), results, hasPrompts && promptCell(each));
  });
  const list = rows.length ? table({ id: "cases", class: "sortable" }, headers, rows) : element("p", {}, "No case passes these filters.");
  return [aboutTheList(selection), list];
}

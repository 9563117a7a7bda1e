// Two generators on the cases that both have.
function pairedInterval(differences, listing) {
  const [count, average] = [differences.length, mean(differences)];
  if (count < listing.fewestCases) return null;
  const variance = differences.reduce((sum, each) => sum + (each - average) ** 2, 0) / (count - 1);
  const margin = listing.studentT[count - 2] * Math.sqrt(variance / count);
  return margin > 1e-9 ? [average - margin, average + margin] : null;
}

function differenceInWords(selection, differences) {
  const { a, b, metric, listing } = selection;
  const interval = pairedInterval(differences, listing);
  let spread = `no interval, which needs ${listing.fewestCases} cases that differ`;
  if (interval) spread = `95% interval ${signed(interval[0], metric)} to ${signed(interval[1], metric)}`;
  return `${a.label} minus ${b.label}: ${signed(mean(differences), metric)} (${spread}), on ${differences.length} shared cases.`;
}

// The leaderboard's test is on all shared cases, and is corrected for the number of pairs.
function testInWords(selection) {
  const { a, b, metric, metricPosition, listing } = selection;
  if (selection.isByQuestion) return "";
  const forwards = listing.tests[`${metricPosition} ${a.position} ${b.position}`];
  const test = forwards ?? listing.tests[`${metricPosition} ${b.position} ${a.position}`];
  if (!test) return "The leaderboard has no test of these two on this metric.";
  const [difference, p] = test;
  const verdict = p < 0.05 ? "significant" : "not significant";
  const size = signed(forwards ? difference : -difference, metric);
  const corrected = p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`;
  return `Scored over all cases that both have, they differ by ${size}, which is ${verdict} (${corrected}, corrected for all pairs).`;
}

function compareView(selection) {
  const { a, b, metric } = selection;
  if (!b || a === b) return [quiet("Choose two generators that have scores case by case.")];
  const reasonOf = (generator) => selection.listing.unranked[`${selection.metricPosition} ${generator.position}`];
  const unranked = [a, b].find(reasonOf);
  const shared = selection.cases.filter((each) => selection.lead(each) !== null);
  const difference = (each) => selection.value(each, a) - selection.value(each, b);
  const winner = (each) => {
    if (selection.lead(each) === null) return "";
    if (fixed(selection.value(each, a), metric) === fixed(selection.value(each, b), metric)) return "tie";
    return selection.lead(each) > 0 ? "A" : "B";
  };
  const wins = (who) => shared.filter((each) => winner(each) === who).length;
  const headers = [
    sortableHeader("case", "Case", true, { class: "name" }),
    sortableHeader("a", `A: ${a.label}`, !metric.isHigherBetter),
    sortableHeader("b", `B: ${b.label}`, !metric.isHigherBetter),
    sortableHeader("difference", "A minus B", false, { "aria-sort": metric.isHigherBetter ? "descending" : "ascending" }),
    element("th", {}, "Winner"),
    element("th", { class: "words" }, "Prompt"),
  ];
  const rows = selection.ordered.map((each) => {
    const gap = selection.lead(each) === null ? null : difference(each);
    const results = [a, b].map((generator) => resultCell(selection, each, generator));
    const outcome = [valueCell(gap, signed(gap, metric)), element("td", {}, winner(each))];
    return element("tr", {}, caseCell(selection, each), results, outcome, promptCell(each));
  });
  if (unranked) {
    const verdict = `No verdict, since ${unranked.label} is not ranked: ${reasonOf(unranked)}.`;
    return [element("p", { class: "lead", id: "difference" }, verdict), aboutTheList(selection), table({ id: "pair", class: "sortable" }, headers, rows)];
  }
  const summary = shared.length ? differenceInWords(selection, shared.map(difference)) : "These two share no scored case here.";
  return [
    element("p", { class: "lead", id: "difference" }, summary),
    element("p", {}, `A wins ${wins("A")}, B wins ${wins("B")}, and ${wins("tie")} tie. ${testInWords(selection)}`),
    aboutTheList(selection),
    table({ id: "pair", class: "sortable" }, headers, rows),
  ];
}

// What the judge said about one case's videos.
const COMMENT_COLUMNS = [["key", "Key"], ["answer", "The judge's answer"], ["outcome", "Verdict"], ["reasoning", "Reasoning"]];

// The questions that only some of the shown generators get right, side by side.
function differencesOf(panels) {
  const judged = panels.filter(({ video }) => video.comments.some((comment) => comment.key));
  const outcomesOf = (question) => judged.map(({ video }) => video.comments.find((comment) => comment.question === question)?.outcome ?? "");
  const differing = (judged[0]?.video.comments ?? []).filter(({ question, key }) => key && new Set(outcomesOf(question)).size > 1);
  if (!differing.length) return [];
  const headers = [element("th", { class: "words" }, "Question"), judged.map(({ label }) => element("th", {}, label))];
  const rows = differing.map(({ question }) => {
    const cells = outcomesOf(question).map((outcome) => element("td", { class: outcome }, outcome));
    return element("tr", {}, element("td", { class: "words" }, question), cells);
  });
  return [element("h3", {}, "Where the verdicts differ"), table({ id: "differences", class: "wraps" }, headers, rows)];
}

function commentsOf(selection, { video, label }) {
  if (!video.comments.length) return [];
  const isFiltered = [...QUESTION_FACETS.map((facet) => facet.id), "state"].some((key) => selection.given.has(key));
  const columns = COMMENT_COLUMNS.filter(([field]) => video.comments.some((comment) => comment[field]));
  const rows = video.comments.map((comment) => {
    const isSought = isFiltered && (comment.outcome === "wrong" || !selection.given.has("state")) && selection.isChosenQuestion([comment.type, comment.difficulty]);
    return element(
      "tr",
      { class: isSought && "highlight" },
      element("td", {}, comment.question, small([comment.type, comment.difficulty].filter(Boolean).join(", "))),
      columns.map(([field, label]) => element("td", { class: field === "outcome" && comment.outcome, "data-label": label }, comment[field])),
    );
  });
  const headers = [["question", "Question"], ...columns].map(([field, label]) => element("th", { class: field }, label));
  return [element("h3", {}, `The judge on ${label}`), table({ class: "text" }, headers, rows)];
}

// What the address chooses: a view, a metric, rows, and the cases that pass the filters.
// A row is a model at a step, or one of its runs. Filters choose which cases are listed, and never change a total.
const VIEW_NAMES = { cases: "Cases", compare: "A against B", breakdowns: "Breakdowns" };
const QUESTION_FACETS = [
  { id: "type", name: "Question type", position: 0 },
  { id: "difficulty", name: "Difficulty", position: 1 },
];
const QUESTION_SCORE = 2; // its position
const CHOSEN_QUESTIONS = { name: "Share right", meaning: "of the questions that the filters choose", scale: "0–1", digits: 3, isHigherBetter: true };
const NO_METRIC = { name: "No score", scale: "no case has one", digits: 0, isHigherBetter: true };
const NOBODY = "/"; // which is no row's key
const STATES = new Map([
  ["unscored", { name: "unscored, wholly or in part", holds: (result) => Boolean(result.unscored) }],
  ["flagged", { name: "flagged as suspect", holds: (result) => Boolean(result.flagged) }],
  ["wrong", { name: "with a wrong answer", holds: (_, questions) => questions.some((each) => each[QUESTION_SCORE] === 0) }],
]);
const LEVELS = ["easy", "medium", "hard"];
const inReadingOrder = (x, y) => LEVELS.indexOf(x) - LEVELS.indexOf(y) || byText(x, y);

class Selection {
  constructor(listing) {
    this.listing = listing;
    this.given = address();
    this.view = this.given.get("view") ?? "cases";
    this.facets = [...listing.facets, ...QUESTION_FACETS];
    this.rows = listing.rows.map((row, position) => ({ ...row, position, hasVideos: row.runs.some((run) => !listing.runs[run].noVideos) }));
    this.withItems = this.rows.filter((row) => row.hasItems || row.hasVideos);
    this.inTables = this.withItems.filter((row) => row.isInTables);
    this.metricPosition = Math.max(0, listing.metrics.findIndex((metric) => metric.id === this.given.get("metric")));
    this.metric = listing.metrics[this.metricPosition] ?? NO_METRIC;
    // Under a filter on questions, a single case's score is over those questions alone.
    this.isByQuestion = QUESTION_FACETS.some((facet) => this.given.has(facet.id));
    this.caseMetric = this.isByQuestion ? CHOSEN_QUESTIONS : this.metric;
    this.state = STATES.get(this.given.get("state"));
    this.generator = this.named(this.given.get("generator"));
    const candidates = [...this.inTables, ...this.withItems];
    this.a = this.named(this.given.get("a")) ?? candidates.find((row) => row !== this.named(this.given.get("b")));
    this.b = this.named(this.given.get("b")) ?? candidates.find((row) => row !== this.a);
    // A case remembers the view that led to it, so that the next case is the next of that list.
    this.isPair = [this.view, this.given.get("from")].includes("compare") && Boolean(this.a && this.b);
    this.inQuestion = this.inTables;
    if (this.isPair) this.inQuestion = [this.a, this.b];
    else if (this.generator) this.inQuestion = [this.generator];
    // One chosen model is shown beside its seeds.
    this.columns = this.generator && !this.isPair ? [this.generator, ...this.generator.seeds.map((key) => this.named(key))] : this.inQuestion;
    this.cases = listing.cases.filter((each) => this.passes(each));
  }

  named(key) {
    return this.rows.find((row) => row.key === key) ?? this.rows.find((row) => row.aliases.includes(key));
  }

  // What the address names and this report lacks, as in a link from an older report.
  get unknown() {
    const isRow = (key) => this.named(key);
    const known = [
      ["view", "view", (view) => view === "case" || Object.hasOwn(VIEW_NAMES, view)],
      ["metric", "metric", (id) => this.listing.metrics.some((metric) => metric.id === id)],
      ["state", "filter", (state) => STATES.has(state)],
      ...["generator", "a", "b"].map((key) => [key, "model", isRow]),
      ["show", "model", (key) => key === NOBODY || isRow(key)],
      ...this.facets.map((facet) => [facet.id, facet.name.toLowerCase(), (value) => this.facetValues(facet).includes(value)]),
    ];
    return known.flatMap(([key, kind, exists]) => this.given.getAll(key).filter((name) => !exists(name)).map((name) => ({ key, kind, name })));
  }

  // One for each of the row's runs that was asked for this case.
  results(each, row) {
    return row.runs.map((run) => each.results[run]).filter(Boolean);
  }

  // A row's score on a single case is the mean of its runs'.
  value(each, row) {
    if (!this.isByQuestion) return this.metricValue(each, row, this.metricPosition);
    const shareRight = (result) => mean(this.chosenQuestions(result).map((question) => question[QUESTION_SCORE]).filter((score) => score !== null));
    return mean(this.results(each, row).map(shareRight).filter((share) => share !== null));
  }

  metricValue(each, row, position) {
    return mean(this.results(each, row).map((result) => result.values[position] ?? null).filter((value) => value !== null));
  }

  // A minus B on a case; null unless both have a score.
  gap(each) {
    const [a, b] = [this.value(each, this.a), this.value(each, this.b)];
    return a === null || b === null ? null : a - b;
  }

  isChosenQuestion(question) {
    return QUESTION_FACETS.every((facet) => !this.given.has(facet.id) || this.given.get(facet.id) === question[facet.position]);
  }

  chosenQuestions(result) {
    return result.questions.filter((question) => this.isChosenQuestion(question));
  }

  // Whether this row is why the filters on questions and states let the case through.
  isSought(each, row) {
    return this.results(each, row).some((result) => {
      const questions = this.chosenQuestions(result);
      return (!this.isByQuestion || questions.length > 0) && (!this.state || this.state.holds(result, questions));
    });
  }

  passes(each) {
    const words = (this.given.get("search") ?? "").toLowerCase().split(/\s+/);
    const text = [each.id, each.prompt, ...Object.values(each.facets).flat()].join(" ").toLowerCase();
    if (!words.every((word) => text.includes(word))) return false;
    for (const facet of this.listing.facets) {
      if (this.given.has(facet.id) && !each.facets[facet.id]?.includes(this.given.get(facet.id))) return false;
    }
    return (!this.isByQuestion && !this.state) || this.inQuestion.some((row) => this.isSought(each, row));
  }

  // Before the reader sorts: a pair's cases start with A's largest win.
  get listed() {
    return this.isPair ? sorted(this.cases, (each) => this.gap(each), !this.caseMetric.isHigherBetter) : this.cases;
  }

  // As the list that leads to a case has them.
  get ordered() {
    const order = savedOrder(this.isPair ? "pair" : "cases");
    const keys = this.isPair ? ["a", "b"] : this.columns.map((row) => String(row.position));
    const columns = new Map(this.columns.map((row, at) => [keys[at], (each) => this.value(each, row)]));
    columns.set("case", (each) => each.id);
    if (this.isPair) columns.set("difference", (each) => this.gap(each));
    return columns.has(order?.key) ? sorted(this.listed, columns.get(order.key), order.isAscending, order.key === "case") : this.listed;
  }

  facetValues(facet) {
    const ofCase = (each) => {
      if (facet.position === undefined) return each.facets[facet.id] ?? [];
      return each.results.flatMap((result) => result?.questions ?? []).map((question) => question[facet.position]);
    };
    return [...new Set(this.listing.cases.flatMap(ofCase))].filter(Boolean).sort(inReadingOrder);
  }

  // As changes to the address.
  get withoutFilters() {
    return Object.fromEntries(["search", "state", ...this.facets.map((facet) => facet.id)].map((key) => [key, ""]));
  }
}

// What the address chooses: a view, a metric, generators, and the cases that pass the filters.
const QUESTION_FACETS = [
  { id: "type", name: "Question type", position: 0 },
  { id: "difficulty", name: "Difficulty", position: 1 },
];
const QUESTION_SCORE = 2; // its position
const CHOSEN_QUESTIONS = { name: "Share right", meaning: "of the questions that the filters choose", digits: 3, isHigherBetter: true };
const STATES = {
  unscored: { name: "unscored, wholly or in part", holds: (result) => Boolean(result.unscored) },
  flagged: { name: "flagged as suspect", holds: (result) => Boolean(result.flagged) },
  wrong: { name: "with a wrong answer", holds: (_, questions) => questions.some((each) => each[QUESTION_SCORE] === 0) },
};

class Selection {
  constructor(listing) {
    this.listing = listing;
    this.given = address();
    this.view = this.given.get("view") ?? "cases";
    this.generators = listing.generators.map((generator, position) => ({ ...generator, position }));
    this.withItems = this.generators.filter((generator) => generator.hasItems || !generator.noVideos);
    this.metricPosition = Math.max(0, listing.metrics.findIndex((metric) => metric.id === this.given.get("metric")));
    this.metric = listing.metrics[this.metricPosition] ?? { name: "No score", digits: 0, isHigherBetter: true };
    // Under a filter on questions, a case's score is over those questions alone.
    this.isByQuestion = QUESTION_FACETS.some((facet) => this.given.has(facet.id));
    if (this.isByQuestion) this.metric = CHOSEN_QUESTIONS;
    this.generator = this.named(this.given.get("generator"));
    this.a = this.named(this.given.get("a")) ?? this.withItems[0];
    this.b = this.named(this.given.get("b")) ?? this.withItems.find((generator) => generator !== this.a);
    // A case remembers the view that led to it, so that the next case is the next of that list.
    this.isPair = [this.view, this.given.get("from")].includes("compare") && Boolean(this.b);
    this.inQuestion = this.withItems;
    if (this.isPair) this.inQuestion = [this.a, this.b];
    else if (this.generator) this.inQuestion = [this.generator];
    this.cases = listing.cases.filter((each) => this.passes(each));
  }

  named(name) {
    return this.generators.find((generator) => generator.name === name);
  }

  value(each, generator) {
    if (!this.isByQuestion) return this.metricValue(each, generator, this.metricPosition);
    const scores = this.questions(each, generator).map((question) => question[QUESTION_SCORE]);
    return mean(scores.filter((score) => score !== null));
  }

  metricValue(each, generator, position) {
    return each.results[generator.position]?.values[position] ?? null;
  }

  // How far A is ahead of B on a case; null unless both have a score.
  lead(each) {
    const [a, b] = [this.value(each, this.a), this.value(each, this.b)];
    if (a === null || b === null) return null;
    return this.metric.isHigherBetter ? a - b : b - a;
  }

  isChosenQuestion(question) {
    return QUESTION_FACETS.every((facet) => !this.given.has(facet.id) || this.given.get(facet.id) === question[facet.position]);
  }

  questions(each, generator) {
    return (each.results[generator.position]?.questions ?? []).filter((question) => this.isChosenQuestion(question));
  }

  passes(each) {
    const words = (this.given.get("search") ?? "").toLowerCase().split(/\s+/);
    const text = [each.id, each.prompt, ...Object.values(each.facets).flat()].join(" ").toLowerCase();
    if (!words.every((word) => text.includes(word))) return false;
    for (const facet of this.listing.facets) {
      if (this.given.has(facet.id) && !each.facets[facet.id]?.includes(this.given.get(facet.id))) return false;
    }
    const state = Object.hasOwn(STATES, this.given.get("state")) ? STATES[this.given.get("state")] : null;
    if (!this.isByQuestion && !state) return true;
    return this.inQuestion.some((generator) => {
      const [result, questions] = [each.results[generator.position], this.questions(each, generator)];
      if (!result || (this.isByQuestion && !questions.length)) return false;
      return !state || state.holds(result, questions);
    });
  }

  // As the list that leads to a case has them.
  get ordered() {
    if (this.isPair) return this.cases.toSorted((x, y) => (this.lead(y) ?? -1e300) - (this.lead(x) ?? -1e300));
    const [key, way] = (this.given.get("sort-cases") ?? "").split(".");
    const by = this.generators[key];
    if (!by) return way === "down" ? this.cases.toReversed() : this.cases;
    const rank = (each) => (this.value(each, by) === null ? 1e300 : (way === "up" ? 1 : -1) * this.value(each, by));
    return this.cases.toSorted((x, y) => rank(x) - rank(y));
  }

  facetValues(facet, cases = this.listing.cases) {
    const ofCase = (each) => {
      if (facet.position === undefined) return each.facets[facet.id] ?? [];
      return each.results.flatMap((result) => result?.questions ?? []).map((question) => question[facet.position]);
    };
    const order = ["easy", "medium", "hard"];
    const values = [...new Set(cases.flatMap(ofCase))].filter(Boolean).sort();
    return values.sort((x, y) => order.indexOf(x) - order.indexOf(y));
  }
}

// Scores over several cases. They are all computed in Python, by the code of the tables, and only looked up here.
const PERCENT_RIGHT = { name: "Right answers", note: "Each case counts alike, however many questions it has, as in the tables.", digits: 0, isHigherBetter: true, factor: 100, unit: "%" };

// The fields are those of `Score` and `Answers` in breakdowns.py.
function scoreFrom(packed, factor = 1) {
  if (!packed) return null;
  const [value, spread, counts, basis, wrong, asked] = packed;
  return { value: factor * value, spread: spread === null ? null : factor * spread, counts, basis, wrong, asked };
}

// The rows' scores on the chosen metric.
class Scores {
  constructor(selection, numbers) {
    Object.assign(this, { selection, numbers, notes: numbers.notes });
  }

  static async of(selection) {
    const none = { overall: [], groups: {}, unranked: [], notes: [], differences: {} };
    return new Scores(selection, selection.metric.file ? await load(selection.metric.file) : none);
  }

  overall(row) {
    return scoreFrom(this.numbers.overall[row.position]);
  }

  whyUnranked(row) {
    return this.numbers.unranked[row.position] ?? "";
  }

  // One for each facet on which some of these rows have a score. Each group has a score, or null, for each row.
  breakdowns(rows) {
    return this.selection.facets.flatMap((facet) => {
      const isOfQuestions = facet.position !== undefined;
      const metric = isOfQuestions ? PERCENT_RIGHT : this.selection.metric;
      const numbers = isOfQuestions ? this.selection.listing.questions : this.numbers;
      const competes = rows.map((row) => !numbers.unranked[row.position]);
      const groups = (numbers.groups[facet.id] ?? [])
        .map(([name, packed]) => ({ name, scores: rows.map((row) => scoreFrom(packed[row.position], metric.factor)) }))
        .filter((group) => group.scores.some(Boolean))
        .sort((x, y) => inReadingOrder(x.name, y.name));
      return groups.length ? [{ facet, metric, groups, competes, title: `${metric.name} by ${facet.name.toLowerCase()}` }] : [];
    });
  }

  // The paired test of A minus B, if the files of comparisons have one. The fields are those of `Difference` in differences.py.
  test(a, b) {
    const forwards = this.numbers.differences[`${a.position} ${b.position}`];
    const packed = forwards ?? this.numbers.differences[`${b.position} ${a.position}`];
    if (!packed) return null;
    const [difference, units, isApart, p, low, high] = packed;
    const interval = low === null ? null : forwards ? [low, high] : [-high, -low];
    return { difference: forwards ? difference : -difference, units, isApart, p, interval };
  }
}

const areAlike = (scores) => scores.every((score) => score && score.basis !== null && score.basis === scores[0].basis);
const countInWords = ([fewest, most]) => (most ? `n = ${fewest === most ? "" : `${fewest} to `}${most}` : "");

// `target` is the list of cases that it leads to.
function scoreCell(score, metric, target, isBest = false) {
  if (!score) return valueCell(null, small("not scored"));
  const text = `${fixed(score.value, metric)}${metric.unit ?? ""}`;
  const cell = valueCell(
    score.value,
    element("span", {}, score.counts[1] ? link(target, text) : text),
    score.spread !== null && ` ± ${fixed(score.spread, metric)}`,
    small(score.wrong ? link({ ...target, state: "wrong" }, `${score.wrong} of ${score.asked} wrong`) : countInWords(score.counts)),
  );
  if (isBest) cell.className = "place-1";
  return cell;
}

function aboutTheMetric(metric) {
  return `${metric.name} (${metric.scale})${metric.meaning ? `: ${metric.meaning}` : ""}. `;
}

function aboutTotalsOnly(selection) {
  const labels = selection.rows.filter((row) => row.isInTables && !selection.withItems.includes(row)).map((row) => row.label);
  return labels.length > 0 && `Only totals are known of ${labels.join(", ")}.`;
}

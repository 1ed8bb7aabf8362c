// Several distributions over one list of outcomes.

const WIDEST_FILLED = 200;

/** Every outcome of any answer. A line would bridge a gap that they share, so a short range is listed whole. */
export function sharedOutcomes(answers) {
  const outcomes = [...new Set(answers.flatMap((answer) => answer.outcomes))].sort((a, b) => a - b);
  const span = outcomes.at(-1) - outcomes[0];
  if (answers.length === 1 || span > WIDEST_FILLED || !outcomes.every(Number.isSafeInteger)) return outcomes;
  return Array.from({ length: span + 1 }, (_, place) => outcomes[0] + place);
}

/**
 * An answer's column `show` at each of `outcomes`, as a series for chart.js. An outcome that this roll cannot
 * make has a chance too. Only those in a tail that was left out are null.
 */
export function aligned(answer, show, outcomes) {
  const own = answer.outcomes;
  const within = [own[0], own.at(-1)];
  let next = 0; // the place of the roll's first outcome that is not below the one in hand
  const sources = outcomes.map((outcome) => {
    while (own[next] < outcome) next++;
    if (own[next] === outcome) return { place: next };
    if (answer.min !== null && outcome < answer.min) return { certain: Number(show === "at_least") };
    if (answer.max !== null && outcome > answer.max) return { certain: Number(show === "at_most") };
    if (outcome < within[0] || outcome > within[1]) return {};
    return { pmf: { certain: 0 }, at_least: { place: next }, at_most: { place: next - 1 } }[show];
  });
  const read = (column, spell) =>
    column && sources.map(({ place, certain }) => (certain == null ? (column[place] ?? null) : spell(certain)));
  return {
    values: read(answer[show], Number),
    log10: read(answer.log10_pmf, () => null),
    exact: read(answer.exact?.[show], String),
    within,
  };
}

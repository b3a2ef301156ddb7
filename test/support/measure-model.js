// Every measure of `x`, at its plainest. Values are whole cents, and come back as decimal texts.
import assert from 'node:assert/strict';

export const ADDITIVE = { n: 'count', given: 'count(x)', total: 'sum(x)' };
export const ALL_MEASURES = {
  ...ADDITIVE,
  ...{ low: 'min(x)', high: 'max(x)', users: 'distinct(u)', opening: 'first(x)' },
  ...{ closing: 'last(x)', middle: 'median(x)', p1: 'p1(x)', p95: 'p95(x)', top: 'p99.9(x)' },
};
const PER_MILLE = { middle: 500, p1: 10, p95: 950, top: 999 };

export const asText = (cents) => (cents == null ? null : String(cents / 100));

export function measured(events) {
  const given = events.filter(({ x }) => x != null);
  const cents = given.map(({ x }) => Math.round(x * 100)).sort((a, b) => a - b);
  const order = (a, b) => Number(a > b) - Number(a < b);
  const inTurn = given.toSorted((a, b) => a.t - b.t || order(a.id ?? '', b.id ?? '') || a.x - b.x);
  const ranked = (perMille) => asText(cents[Math.ceil((perMille * cents.length) / 1000) - 1]);
  return {
    n: events.length,
    given: given.length,
    total: given.length > 0 ? asText(cents.reduce((a, b) => a + b)) : null,
    low: asText(cents[0]),
    high: asText(cents.at(-1)),
    users: new Set(events.flatMap(({ u }) => u || [])).size,
    opening: given.length > 0 ? String(inTurn[0].x) : null,
    closing: given.length > 0 ? String(inTurn.at(-1).x) : null,
    ...Object.fromEntries(Object.entries(PER_MILLE).map(([name, at]) => [name, ranked(at)])),
  };
}

/** Percentiles may be 1% off, and added deltas cannot tell no value from 0. */
export function assertMeasured(row, events, measures) {
  const expected = measured(events);
  for (const name of Object.keys(measures)) {
    const [found, wanted] = [row[name], expected[name]];
    const message = `${name} is ${found}, not ${wanted}, for ${JSON.stringify(events)}`;
    if (name in PER_MILLE && wanted !== null && found !== null)
      assert.ok(Math.abs(found - wanted) <= Math.abs(wanted) / 100, message);
    else if (row.mode === 'discarding') assert.equal(Number(found), Number(wanted), message);
    else assert.equal(found, wanted, message);
  }
}

/** Checks every row of `show results` against the events that should count. Windows are 10 ms. */
export function assertResults(rows, events, measures) {
  const isIn = (row) => (event) =>
    event.k === row.key && event.t >= row.window_start && event.t < row.window_start + 10;
  for (const row of rows) assertMeasured(row, events.filter(isIn(row)), measures);
  assert.equal(
    rows.reduce((sum, { n }) => sum + n, 0),
    events.length,
  );
}

// Sliding windows from the events themselves, as a model for the rolling view.
import { calendar } from '../../dist/tools/index.js';

export const MEASURES = {
  n: 'count',
  total: 'sum(x)',
  least: 'min(x)',
  most: 'max(x)',
  average: 'mean(x)',
  given: 'count(x)',
  opening: 'first(x)',
  closing: 'last(x)',
  kinds: 'distinct(x)',
  high: 'p95(x)',
};

const UNIT = 10n ** 9n;

/** An amount, given in billionths. */
export function textOf(units) {
  const digits = String(units < 0n ? -units : units).padStart(10, '0');
  const text = `${digits.slice(0, -9)}.${digits.slice(-9)}`.replace(/\.?0*$/, '');
  return units < 0n ? `-${text}` : text;
}

export const whole = (amount) => BigInt(amount) * UNIT;

/** As a file has them. */
export const written = (events) =>
  events.map(({ t, k, units }) => ({
    t: new Date(t).toISOString(),
    k,
    x: units === null ? null : textOf(units),
  }));

/** In the order of `MEASURES`. The last two cannot be added. */
function measuresOf(events) {
  const given = events
    .filter(({ units }) => units !== null)
    .sort((a, b) => (a.units < b.units ? -1 : 1));
  const values = given.map(({ units }) => units);
  if (values.length === 0)
    return [events.length, null, null, null, null, 0, null, null, null, null];
  const [sum, count] = [values.reduce((a, b) => a + b), BigInt(values.length)];
  const mean = (2n * sum + (sum < 0n ? -count : count)) / (2n * count);
  const inTime = given.toSorted((a, b) => a.t - b.t).map(({ units }) => textOf(units));
  const amounts = [sum, values[0], values.at(-1), mean].map(textOf);
  return [events.length, ...amounts, values.length, inTime[0], inTime.at(-1), null, null];
}

/** What `show rolling` gives for events `{t, k, units}` that were all counted, in a run that has ended. */
export function expectedRows({ window, rolling }, events) {
  const windowAt = calendar(window);
  const reachedMs = windowAt(Math.max(...events.map(({ t }) => t)))[1];
  return rolling.flatMap(({ span, windows }) => {
    const rows = new Map();
    for (const { t, k } of events) {
      const edges = [...windowAt(t)];
      for (let more = windows - 1; more > 0; more--) {
        edges.unshift(windowAt(edges[0] - 1)[0]);
        edges.push(windowAt(edges.at(-1))[1]);
      }
      edges.slice(0, windows).forEach((startMs, at) => {
        const endMs = edges[at + windows];
        const own = events.filter((one) => one.k === k && one.t >= startMs && one.t < endMs);
        const status = endMs <= reachedMs ? 'final' : 'provisional';
        rows.set(`${startMs} ${k}`, [span, startMs, endMs, k, status, ...measuresOf(own)]);
      });
    }
    return [...rows.values()].sort((a, b) => a[1] - b[1] || (a[3] < b[3] ? -1 : 1));
  });
}

export const COLUMNS = [
  'span',
  'window_start',
  'window_end',
  'key',
  'status',
  ...Object.keys(MEASURES),
];

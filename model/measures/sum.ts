import { addDecimals, type Decimal } from '../decimal.js';
import type { MeasureKind } from './kind.js';

export interface Total {
  /** Values that were not empty. */
  count: number;
  /** The total is these two. The first is always a number, so V8 updates it in place. */
  sum: number;
  carried: Decimal;
}

export const SUM = {
  input: 'number',
  columns: { '': 'NUMERIC' },
  isAdditive: true,
  merges: true,
  aggregation: {
    create: () => ({ count: 0, sum: 0, carried: 0 }),
    add: (into, value) => add(into, 1, value),
    merge: (into, from) => add(into, from.count, totalOf(from)),
  },
  // As in SQL, the sum of events that all lack the value is null. A delta of no events is 0.
  write: (total, events) => [total.count > 0 || events === 0 ? totalOf(total) : null],
  sql: (dialect, rows) => [dialect.aggregate('sum', rows.unlessEmpty)],
} satisfies MeasureKind<Total>;

export function totalOf({ sum, carried }: Total): Decimal {
  return addDecimals(sum, carried);
}

function add(into: Total, count: number, value: Decimal): void {
  into.count += count;
  const sum = typeof value === 'number' ? into.sum + value : Infinity;
  if (Math.abs(sum) <= Number.MAX_SAFE_INTEGER) into.sum = sum;
  else {
    into.carried = addDecimals(totalOf(into), value);
    into.sum = 0;
  }
}

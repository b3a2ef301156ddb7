import { addDecimals, formatDecimal, parseDecimal } from '../../model/decimal.js';
import type { Dialect } from '../dialect.js';
import { quote, type Database } from './sqlite.js';

/** NUMERIC is text here. Only merging the several jobs of a drained lineage goes through REAL. */
export const SQLITE: Dialect = {
  name: quote,
  relation: quote,
  byWindow: ({ name }) => quote(name),
  latest: ({ name }) => quote(name),
  numeric: (text) => text,
  aggregate: (kind, values) =>
    kind === 'sum'
      ? `decimal_sum(${values})`
      : `CASE WHEN COUNT(${values}) = 1 THEN MAX(${values}) ELSE CAST(${kind}(CAST(${values} AS NUMERIC)) AS TEXT) END`,
  mean: (sum, count) => `CAST(ROUND(CAST(${sum} AS REAL) / NULLIF(${count}, 0), 9) AS TEXT)`,
  ratio: (dividend, divisor) => `CAST(${dividend} AS REAL) / NULLIF(${divisor}, 0)`,
  millisBetween: (earlier, later) => `(${later} - ${earlier})`,
};

/** The `sqlite3` shell has a function of this name built in, so the views work there too. */
export function addDecimalSum(database: Database): void {
  // The driver keeps text between steps exactly, and a large BigInt not.
  database.aggregate('decimal_sum', {
    deterministic: true,
    start: null,
    step(total: string | null, text: unknown) {
      const value = typeof text === 'string' ? parseDecimal(text) : undefined;
      if (value === undefined) return total;
      return formatDecimal(total === null ? value : addDecimals(parseDecimal(total)!, value));
    },
  });
}

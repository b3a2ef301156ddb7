import { isWindowed, type Measure, type WindowConsumer } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { suggest } from '../../contract/suggest.js';
import { STATUSES } from '../../model/fates.js';
import { literal, type Dialect } from '../../store/dialect.js';
import { resultsView } from '../../store/result-views.js';
import type { Results, WindowValue } from './answers.js';
import { findRange, type RangeRequest } from './range.js';
import { rowsOf, textParam, timeParam, type Reading } from './scope.js';

export interface ResultsRequest extends RangeRequest {
  measure?: string;
  /** Absent: the total over all keys. */
  key?: string;
}

/** The consumer, if it has windows, and the measure of that name or else its first. */
export function measured({ consumer }: Reading, name?: string): [WindowConsumer, Measure] {
  if (!isWindowed(consumer)) throw new UsageError(`${consumer.name} raises alerts, not results.`);
  const measure = consumer.measures.find((one) => name === undefined || one.name === name);
  if (measure) return [consumer, measure];
  const names = consumer.measures.map((one) => one.name);
  throw new UsageError(`${consumer.name} has no measure "${name}". ${suggest(name!, names)}`);
}

/** A count is an INT64 and the other measures are NUMERIC. The page gets text for both. */
export function valueColumn({ kind }: Measure) {
  return { value: kind === 'count' ? 'INT64?' : 'NUMERIC?' } as const;
}

export function withTextValue<Row extends { value: string | number | null }>(row: Row) {
  return { ...row, value: row.value === null ? null : String(row.value) };
}

/** The results view for some windows, and for the key `@chosen` if there is one. */
export function resultsWhere(
  sql: Dialect,
  consumer: WindowConsumer,
  windows: string,
  key?: string,
) {
  const condition = key === undefined ? windows : `${windows} AND ${sql.name('key')} = @chosen`;
  return `(${resultsView(consumer).narrowed(sql, condition)})`;
}

/** A measure over time. A total has the least final status of its keys. */
export async function readResults(reading: Reading, request: ResultsRequest): Promise<Results> {
  const [consumer, measure] = measured(reading, request.measure);
  const range = await findRange(reading, consumer, request);
  if (!range) {
    const [hasEarlier, hasLater] = [request.after !== undefined, request.before !== undefined];
    return { windows: [], hasEarlier, hasLater };
  }
  const { key } = request;
  const sql = reading.store.dialect;
  const ranks = STATUSES.map((status, rank) => `WHEN ${literal(status)} THEN ${rank}`).join(' ');
  const names = STATUSES.map((status, rank) => `WHEN ${rank} THEN ${literal(status)}`).join(' ');
  const rows = await rowsOf<WindowValue>(reading.store, {
    sql: `SELECT r.window_start, MAX(r.window_end) AS window_end,
  ${overKeys(sql, measure)} AS value,
  CASE MIN(CASE r.status ${ranks} END) ${names} END AS status,
  COUNT(*) AS ${sql.name('keys')},
  SUM(CASE WHEN r.status IN ('final', 'corrected') THEN 1 ELSE 0 END) AS settled_keys,
  MAX(r.version) AS version, SUM(r.unrepaired) AS unrepaired
FROM ${resultsWhere(sql, consumer, 'window_start >= @earliest AND window_start <= @latest', key)} AS r
GROUP BY r.window_start ORDER BY r.window_start`,
    params: {
      earliest: timeParam(range.firstMs),
      latest: timeParam(range.lastMs),
      ...(key !== undefined && { chosen: textParam(key) }),
    },
    columns: {
      window_start: 'TIMESTAMP',
      window_end: 'TIMESTAMP',
      ...valueColumn(measure),
      status: 'STRING',
      keys: 'INT64',
      settled_keys: 'INT64',
      version: 'INT64',
      unrepaired: 'INT64',
    },
  });
  const { hasEarlier, hasLater } = range;
  return { windows: rows.map(withTextValue), hasEarlier, hasLater };
}

/** A mean over keys is weighted by their counts, never a mean of means. */
function overKeys(sql: Dialect, { name, kind }: Measure): string {
  const column = (suffix = '') => `r.${sql.name(name + suffix)}`;
  if (kind === 'count') return `SUM(${column()})`;
  if (kind !== 'mean') return sql.aggregate(kind, column());
  const mean = sql.mean(sql.aggregate('sum', column('_sum')), `SUM(${column('_count')})`);
  return `CASE WHEN COUNT(*) = 1 THEN MAX(${column()}) ELSE ${mean} END`;
}

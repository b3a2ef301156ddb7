import { withResults, type WindowConsumer } from '../../contract/contract.js';
import { findNamed } from '../../contract/suggest.js';
import {
  MEASURE_KINDS,
  measureColumns,
  merges,
  type Measure,
} from '../../model/measures/measures.js';
import type { Dialect } from '../../store/dialect.js';
import { RESULT_COLUMNS } from '../../store/panes.js';
import { pick } from '../../store/relation.js';
import { leastFinal, resultsView } from '../../store/result-views.js';
import { textParam, timeParam } from '../../store/select.js';
import type { Results, WindowValue } from './answers.js';
import { findRange, type RangeRequest } from './range.js';
import { queryRows, type ConsumerScope } from './scope.js';

export interface ResultsRequest extends RangeRequest {
  measure?: string;
  /** Absent: the total over all keys. */
  key?: string;
}

/** The consumer, if it has windows, and the measure of that name or else its first. */
export function measured({ consumer: given }: ConsumerScope, name?: string) {
  const consumer = withResults(given, { absence: `${given.name} raises alerts, not results.` });
  const lacks = `${consumer.name} has no measure`;
  return [
    consumer,
    findNamed(consumer.measures, name ?? consumer.measures[0]!.name, lacks),
  ] as const;
}

/** An INT64 or a NUMERIC. The page gets text for both. */
export function valueColumn(measure: Measure) {
  return { value: `${measureColumns(measure)[0]!.type}?` } as const;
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
  return `(${resultsView(consumer).narrowed.sql(sql, condition)})`;
}

/** A measure over time. A total has the least final status of its keys. */
export async function readResults(scope: ConsumerScope, request: ResultsRequest): Promise<Results> {
  const [consumer, measure] = measured(scope, request.measure);
  const range = await findRange(scope, consumer, request);
  if (!range) return noResults(measure, request);
  const { key } = request;
  const sql = scope.store.dialect;

  const rows = await queryRows<WindowValue>(scope.store, {
    sql: `SELECT r.window_start, MAX(r.window_end) AS window_end,
  ${overKeys(sql, measure)} AS value,
  ${leastFinal('r.status')} AS status,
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
      ...pick(RESULT_COLUMNS, ['window_start', 'window_end', 'status', 'version', 'unrepaired']),
      ...valueColumn(measure),
      keys: 'INT64',
      settled_keys: 'INT64',
    },
  });
  const { hasEarlier, hasLater } = range;
  return { windows: rows.map(withTextValue), merges: merges(measure), hasEarlier, hasLater };
}

export function noResults(measure: Measure, { after, before }: RangeRequest): Results<never> {
  const [hasEarlier, hasLater] = [after !== undefined, before !== undefined];
  return { windows: [], merges: merges(measure), hasEarlier, hasLater };
}

function overKeys(sql: Dialect, { name, kind }: Measure): string {
  const column = (suffix = '') => `r.${sql.name(name + suffix)}`;
  return MEASURE_KINDS[kind].sql(sql, { column, unlessEmpty: column() })[0]!;
}

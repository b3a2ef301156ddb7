import type { WindowConsumer } from '../contract/contract.js';
import { addDecimals, formatDecimal, parseDecimal } from '../model/decimal.js';
import { Combiner, writeMeasure } from '../model/measures/combiner.js';
import { measureColumns, type Measure } from '../model/measures/measures.js';
import { parseValues } from '../store/measure-values.js';
import { measureColumnsOf } from '../store/panes.js';
import type { Row, Value } from '../store/relation.js';

/** An event as the ledger has it. */
export interface StoredEvent {
  id: string | null;
  event_time: number;
  measure_values: string | null;
}

/** `events_counted` and the measures' columns, for some events. */
export function totalsOf(
  consumer: WindowConsumer,
  measures: readonly Measure[],
  events: readonly StoredEvent[],
): Row {
  const combiner = new Combiner(consumer.measures);
  const summary = combiner.create();
  for (const { id, event_time, measure_values } of events) {
    const texts = new Map(Object.entries(parseValues(measure_values)));
    const values = combiner.fields.map((field) => parseDecimal(texts.get(field) ?? '') ?? null);
    combiner.add(summary, { id, timeMs: event_time, values });
  }
  const row: Row = { events_counted: summary.events };
  for (const measure of measures) writeMeasure(row, measure, summary);
  if (events.length > 0) return row;
  // A total of no events has no sum, where a delta of none would have 0.
  for (const { name, type } of measures.flatMap(measureColumns))
    if (type === 'NUMERIC') row[name] = null;
  return row;
}

/** `a + b` or `a − b` for counts, which are numbers, and sums, which are exact text. */
export function addOrSubtract(a: Value | undefined, sign: 1 | -1, b: Value | undefined): Value {
  if (a == null && b == null) return null;
  if (typeof (a ?? b) === 'number') return Number(a ?? 0) + sign * Number(b ?? 0);
  const [left, right] = [parseDecimal(String(a ?? 0))!, parseDecimal(String(b ?? 0))!];
  return formatDecimal(addDecimals(left, sign < 0 ? -right : right));
}

/** The totals that one run's rows, in order of version, give a reader. */
export function publishedTotals({ mode, measures }: WindowConsumer, rows: readonly Row[]): Row {
  const columns = ['events_counted', ...Object.keys(measureColumnsOf(measures))];
  const totalOf = (column: string) =>
    mode === 'accumulating'
      ? (rows.at(-1)?.[column] ?? null)
      : rows.reduce<Value>((total, row) => addOrSubtract(total, 1, row[column]), null);
  const totals = columns.map((column) => [column, totalOf(column)]);
  return Object.fromEntries(totals) as Row;
}

import { measureColumns, measuredFields } from '../contract/contract.js';
import type { Measure, WindowConsumer } from '../contract/contract.js';
import { addDecimals, formatDecimal, parseDecimal } from '../model/decimal.js';
import type { Row, Value } from '../store/relation.js';
import { SummaryFn, writeMeasure } from '../transforms/consumer/combine.js';

/** `events_counted` and the measures' columns, for events given by their `measure_values`. */
export function totalsOf(
  consumer: WindowConsumer,
  measures: readonly Measure[],
  events: readonly (string | null)[],
): Row {
  const fields = measuredFields(consumer);
  const combine = new SummaryFn(fields);
  const summary = combine.createAccumulator();
  for (const text of events) {
    const texts = new Map(
      Object.entries(JSON.parse(text ?? '{}') as Record<string, string | null>),
    );
    combine.addInput(summary, {
      values: fields.map((field) => parseDecimal(texts.get(field) ?? '') ?? null),
    });
  }
  const row: Row = { events_counted: summary.events };
  for (const measure of measures) {
    writeMeasure(row, measure, summary);
    if (events.length > 0 || measure.kind === 'count') continue;
    // A total of no events has no sum, where a delta of none would have 0.
    for (const column of measureColumns(measure).slice(0, 2)) row[column] = null;
  }
  return row;
}

/** `a + b` or `a − b` for counts, which are numbers, and sums, which are exact text. */
export function combined(a: Value | undefined, sign: 1 | -1, b: Value | undefined): Value {
  if (a == null && b == null) return null;
  if (typeof (a ?? b) === 'number') return Number(a ?? 0) + sign * Number(b ?? 0);
  const [left, right] = [parseDecimal(String(a ?? 0))!, parseDecimal(String(b ?? 0))!];
  return formatDecimal(addDecimals(left, sign < 0 ? -right : right));
}

/** The totals that one run's rows, in order of version, give a reader. */
export function publishedTotals({ mode, measures }: WindowConsumer, rows: readonly Row[]): Row {
  const columns = ['events_counted', ...measures.flatMap(measureColumns)];
  const parts = mode === 'accumulating' ? rows.slice(-1) : rows;
  const totals = columns.map((column) => [
    column,
    parts.reduce<Value>((total, row) => combined(total, 1, row[column]), null),
  ]);
  return Object.fromEntries(totals) as Row;
}

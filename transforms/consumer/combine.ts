import { measuredFields, type Measure, type WindowConsumer } from '../../contract/contract.js';
import { addDecimals, divideDecimal, formatDecimal, type Decimal } from '../../model/decimal.js';
import { jsonCoder, keyedCoder } from '../../runners/coders.js';
import { setCoder, transform, type Transform } from '../../runners/graph.js';
import { combinePerKey, requireForSerialization } from '../../runners/sdk.js';
import type { Coder, CombineFn, KV, PCollection } from '../../runners/sdk.js';
import type { Row } from '../../store/relation.js';

/** All that any measure needs of one field. */
export interface FieldSummary {
  field: string;
  /** Values that were not empty. */
  count: number;
  /** The sum is these two. The first is always a number, so V8 updates it in place. */
  sum: number;
  carried: Decimal;
  min: Decimal | null;
  max: Decimal | null;
}

/** An accumulator. Fields are named, so that it outlives a contract that gains a measure. */
export interface Summary {
  events: number;
  fields: FieldSummary[];
}

interface Measured {
  values: readonly (Decimal | null)[];
}

/** Exact counts, sums and extremes. */
export class SummaryFn implements CombineFn<Measured, Summary, Summary> {
  constructor(
    readonly fields: string[],
    readonly keepsExtremes = true,
  ) {}

  createAccumulator(): Summary {
    return { events: 0, fields: this.fields.map(emptyField) };
  }

  addInput(summary: Summary, { values }: Measured): Summary {
    summary.events++;
    for (let index = 0; index < values.length; index++) {
      const value = values[index] ?? null;
      if (value === null) continue;
      const name = this.fields[index]!;
      const guess = summary.fields[index];
      const into = guess?.field === name ? guess : fieldOf(summary, name);
      add(into, 1, value);
      if (this.keepsExtremes) widen(into, value);
    }
    return summary;
  }

  mergeAccumulators(summaries: Iterable<Summary>): Summary {
    const merged = this.createAccumulator();
    for (const { events, fields } of summaries) {
      merged.events += events;
      for (const { field, count, sum, carried, min, max } of fields) {
        const into = fieldOf(merged, field);
        add(into, count, addDecimals(sum, carried));
        for (const extreme of [min, max]) if (extreme !== null) widen(into, extreme);
      }
    }
    return merged;
  }

  extractOutput({ events, fields }: Summary): Summary {
    return { events, fields: fields.map(copyOf) };
  }

  accumulatorCoder(): Coder<Summary> {
    return jsonCoder();
  }
}

requireForSerialization('latemark/measures', { SummaryFn });

function emptyField(field: string): FieldSummary {
  return { field, count: 0, sum: 0, carried: 0, min: null, max: null };
}

function copyOf({ field, count, sum, carried, min, max }: FieldSummary): FieldSummary {
  return { field, count, sum, carried, min, max };
}

function fieldOf({ fields }: Summary, name: string): FieldSummary {
  return fields.find(({ field }) => field === name) ?? fields[fields.push(emptyField(name)) - 1]!;
}

function add(into: FieldSummary, count: number, value: Decimal): void {
  into.count += count;
  const sum = typeof value === 'number' ? into.sum + value : Infinity;
  if (Math.abs(sum) <= Number.MAX_SAFE_INTEGER) into.sum = sum;
  else {
    into.carried = addDecimals(addDecimals(into.carried, into.sum), value);
    into.sum = 0;
  }
}

function widen(into: FieldSummary, value: Decimal): void {
  if (into.min === null || value < into.min) into.min = value;
  if (into.max === null || value > into.max) into.max = value;
}

export function summarise<T extends Measured>(
  consumer: WindowConsumer,
): Transform<PCollection<KV<string, T>>, PCollection<KV<string, Summary>>> {
  const combineFn = new SummaryFn(
    measuredFields(consumer),
    consumer.measures.some(({ kind }) => kind === 'min' || kind === 'max'),
  );
  return transform('Combine', (input, pipeline, self) => {
    const expand = combinePerKey<string, T, Summary, Summary>(combineFn) as unknown as (
      ...parts: unknown[]
    ) => PCollection<KV<string, Summary>>;
    return setCoder(expand(input, pipeline, self), keyedCoder());
  });
}

/** Writes a measure's columns. As in SQL, a measure of events that all lack the value is null. */
export function writeMeasure(row: Row, { name, kind, field }: Measure, summary: Summary): void {
  if (kind === 'count') {
    row[name] = summary.events;
    return;
  }
  const values = fieldOf(summary, field);
  const total = addDecimals(values.sum, values.carried);
  const sum = values.count > 0 || summary.events === 0 ? total : null;
  const text = (value: Decimal | null) => (value === null ? null : formatDecimal(value));
  if (kind !== 'mean') {
    row[name] = text(kind === 'sum' ? sum : values[kind]);
    return;
  }
  row[name] = text(values.count > 0 ? divideDecimal(total, values.count) : null);
  row[`${name}_sum`] = text(sum);
  row[`${name}_count`] = values.count;
}

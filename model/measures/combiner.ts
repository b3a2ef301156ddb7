import { decimalAt, type DecimalColumn } from '../decimal-column.js';
import { formatDecimal, type Decimal } from '../decimal.js';
import type { Aggregation, EventPlace } from './kind.js';
import { inputOf, inputsOf, MEASURE_KINDS, type Measure } from './measures.js';

/** The running state of one key and window. Fields are named, so it outlives a new measure. */
export interface Summary {
  events: number;
  fields: { field: string }[];
}

/** An event's value for each of `inputsOf` its measures; null where one is empty. */
export type MeasuredValues = readonly (Decimal | null)[];

export interface MeasuredEvent extends EventPlace {
  values: MeasuredValues;
}

/** Events of one key and window, in their batch's columns. */
export interface MeasuredRows {
  columns: readonly DecimalColumn[];
  rows: readonly number[];
  placeAt(row: number): EventPlace;
}

const NO_PLACE: EventPlace = { timeMs: NaN };

/** V8 keeps a class's members inline. */
class FieldState {
  constructor(
    readonly field: string,
    aggregations: readonly Aggregation<object>[],
  ) {
    for (const aggregation of aggregations) Object.assign(this, aggregation.create());
  }
}

/** A consumer's measures as one combiner. */
export class Combiner {
  readonly fields: string[];
  /** For each field, the aggregations that its measures need. */
  private readonly needed: Aggregation<object>[][];
  /** The same in one list, each with its field's index. */
  private readonly parts: { at: number; aggregation: Aggregation<object> }[];

  constructor(measures: readonly Measure[]) {
    this.fields = inputsOf(measures).map(({ name }) => name);
    this.needed = this.fields.map((name) => {
      const own = measures.filter((measure) => inputOf(measure)?.name === name);
      return [...new Set(own.flatMap(({ kind }) => MEASURE_KINDS[kind].aggregation ?? []))];
    });
    this.parts = this.needed.flatMap((own, at) => own.map((aggregation) => ({ at, aggregation })));
  }

  create(): Summary {
    const fields = this.fields.map((field, at) => new FieldState(field, this.needed[at]!));
    return { events: 0, fields };
  }

  add(summary: Summary, event: MeasuredEvent): Summary {
    summary.events++;
    for (let index = 0; index < this.parts.length; index++) {
      const { at, aggregation } = this.parts[index]!;
      const value = event.values[at] ?? null;
      if (value !== null) aggregation.add(summary.fields[at]!, value, event);
    }
    return summary;
  }

  addRows(summary: Summary, batch: MeasuredRows): Summary {
    summary.events += batch.rows.length;
    for (const { at, aggregation } of this.parts) {
      const [members, column] = [summary.fields[at]!, batch.columns[at]!];
      const { needsPlace } = aggregation;
      for (const row of batch.rows) {
        const value = decimalAt(column, row);
        if (value !== null)
          aggregation.add(members, value, needsPlace ? batch.placeAt(row) : NO_PLACE);
      }
    }
    return summary;
  }

  addSummary(summary: Summary, { events, fields }: Summary): Summary {
    summary.events += events;
    for (const { at, aggregation } of this.parts) {
      const from = fields.find(({ field }) => field === this.fields[at]);
      aggregation.merge(summary.fields[at]!, { ...aggregation.create(), ...from });
    }
    return summary;
  }

  /** Also brings a summary that was saved under other measures into the shape that `add` takes. */
  merge(summaries: Iterable<Summary>): Summary {
    const merged = this.create();
    for (const summary of summaries) this.addSummary(merged, summary);
    return merged;
  }
}

/** Writes a measure's columns: a NUMERIC as its exact text, and an INT64 as a number. */
export function writeMeasure(row: Record<string, unknown>, measure: Measure, summary: Summary) {
  const kind = MEASURE_KINDS[measure.kind];
  const name = inputOf(measure)?.name;
  const members = summary.fields.find(({ field }) => field === name);
  const values = kind.write(members ?? {}, summary.events, measure);
  let at = 0;
  for (const suffix in kind.columns) {
    const value = values[at++] ?? null;
    const isText = value !== null && kind.columns[suffix] === 'NUMERIC';
    row[suffix ? measure.name + suffix : measure.name] = isText
      ? formatDecimal(value as Decimal)
      : value;
  }
}

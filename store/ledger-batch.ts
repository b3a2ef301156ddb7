import { nameAt, type Coded } from '../formats/dictionary.js';
import { orNull } from '../formats/events/event.js';
import { textAt, type Spans } from '../formats/spans.js';
import { FILTERED, SET } from '../model/revisions.js';
import { valuesSpeller, type MeasuredColumns } from './measure-values.js';
import type { NewRow } from './relation.js';
import type { LEDGER } from './tables.js';

export type LedgerEntry = NewRow<typeof LEDGER>;
export type LedgerOrigin = Pick<LedgerEntry, 'consumer' | 'lineage_id' | 'run_id'>;

// Stored blocks have their columns in these orders.
export const NUMBERS = [
  ...(['ordinal', 'event_time', 'arrival_time'] as const),
  ...(['window_start', 'window_end', 'clock', 'watermark'] as const),
];
export const TEXTS = [
  ...(['source', 'position', 'id', 'key', 'partition', 'sequence', 'parent'] as const),
  ...(['measure_values', 'held_by', 'fate', 'route'] as const),
];

/** A list that is shorter than its batch goes on with its last value. */
export type TextColumn = readonly (string | null)[] | Coded | { bytes: Buffer; spans: Spans };

/** Ledger entries of one consumer and run, as columns of plain data. */
export interface LedgerBatch {
  origin: LedgerOrigin;
  length: number;
  /** NaN for null. */
  numbers: Record<(typeof NUMBERS)[number], Float64Array>;
  texts: Record<(typeof TEXTS)[number], TextColumn>;
  /** In place of `texts.position`, where every position is a number. */
  lines: Float64Array | null;
  /** In place of `texts.measure_values`, if it has fields, for keyed entries and filtered revisions. */
  measured: MeasuredColumns;
}

export const ALL_NULL = [null] as const;

export function columnsNamed<Name extends string, Column>(
  names: readonly Name[],
  columnOf: (name: Name) => Column,
): Record<Name, Column> {
  const columns = {} as Record<Name, Column>;
  for (const name of names) columns[name] = columnOf(name);
  return columns;
}

/** There must be at least one. */
export function batchOfEntries(entries: readonly LedgerEntry[]): LedgerBatch {
  const { consumer, lineage_id, run_id } = entries[0]!;
  return {
    origin: { consumer, lineage_id, run_id },
    length: entries.length,
    numbers: columnsNamed(NUMBERS, (name) => new Float64Array(entries.map((e) => e[name] ?? NaN))),
    texts: columnsNamed(TEXTS, (name) => entries.map((entry) => entry[name])),
    lines: null,
    measured: { fields: [], values: [] },
  };
}

/** One value for each of `length` rows. */
export function textsOf(column: TextColumn, length: number): readonly (string | null)[] {
  if ('spans' in column) {
    return Array.from({ length }, (_, row) => textAt(column.bytes, column.spans, row) ?? null);
  }
  if ('codes' in column) return namesOf(column);
  if (column.length === length) return column;
  return [...column, ...new Array<string | null>(length - column.length).fill(column.at(-1)!)];
}

function namesOf(column: Coded): (string | null)[] {
  const names = new Array<string | null>(column.codes.length);
  for (let row = 0; row < names.length; row++) names[row] = nameAt(column, row);
  return names;
}

/** Each entry has `writtenAt`, which a store ignores in what it is given. */
export function entriesOf(batch: LedgerBatch, writtenAt = 0) {
  const { origin, length, numbers, lines, measured } = batch;
  const texts = columnsNamed(TEXTS, (name) => textsOf(batch.texts[name], length));
  const spell = measured.fields.length > 0 ? valuesSpeller(measured) : undefined;
  const filtered = measured.values[measured.fields.indexOf(FILTERED)]?.small;
  const valuesOf = (row: number) =>
    spell && (texts.key[row] !== null || filtered?.[row] === SET)
      ? spell(row)
      : texts.measure_values[row]!;
  const entries = new Array<LedgerEntry & { written_at: number }>(length);
  // Spelled out, because looking each column up by name takes several times as long.
  for (let row = 0; row < length; row++) {
    entries[row] = {
      consumer: origin.consumer,
      lineage_id: origin.lineage_id,
      run_id: origin.run_id,
      ordinal: orNull(numbers.ordinal[row]!),
      source: texts.source[row]!,
      position: lines ? String(lines[row]) : texts.position[row]!,
      id: texts.id[row]!,
      key: texts.key[row]!,
      event_time: orNull(numbers.event_time[row]!),
      arrival_time: orNull(numbers.arrival_time[row]!),
      partition: texts.partition[row]!,
      sequence: texts.sequence[row]!,
      parent: texts.parent[row]!,
      measure_values: valuesOf(row),
      window_start: orNull(numbers.window_start[row]!),
      window_end: orNull(numbers.window_end[row]!),
      clock: orNull(numbers.clock[row]!),
      watermark: orNull(numbers.watermark[row]!),
      held_by: texts.held_by[row]!,
      fate: texts.fate[row]!,
      route: texts.route[row]!,
      written_at: writtenAt,
    };
  }
  return entries;
}

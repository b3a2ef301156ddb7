import type { Decimal } from '../decimal.js';

/** A kind of measure, such as `sum`. `Members` is what it keeps for one field, as plain data. */
export interface MeasureKind<Members extends object = object> {
  /** `none` is written alone, and `number` with a field in brackets. */
  input: 'none' | 'number';
  /** By suffix to the measure's name. The first has none; others are parts, kept for merging. */
  columns: Record<string, 'INT64' | 'NUMERIC'>;
  /** Whether its deltas add up to its total. */
  isAdditive: boolean;
  /** Kinds that share one share its members too. */
  aggregation?: Aggregation<Members>;
  /** A value for each column. `events` includes those in which the field was empty. */
  write(members: Members, events: number): (Decimal | null)[];
  /** For each column, the SQL that merges several rows. */
  sql(dialect: DecimalSql, rows: MergedRows): string[];
}

/** Checkpoints hold the members under their names, beside those of the other kinds. */
export interface Aggregation<Members> {
  create(): Members;
  add(into: Members, value: Decimal): void;
  merge(into: Members, from: Members): void;
}

export interface DecimalSql {
  /** The exact SUM, MIN or MAX of NUMERIC values. */
  aggregate(kind: 'sum' | 'min' | 'max', values: string): string;
  /** An exact NUMERIC sum over a count, rounded to 9 places; null if the count is 0. */
  mean(sum: string, count: string): string;
}

export interface MergedRows {
  /** The SQL for one of the measure's columns. */
  column(suffix?: string): string;
  /** The same for its first column, but null in a delta of no events. */
  unlessEmpty: string;
}

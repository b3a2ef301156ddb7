import type { Dialect } from './dialect.js';
import type { Columns, ColumnType, Row, RowOf, Table, Value } from './relation.js';
import type { Schema } from './schema.js';
import type { LEDGER } from './tables.js';

export interface Query {
  /** Parameters are written `@name`. */
  sql: string;
  params?: Record<string, { type: ColumnType; value: Value }>;
  /** The types of the result, so that both stores give the same values. */
  columns: Columns;
}

export type LedgerRow = RowOf<typeof LEDGER>;

export interface LedgerFilter {
  consumer: string;
  lineageId: string;
  /** Bounds on `window_start`, as `[fromMs, toMs)`. They leave out rows with no window. */
  fromMs?: number;
  toMs?: number;
}

/** Where results are kept. Reports use only this, so they work locally and on BigQuery. */
export interface Store {
  /** The file or the dataset, for messages. */
  readonly label: string;
  readonly dialect: Dialect;
  /** Streams the result in pages. */
  query<Result = Row>(query: Query): AsyncIterable<Result[]>;
  /** Streams each entry once: by run, and within a run in order of arrival where that is known. */
  ledger(filter: LedgerFilter): AsyncIterable<LedgerRow[]>;
  /** Makes every read inside `read` see the same commit. Absent where the store cannot. */
  snapshot?<Result>(read: () => Promise<Result>): Promise<Result>;
  /** False for a table of a later format than the store's. */
  has(table: Table): Promise<boolean>;
  /** Creates what is missing and replaces the views. */
  ensure(schema: Schema): Promise<void>;
  /** Durable on return. It stamps `written_at`. */
  append(table: Table, rows: readonly Row[]): Promise<void>;
  close(): Promise<void>;
}

export interface RowSink {
  /** Returns the function that takes one row of the table. */
  appender(table: Table): (row: Row) => void;
}

export type Access = 'read' | 'write' | 'create';

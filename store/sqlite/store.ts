import { formatDecimal, parseDecimal } from '../../model/decimal.js';
import { checkHeap } from '../../runners/heap.js';
import { typeOf, type Row, type Table } from '../relation.js';
import type { Schema } from '../schema.js';
import type { Access, LedgerFilter, LedgerRow, Query, Store } from '../store.js';
import { explainStoreError, openDatabase, stampFormat, unreadable } from './database.js';
import { applySchema } from './ddl.js';
import { unpackBlock, type StoredBlock } from './ledger-blocks.js';
import { SQLITE } from './sqlite-dialect.js';
import { disconnect, rowsOf, type Database } from './sqlite.js';
import { LocalWriter } from './writer.js';

const PAGE = { rows: 2000, characters: 2_000_000 };

/* eslint-disable @typescript-eslint/require-await -- SQLite is synchronous; BigQuery is not. */

/** A SQLite file in WAL mode, which can be read while a run writes it. */
export class LocalStore implements Store {
  readonly dialect = SQLITE;
  readonly database: Database;
  readonly writer: LocalWriter;
  readonly isInMemory: boolean;

  constructor(
    readonly label: string,
    access: Access = 'read',
  ) {
    this.database = openDatabase(label, access);
    this.writer = new LocalWriter(this.database, label);
    this.isInMemory = this.database.location() === null;
  }

  async *query<Result = Row>({ sql, params = {}, columns }: Query): AsyncIterable<Result[]> {
    const values = Object.entries(params).map(
      ([name, { value }]) => [name, typeof value === 'boolean' ? Number(value) : value] as const,
    );
    const named = (type: string) =>
      Object.keys(columns).filter((c) => typeOf(columns[c]!) === type);
    const [flags, decimals] = [named('BOOL'), named('NUMERIC')];
    const texts = named('STRING');
    let [page, characters]: [Row[], number] = [[], 0];
    try {
      for (const row of rowsOf(this.database, sql, Object.fromEntries(values))) {
        for (const name of flags) if (row[name] !== null) row[name] = Boolean(row[name]);
        for (const name of decimals) if (row[name] !== null) row[name] = plainDecimal(row[name]);
        for (const name of texts) characters += (row[name] as string | null)?.length ?? 0;
        if (page.push(row) < PAGE.rows && characters < PAGE.characters) continue;
        checkHeap();
        yield page as Result[];
        [page, characters] = [[], 0];
      }
    } catch (error) {
      throw explainStoreError(error, this.label);
    }
    if (page.length > 0) yield page as Result[];
  }

  async *ledger({ consumer, lineageId, fromMs, toMs }: LedgerFilter): AsyncIterable<LedgerRow[]> {
    const isBounded = fromMs !== undefined || toMs !== undefined;
    const [from, to] = [fromMs ?? -Infinity, toMs ?? Infinity];
    const next = this.database.prepare(
      `SELECT * FROM ledger_blocks WHERE _row > ? AND consumer = ? AND lineage_id = ?
       AND (? OR (last_window >= ? AND first_window < ?)) ORDER BY _row LIMIT 1`,
    );
    const after = (row: number) => {
      checkHeap();
      try {
        const block = next.get(row, consumer, lineageId, Number(!isBounded), from, to) as
          StoredBlock | undefined;
        return block && { row: block._row, rows: unpackBlock(block) };
      } catch (error) {
        throw unreadable(error, this.label);
      }
    };
    for (let block = after(0); block; block = after(block.row)) {
      const { rows } = block;
      yield isBounded
        ? rows.filter(({ window_start: start }) => start !== null && start >= from && start < to)
        : rows;
    }
  }

  async snapshot<Result>(read: () => Promise<Result>): Promise<Result> {
    if (this.database.isTransaction) return read();
    this.database.exec('BEGIN');
    try {
      return await read();
    } finally {
      this.database.exec('ROLLBACK');
    }
  }

  async has({ name }: Table): Promise<boolean> {
    return this.database.prepare('SELECT 1 FROM pragma_table_info(?)').get(name) !== undefined;
  }

  async ensure(schema: Schema): Promise<void> {
    const apply = this.database.transaction(() => {
      applySchema(this.database, schema);
      stampFormat(this.database);
    });
    try {
      apply.immediate();
    } catch (error) {
      throw explainStoreError(error, this.label);
    }
  }

  async append(table: Table, rows: readonly Row[]): Promise<void> {
    this.writer.insert(table, rows);
    this.writer.commit();
  }

  /** Whatever was not committed is rolled back. */
  async close(): Promise<void> {
    disconnect(this.database);
  }
}

function plainDecimal(value: Row[string] | undefined): string {
  return formatDecimal(parseDecimal(String(value)) ?? 0);
}

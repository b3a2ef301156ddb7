// The SQLite driver enters the project here. It cuts text at a NUL in both directions, which would
// merge two keys, so such text crosses as bytes. The file holds it as text.
import { DatabaseSync, enhance } from '@photostructure/sqlite';
import type { DatabaseSyncInstance, EnhancedDatabaseSync } from '@photostructure/sqlite';
import type { Row } from '../relation.js';

export type Database = EnhancedDatabaseSync<DatabaseSyncInstance>;
export type Statement = ReturnType<Database['prepare']>;

/** For `?` in order, or for `@name` by name. */
export type SqlParameters = readonly unknown[] | Record<string, unknown>;

/** Unless told to wait, the driver fails at once on a locked file, such as a store being made. */
const LOCK_WAIT_MS = 60_000;

export function connect(path: string, options: { readOnly?: boolean; timeout?: number } = {}) {
  return enhance(new DatabaseSync(path, { timeout: LOCK_WAIT_MS, ...options })) as Database;
}

/** The driver closes a connection only once its statements are collected, so this frees the file. */
export function disconnect(database: Database): void {
  if (!database.isOpen) return;
  try {
    if (database.isTransaction) database.exec('ROLLBACK');
    database.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)');
  } catch {
    // A reader cannot empty the log, nor can a writer on a full disk. The log stays valid.
  }
  database.close();
}

/** From `all` and `iterate`, the driver gives only SQLite's message for a code. */
const CODES_BY_MESSAGE = new Map([
  ['attempt to write a readonly database', 'SQLITE_READONLY'],
  ['database disk image is malformed', 'SQLITE_CORRUPT'],
  ['database is locked', 'SQLITE_BUSY'],
  ['database or disk is full', 'SQLITE_FULL'],
  ['disk I/O error', 'SQLITE_IOERR'],
  ['file is not a database', 'SQLITE_NOTADB'],
  ['unable to open database file', 'SQLITE_CANTOPEN'],
]);

/** Such as `SQLITE_BUSY`. Undefined for an error that is not SQLite's. */
export function sqliteCodeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  if ('sqliteCodeName' in error) return String(error.sqliteCodeName);
  return CODES_BY_MESSAGE.get(error.message);
}

export function quote(identifier: string): string {
  return `"${identifier.replaceAll('"', '""')}"`;
}

const hasNul = (value: unknown): value is string =>
  typeof value === 'string' && value.includes('\0');

/** The statement and the arguments that give SQLite the whole of each value. */
export function bound(sql: string, given: SqlParameters): [string, readonly unknown[]] {
  const isList = Array.isArray(given);
  if (isList && !given.some(hasNul)) return [sql, given];
  const values: Record<string, unknown> = {};
  let index = 0;
  const cast = sql.replace(isList ? /\?/g : /@\w+/g, (mark) => {
    const name = isList ? index++ : mark.slice(1);
    const value = (given as typeof values)[name];
    values[name] = hasNul(value) ? Buffer.from(value) : value;
    return hasNul(value) ? `CAST(${mark} AS TEXT)` : mark;
  });
  return [cast, isList ? Object.values(values) : [values]];
}

/** The rows of a query, with whole text. `blobs` names the columns that may hold bytes. */
export function* rowsOf<Result = Row>(
  database: Database,
  query: string,
  parameters: SqlParameters = [],
  blobs: readonly string[] = [],
): Generator<Result> {
  const [sql, values] = bound(query, parameters);
  const described = database.prepare(sql).columns();
  const names = described.map(({ name }) => name);
  const isBlob = names.map((name) => blobs.includes(name));
  const columns = names
    .map(quote)
    .map((column, at) =>
      isBlob[at]
        ? column
        : `iif(typeof(${column}) = 'text' AND instr(${column}, char(0)), CAST(${column} AS BLOB), ${column})`,
    );
  const statement = database.prepare(`SELECT ${columns.join()} FROM (${sql})`);
  statement.setReturnArrays(true);
  for (const cells of statement.iterate(...values) as Iterable<unknown[]>) {
    const row: Record<string, unknown> = {};
    for (let at = 0; at < names.length; at++) {
      const cell = cells[at];
      if (cell instanceof Uint8Array) {
        const bytes = Buffer.from(cell.buffer, cell.byteOffset, cell.length);
        row[names[at]!] = isBlob[at] ? bytes : bytes.toString();
      } else row[names[at]!] = cell;
    }
    yield row as Result;
  }
}

import { setImmediate } from 'node:timers/promises';
import { messageOf, RunError } from '../../contract/errors.js';
import { isSameLayout } from '../../formats/input.js';
import type { InputBatch, InputRecord, Layout, Rejection } from '../../formats/input.js';
import { connect, disconnect, sqliteCodeOf } from '../../store/sqlite/sqlite.js';

/** Where a record sorts: by pass, then by time, then in the order in which they were added. */
export interface Place {
  pass: number;
  sortMs: number;
  /** How many records of its file precede it. */
  record: number;
}

/** What the records of one file have in common. */
interface Origin<Owner> extends Pick<InputBatch, 'source' | 'layout' | 'onlyFor'> {
  owner: Owner;
}

export interface SortedBatch<Owner> {
  batch: InputBatch;
  /** How many of its records each owner added, and where the last of them sorts. */
  shares: Map<Owner, { count: number; last: Omit<Place, 'pass'> }>;
}

type Row = [
  sortMs: number,
  record: number,
  origin: number,
  position: number,
  text: string | Uint8Array,
  rejection: string | null,
];

const COLUMNS = ['pass', 'sort_ms', 'record', 'origin', 'position', 'text', 'rejection'];
const ROWS_PER_INSERT = 32;
const BATCH = { records: 4096, characters: 256 * 1024 };

/** Sorts the records of files on disk. SQLite unlinks its temporary files, so a kill leaves none. */
export class RecordSorter<Owner = undefined> {
  size = 0;
  private readonly database = connect('');
  private readonly origins: Origin<Owner>[] = [];
  /** Equal layouts are one object, so that their files share batches. */
  private readonly layouts: Layout[] = [];
  private readonly waiting: unknown[] = [];
  private readonly insertMany;

  constructor() {
    // In KiB. It is also how much SQLite sorts in memory before it merges on disk.
    this.database.exec(`PRAGMA cache_size = -16000; PRAGMA journal_mode = OFF;
      CREATE TABLE records (pass INT, sort_ms INT, record INT, origin INT, position INT, text, rejection);
      BEGIN`);
    this.insertMany = this.inserter(ROWS_PER_INSERT);
  }

  /** Leaves out a record that has no place. */
  add(batch: InputBatch, owner: Owner, placeOf: (row: number) => Place | undefined): void {
    const origin = this.originOf(batch, owner);
    for (let row = 0; row < batch.records.length; row++) {
      const place = placeOf(row);
      if (!place) continue;
      const { position, text, rejection } = batch.records.at(row)!;
      // The driver cuts text at a NUL.
      const whole = text.includes('\0') ? Buffer.from(text) : text;
      const reason = rejection ? JSON.stringify(rejection) : null;
      this.waiting.push(place.pass, place.sortMs, place.record, origin, position, whole, reason);
      if (++this.size % ROWS_PER_INSERT === 0) this.flush();
    }
  }

  /** Call it after the last `add`. */
  async *sorted(maxRecords = BATCH.records): AsyncGenerator<SortedBatch<Owner>> {
    let held: Row[] = [];
    let characters = 0;
    for (const row of this.rows()) {
      const isFull = held.length >= maxRecords || characters >= BATCH.characters;
      if (isFull || (held.length > 0 && !this.canShareBatch(held[0]!, row))) {
        yield this.batchOf(held);
        [held, characters] = [[], 0];
        // Signals and metrics need a turn of the event loop.
        await setImmediate();
      }
      held.push(row);
      characters += row[4].length;
    }
    if (held.length > 0) yield this.batchOf(held);
  }

  close(): void {
    disconnect(this.database);
  }

  private inserter(rows: number) {
    const marks = `(${COLUMNS.map(() => '?').join()})`;
    return this.database.prepare(`INSERT INTO records VALUES ${Array(rows).fill(marks).join()}`);
  }

  private flush(): void {
    const rows = this.waiting.length / COLUMNS.length;
    if (rows === 0) return;
    const insert = rows === ROWS_PER_INSERT ? this.insertMany : this.inserter(rows);
    try {
      insert.run(...this.waiting.splice(0));
    } catch (error) {
      throw explained(error);
    }
  }

  private *rows(): Generator<Row> {
    this.flush();
    const select = this.database.prepare(
      `SELECT ${COLUMNS.slice(1).join()} FROM records ORDER BY pass, sort_ms, rowid`,
    );
    select.setReturnArrays(true);
    try {
      yield* select.iterate() as Iterable<Row>;
    } catch (error) {
      throw explained(error);
    }
  }

  private originOf({ source, layout: own, onlyFor }: InputBatch, owner: Owner): number {
    const known = this.layouts.find((one) => isSameLayout(one, own));
    if (!known) this.layouts.push(own);
    const [layout, last] = [known ?? own, this.origins.at(-1)];
    const isLast =
      last?.source === source &&
      last.layout === layout &&
      last.onlyFor === onlyFor &&
      last.owner === owner;
    if (!isLast) this.origins.push({ source, layout, onlyFor, owner });
    return this.origins.length - 1;
  }

  private canShareBatch(a: Row, b: Row): boolean {
    const [one, other] = [this.origins[a[2]]!, this.origins[b[2]]!];
    return one.layout === other.layout && one.onlyFor === other.onlyFor;
  }

  private batchOf(rows: Row[]): SortedBatch<Owner> {
    const shares: SortedBatch<Owner>['shares'] = new Map();
    const names = new Map<string, number>();
    const codes = new Int32Array(rows.length);
    const records = rows.map(([sortMs, record, origin, position, text, rejection], row) => {
      const { source, owner } = this.origins[origin]!;
      if (!names.has(source)) names.set(source, names.size);
      codes[row] = names.get(source)!;
      shares.set(owner, { count: (shares.get(owner)?.count ?? 0) + 1, last: { sortMs, record } });
      const read: InputRecord = {
        position,
        text: typeof text === 'string' ? text : Buffer.from(text).toString(),
      };
      if (rejection !== null) read.rejection = JSON.parse(rejection) as Rejection;
      return read;
    });
    const { source, layout, onlyFor } = this.origins[rows[0]![2]]!;
    const sources = names.size > 1 ? { codes, names: [...names.keys()] } : undefined;
    return { batch: { source, layout, records, onlyFor, sources }, shares };
  }
}

function explained(error: unknown): unknown {
  if (sqliteCodeOf(error) === undefined) return error;
  return new RunError(
    `Cannot sort the input in a temporary file: ${messageOf(error)}. It takes about twice the size of the input, uncompressed. Free some space, or set TMPDIR.`,
    { cause: error },
  );
}

import { resolve } from 'node:path';
import type { Row, Table } from '../store/relation.js';
import { ENTRIES_PER_BLOCK } from '../store/sqlite/ledger-blocks.js';
import { LocalStore } from '../store/sqlite/store.js';
import type { LocalWriter } from '../store/sqlite/writer.js';
import type { RowSink } from '../store/store.js';
import { registerSink, type SinkSpec } from './write.js';

const ROWS_PER_COMMIT = 4 * ENTRIES_PER_BLOCK;

/** A local store that exists, as the sink of workers on the same machine. */
export function localSink(path: string): SinkSpec {
  return { kind: 'local', path: resolve(path) };
}

/**
 * Several workers share the file, and a worker runs several bundles. So rows wait here, and each
 * transaction begins and ends in one turn of the event loop.
 */
class WorkerSink implements RowSink {
  private readonly waiting: { rows: Row[]; append: (row: Row) => void }[] = [];

  constructor(private readonly writer: LocalWriter) {}

  appender(table: Table): (row: Row) => void {
    const rows: Row[] = [];
    this.waiting.push({ rows, append: this.writer.appender(table) });
    return (row) => {
      if (rows.push(row) >= ROWS_PER_COMMIT) this.commit();
    };
  }

  flush(): Promise<void> {
    this.commit();
    return Promise.resolve();
  }

  private commit(): void {
    for (const { rows, append } of this.waiting) for (const row of rows.splice(0)) append(row);
    this.writer.commit();
  }
}

const stores = new Map<string, LocalStore>();

registerSink('local', (spec) => {
  const path = String(spec.path);
  const store = stores.get(path) ?? new LocalStore(path, 'write');
  stores.set(path, store);
  return new WorkerSink(store.writer);
});

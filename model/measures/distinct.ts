import { RunError } from '../errors.js';
import { unlessMerged, type MeasureKind } from './kind.js';

/** For one key and window. Its state is saved whole whenever it has changed. */
export const MAX_DISTINCT_VALUES = 1_000_000;

export interface Seen {
  field: string;
  /** An object and not a Set, because state is saved as JSON. */
  hashes: Record<string, 1>;
  distinct: number;
}

function add(into: Seen, hash: string): void {
  if (Object.hasOwn(into.hashes, hash)) return;
  if (into.distinct === MAX_DISTINCT_VALUES) {
    throw new RunError(
      `${into.field} has over ${MAX_DISTINCT_VALUES.toLocaleString('en-US')} values for one key and window, which is the limit. Use a shorter window or a key with more values, and start that consumer again with --fresh.`,
    );
  }
  into.hashes[hash] = 1;
  into.distinct++;
}

export const DISTINCT = {
  input: 'hash',
  columns: { '': 'INT64' },
  isAdditive: false,
  merges: false,
  aggregation: {
    create: () => ({ hashes: {}, distinct: 0 }),
    add: (into, value) => add(into, value.toString(32)),
    merge(into, from) {
      for (const hash in from.hashes) add(into, hash);
    },
  },
  write: ({ distinct }) => [distinct],
  sql: (_, rows) => [unlessMerged(rows)],
} satisfies MeasureKind<Seen>;

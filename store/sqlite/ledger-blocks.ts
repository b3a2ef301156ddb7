import type { NewRow } from '../relation.js';
import type { LedgerRow } from '../store.js';
import type { LEDGER } from '../tables.js';
import { readTextColumn, TextColumn } from './text-column.js';

export type LedgerEntry = NewRow<typeof LEDGER>;

// A row for each event would cost more than the rest of the pipeline, so the local ledger is kept
// in blocks of columns. Format 1: for n entries, n little-endian doubles for each of NUMBERS, with
// NaN for null; then a `TextColumn` for each of TEXTS.
const NUMBERS = [
  ...['ordinal', 'event_time', 'arrival_time'],
  ...['window_start', 'window_end', 'clock', 'watermark'],
];
const TEXTS = [
  ...['source', 'position', 'id', 'key', 'partition', 'sequence', 'parent', 'measure_values'],
  ...['held_by', 'fate', 'route'],
];
const REPEATING = ['source', 'partition', 'held_by', 'fate', 'route'];

export const ENTRIES_PER_BLOCK = 2048;

/** A row of `ledger_blocks`. */
export interface LedgerBlock {
  consumer: string;
  lineage_id: string;
  run_id: string;
  entries: number;
  first_window: number | null;
  last_window: number | null;
  written_at: number;
  block: Uint8Array;
}

export type StoredBlock = LedgerBlock & { _row: number };

type Packed = Omit<LedgerBlock, 'written_at'>;

/** Packs up to `ENTRIES_PER_BLOCK` entries of one consumer and run, and keeps none of them. */
export class BlockPacker {
  length = 0;
  private readonly numbers = new Float64Array(ENTRIES_PER_BLOCK * NUMBERS.length);
  private readonly texts = TEXTS.map(
    (name) => new TextColumn(ENTRIES_PER_BLOCK, REPEATING.includes(name)),
  );
  private first: LedgerEntry | undefined;

  /** Spelled out, because looking each column up by name takes several times as long. */
  add(entry: LedgerEntry): void {
    const at = this.length++;
    if (at === 0) this.first = entry;
    const { numbers, texts } = this;
    numbers[at] = entry.ordinal ?? NaN;
    numbers[at + ENTRIES_PER_BLOCK] = entry.event_time ?? NaN;
    numbers[at + ENTRIES_PER_BLOCK * 2] = entry.arrival_time ?? NaN;
    numbers[at + ENTRIES_PER_BLOCK * 3] = entry.window_start ?? NaN;
    numbers[at + ENTRIES_PER_BLOCK * 4] = entry.window_end ?? NaN;
    numbers[at + ENTRIES_PER_BLOCK * 5] = entry.clock ?? NaN;
    numbers[at + ENTRIES_PER_BLOCK * 6] = entry.watermark ?? NaN;
    texts[0]!.add(entry.source);
    texts[1]!.add(entry.position);
    texts[2]!.add(entry.id);
    texts[3]!.add(entry.key);
    texts[4]!.add(entry.partition);
    texts[5]!.add(entry.sequence);
    texts[6]!.add(entry.parent);
    texts[7]!.add(entry.measure_values);
    texts[8]!.add(entry.held_by);
    texts[9]!.add(entry.fate);
    texts[10]!.add(entry.route);
  }

  take(): Packed {
    const { consumer, lineage_id, run_id } = this.first!;
    const entries = this.length;
    this.length = 0;
    const columns = NUMBERS.map((_, column) =>
      this.numbers.subarray(column * ENTRIES_PER_BLOCK, column * ENTRIES_PER_BLOCK + entries),
    );
    let [first, last] = [Infinity, -Infinity];
    for (const startMs of columns[NUMBERS.indexOf('window_start')]!) {
      if (startMs < first) first = startMs;
      if (startMs > last) last = startMs;
    }
    const bytes = columns.map(({ buffer, byteOffset, byteLength }) =>
      Buffer.from(buffer, byteOffset, byteLength),
    );
    return {
      consumer,
      lineage_id,
      run_id,
      entries,
      first_window: first <= last ? first : null,
      last_window: first <= last ? last : null,
      block: Buffer.concat([...bytes, ...this.texts.flatMap((column) => column.take())]),
    };
  }
}

export function packBlock(entries: readonly LedgerEntry[]): Packed {
  const packer = new BlockPacker();
  for (const entry of entries) packer.add(entry);
  return packer.take();
}

export function unpackBlock(stored: LedgerBlock): LedgerRow[] {
  const { consumer, lineage_id, run_id, written_at, entries: count, block: bytes } = stored;
  const block = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const numbers = new Float64Array(count * NUMBERS.length);
  let offset = block.copy(Buffer.from(numbers.buffer));
  const texts = TEXTS.map(() => {
    const { values, end } = readTextColumn(block, offset, count);
    offset = end;
    return values;
  });
  const number = (column: number, index: number) => {
    const value = numbers[column * count + index]!;
    return Number.isNaN(value) ? null : value;
  };
  const text = (column: number, index: number) => texts[column]![index] as string | null;
  return Array.from({ length: count }, (_, index) => ({
    consumer,
    lineage_id,
    run_id,
    ordinal: number(0, index),
    source: text(0, index)!,
    position: text(1, index)!,
    id: text(2, index),
    key: text(3, index),
    event_time: number(1, index),
    arrival_time: number(2, index),
    partition: text(4, index),
    sequence: text(5, index),
    parent: text(6, index),
    measure_values: text(7, index),
    window_start: number(3, index),
    window_end: number(4, index),
    clock: number(5, index),
    watermark: number(6, index),
    held_by: text(8, index),
    fate: text(9, index)!,
    route: text(10, index),
    written_at,
  }));
}

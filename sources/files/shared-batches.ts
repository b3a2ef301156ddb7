// Large batches are cheap for the graph, and small ones are cheap to scan. So the reader thread
// gathers its scans in memory that the two threads share, and that neither has to allocate or collect.
import { ScannedRecords, type Scan } from '../../formats/events/scan.js';
import type { Spans } from '../../formats/spans.js';
import type { ScannedBatch } from './scanned.js';

const ROWS = 8192;
const BYTES = 256 * ROWS;

/** Room for one batch. */
export interface Slot {
  bytes: Uint8Array;
  texts: Spans;
  ids: Spans;
  fields: Spans[];
  positions: Float64Array;
  timesMs: Float64Array;
  arrivalsMs: Float64Array;
}

/** The rest of a batch whose columns are in a slot. */
export interface SlotContents extends Omit<ScannedBatch, 'records'> {
  rows: number;
  size: number;
  faults: Pick<Scan, (typeof FAULTS)[number]>;
}

const FAULTS = ['rejections', 'unreadable', 'unidentified', 'uncomputed'] as const;

export function newSlot(fields: number): Slot {
  const spans = () => new Int32Array(new SharedArrayBuffer(8 * ROWS));
  const numbers = () => new Float64Array(new SharedArrayBuffer(8 * ROWS));
  return {
    bytes: new Uint8Array(new SharedArrayBuffer(BYTES)),
    texts: spans(),
    ids: spans(),
    fields: Array.from({ length: fields }, spans),
    positions: numbers(),
    timesMs: numbers(),
    arrivalsMs: numbers(),
  };
}

/** A file's last record must stay a batch of its own. */
export function fits({ records: { scan }, ending }: ScannedBatch, held?: SlotContents): boolean {
  const { rows = 0, size = 0 } = held ?? {};
  return !ending && rows + scan.length <= ROWS && size + scan.bytes.length <= BYTES;
}

/** Adds a batch that fits to those that the slot holds. */
export function append(slot: Slot, batch: ScannedBatch, held?: SlotContents): SlotContents {
  const { records, source, layout, start, end, bytesRead } = batch;
  const { scan } = records;
  const faults: SlotContents['faults'] = held?.faults ?? {
    rejections: new Map(),
    unreadable: new Map(),
    unidentified: new Map(),
    uncomputed: new Map(),
  };
  const { rows = 0, size = 0 } = held ?? {};
  slot.bytes.set(scan.bytes, size);
  for (const name of ['positions', 'timesMs', 'arrivalsMs'] as const) {
    slot[name].set(scan[name] as Float64Array, rows);
  }
  copySpans(scan.texts, slot.texts, rows, size);
  copySpans(scan.ids, slot.ids, rows, size);
  scan.fields.forEach((spans, field) => copySpans(spans, slot.fields[field]!, rows, size));
  for (const name of FAULTS) {
    const all: Map<number, unknown> = faults[name];
    for (const [row, fault] of scan[name]) all.set(rows + row, fault);
  }
  // V8 copies to shared memory a byte at a time unless the place is a multiple of 8.
  const grown = { rows: rows + scan.length, size: size + 8 * Math.ceil(scan.bytes.length / 8) };
  return { source, layout, start: held?.start ?? start, end, bytesRead, faults, ...grown };
}

/** It is good until the slot is filled again. */
export function batchIn(slot: Slot, { rows, size, faults, ...batch }: SlotContents): ScannedBatch {
  const used = (spans: Spans) => spans.subarray(0, 2 * rows);
  const scan: Scan = {
    length: rows,
    bytes: Buffer.from(slot.bytes.buffer, 0, size),
    texts: used(slot.texts),
    positions: slot.positions.subarray(0, rows),
    stampsMs: null,
    attributes: new Map(),
    fields: slot.fields.map(used),
    ids: used(slot.ids),
    timesMs: slot.timesMs.subarray(0, rows),
    arrivalsMs: slot.arrivalsMs.subarray(0, rows),
    ...faults,
  };
  return { records: new ScannedRecords(scan), ...batch };
}

function copySpans(from: Spans, to: Spans, firstRow: number, offset: number): void {
  for (let at = 0; at < from.length; at++)
    to[2 * firstRow + at] = from[at] === 0 ? 0 : from[at]! + offset;
}

import type { Rejection } from '../input.js';
import { PackedRecords, type RecordColumns } from '../packed-records.js';
import type { Spans } from '../spans.js';

/** By row and then by slot: why an expression has no value there. */
export type Uncomputed = Map<number, Record<number, Rejection>>;

export function firstFault(faults: Record<number, Rejection>, slots: readonly number[]) {
  return slots.map((slot) => faults[slot]).find(Boolean);
}

/** All that can be read from a batch without knowing the events before it. */
export interface Scan extends RecordColumns {
  /** For each slot of the `Projection`. A null is a field that is missing. */
  fields: Spans[];
  uncomputed: Uncomputed;
  ids: Spans;
  /** NaN where the field is missing, or is no time. */
  timesMs: Float64Array;
  arrivalsMs: Float64Array;
  /** By row: why the record is unusable, whatever its times. It includes `rejections`. */
  unreadable: Map<number, Rejection>;
  /** By row: what is wrong with its id or its required fields. Its time still counts. */
  unidentified: Map<number, Rejection>;
}

/** Records that their source has scanned, for the contract that will read them. */
export class ScannedRecords extends PackedRecords {
  constructor(readonly scan: Scan) {
    super(scan);
  }
}

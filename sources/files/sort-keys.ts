import type { Contract } from '../../contract/contract.js';
import { ScannedRecords } from '../../formats/events/scan.js';
import { Scanner } from '../../formats/events/scanner.js';
import type { InputBatch } from '../../formats/input.js';

/** Before every time, and still a number in JSON. */
export const EARLIEST_MS = Number.MIN_SAFE_INTEGER;

/** Reads the time that puts records in order: the arrival, or without that field the event time. */
export class SortKeys {
  private readonly scanner: Scanner;

  constructor(private readonly contract: Contract) {
    this.scanner = new Scanner(contract);
  }

  /** NaN for a record that has none. They depend on nothing but the record. */
  timesOf(batch: InputBatch): Float64Array {
    const { records } = batch;
    const scan = records instanceof ScannedRecords ? records.scan : this.scanner.scan(batch);
    return this.contract.events.arrival === undefined ? scan.timesMs : scan.arrivalsMs;
  }

  /** A record with no time stays behind the one before it, whose key is `previousMs` for the first. */
  of(batch: InputBatch, previousMs: number): Float64Array {
    return this.timesOf(batch).map((ms) => (previousMs = Number.isNaN(ms) ? previousMs : ms));
  }
}

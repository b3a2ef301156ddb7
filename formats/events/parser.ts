import type { Contract } from '../../contract/contract.js';
import { coded } from '../dictionary.js';
import type { InputBatch, Rejection } from '../input.js';
import { setSpan, textAt } from '../spans.js';
import { orNull, type EventBatch } from './event.js';
import type { Projection } from './projection.js';
import { RepeatedHour } from './repeated-hour.js';
import { ScannedRecords, type Scan } from './scan.js';
import { Scanner } from './scanner.js';
import { EventTimes } from './times.js';

/** Turns records into events. It never throws for a bad record. */
export class EventParser {
  readonly times: EventTimes;
  readonly projection: Projection;
  /** How many times of the last batch lay in a repeated hour, with nothing to show which. */
  unsettledTimes = 0;
  private readonly scanner: Scanner;
  private readonly repeatedHour: RepeatedHour | undefined;

  constructor(contract: Contract) {
    this.scanner = new Scanner(contract);
    this.projection = this.scanner.projection;
    this.times = new EventTimes(contract.events);
    if (contract.events.timeZone !== 'UTC') this.repeatedHour = new RepeatedHour(contract.events);
  }

  parse(input: InputBatch): EventBatch {
    const { records } = input;
    const scan = records instanceof ScannedRecords ? records.scan : this.scanner.scan(input);
    const partitions = scan.fields[this.projection.at.partition];
    const batch: EventBatch = {
      source: input.source,
      layout: input.layout,
      onlyFor: input.onlyFor,
      sources: input.sources,
      length: scan.length,
      bytes: scan.bytes,
      texts: scan.texts,
      positions: scan.positions,
      attributes: scan.attributes,
      fields: scan.fields,
      uncomputed: scan.uncomputed,
      ids: scan.ids,
      timesMs: scan.timesMs,
      arrivalsMs: scan.arrivalsMs,
      partitions: partitions ? coded(scan, [partitions]) : null,
      rejections: new Map(),
    };
    this.times.begin(() => unstampedArrivals(scan));
    const isReadable = scan.unreadable.size === 0;
    for (let row = 0; row < scan.length; row++) {
      const unreadable = isReadable ? undefined : scan.unreadable.get(row);
      if (!unreadable && this.times.accept(scan.timesMs[row]!, scan.arrivalsMs[row]!)) continue;
      this.examine(scan, batch, row, unreadable);
    }
    for (const [row, rejection] of scan.unidentified) {
      if (!batch.rejections.has(row)) batch.rejections.set(row, rejection);
    }
    if (this.repeatedHour) this.settleTimes(scan, batch, this.repeatedHour);
    return batch;
  }

  private settleTimes(scan: Scan, batch: EventBatch, hour: RepeatedHour): void {
    const { at } = this.projection;
    this.unsettledTimes = 0;
    for (let row = 0; row < batch.length; row++) {
      const firstMs = batch.timesMs[row]!;
      if (Number.isNaN(firstMs) || !hour.mayHold(firstMs)) continue;
      const timeMs = hour.settle(
        { text: fieldAt(scan, at.time, row) ?? '', firstMs },
        { text: fieldAt(scan, at.arrival, row) ?? '', firstMs: batch.arrivalsMs[row]! },
      );
      if (timeMs === undefined) this.unsettledTimes++;
      else if (timeMs !== firstMs) {
        detach(batch, scan);
        batch.timesMs[row] = timeMs;
      }
    }
  }

  /** For a row whose times cannot simply be taken. */
  private examine(scan: Scan, batch: EventBatch, row: number, unreadable?: Rejection): void {
    const { at } = this.projection;
    const field = (slot: number) => fieldAt(scan, slot, row);
    const event = { timeMs: null, arrivalMs: orNull(scan.stampsMs?.[row] ?? NaN) };
    if (
      unreadable?.reason === 'key_too_long' &&
      this.times.accept(scan.timesMs[row]!, scan.arrivalsMs[row]!)
    ) {
      event.arrivalMs = orNull(scan.arrivalsMs[row]!);
    }
    const rejection = unreadable ?? this.times.read(event, field(at.time), field(at.arrival));
    detach(batch, scan);
    batch.timesMs[row] = event.timeMs ?? NaN;
    batch.arrivalsMs[row] = event.arrivalMs ?? NaN;
    if (!rejection) return;
    batch.rejections.set(row, rejection);
    setSpan(batch.ids, row, 0, 0);
  }
}

function fieldAt({ bytes, fields }: Scan, slot: number, row: number): string | undefined {
  return slot < 0 ? undefined : textAt(bytes, fields[slot]!, row);
}

/** Gives a batch columns of its own to change, so that the scan stays as it is. */
function detach(batch: EventBatch, scan: Scan): void {
  if (batch.ids !== scan.ids) return;
  batch.ids = scan.ids.slice();
  batch.timesMs = scan.timesMs.slice();
  batch.arrivalsMs = scan.arrivalsMs.slice();
}

function unstampedArrivals({ arrivalsMs, stampsMs, unreadable }: Scan): Float64Array {
  return arrivalsMs.filter(
    (_, row) => !unreadable.has(row) && Number.isNaN(stampsMs?.[row] ?? NaN),
  );
}

// A mended contract may put a record under another key, time or id than it was counted under. So
// each record is also read with the contracts used before, and looked for where they would put it.
import type { WindowConsumer } from '../../contract/contract.js';
import { windowFinder } from '../../model/time/windows.js';
import type { Store } from '../../store/store.js';
import type { ReadEvent } from '../history/input.js';
import type { Lineage } from '../history/lineage.js';
import { BUCKETS, CellMap, Spill, type ScratchFile } from '../history/spill.js';
import {
  byRunAndVersion,
  forEachRow,
  lateEventsOf,
  repairedEventsOf,
  versionsOf,
} from '../history/tables.js';
import type { Version } from '../history/tables.js';
import { publishedTotals } from '../totals.js';
import { Twins, type Likeness } from './twins.js';

/** A record as another contract reads it. */
export interface OtherReading extends ReadEvent {
  input_id: string;
  /** The repairs that used that contract. Null for a contract of the run itself. */
  repairIds: string[] | null;
}

/**
 * `unknown`: the window that may have counted it is no longer covered by the ledger.
 * `open`: the run may yet count it, in a window that has not closed.
 */
export type Reread = 'counted' | 'unknown' | 'open';

type Held = Likeness & { repair_id?: string; isInLedger?: boolean };
type Parts = { readings: OtherReading[]; held: Held[]; versions: Version[] };

/** Finds the records that a lineage holds in another reading. */
export class Rereads {
  private readonly spill: Spill<[startMs: number, key: string, keyof Parts, unknown]>;
  private readonly wanted = new CellMap(() => true);
  private readonly span = { fromMs: Infinity, toMs: -Infinity };
  private readonly windowOf;

  constructor(
    private readonly consumer: WindowConsumer,
    private readonly closedThroughMs: number,
    file: ScratchFile,
  ) {
    this.spill = new Spill(file);
    this.windowOf = windowFinder(consumer.window);
  }

  add(reading: OtherReading): void {
    const { startMs } = this.windowOf(reading.event_time);
    this.wanted.at(startMs, reading.key);
    this.span.fromMs = Math.min(this.span.fromMs, startMs);
    this.span.toMs = Math.max(this.span.toMs, startMs + 1);
    this.keep(startMs, reading.key, 'readings', reading);
  }

  /** By `input_id`. `mendedRepairs` are the repairs that did not read with the run's contract. */
  async find(store: Store, lineage: Lineage, mendedRepairs: ReadonlySet<string>) {
    const found = new Map<string, Reread>();
    if (this.span.fromMs >= this.span.toMs) return found;
    await this.gather(store, lineage);
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const cells = new CellMap<Parts>(() => ({ readings: [], held: [], versions: [] }));
      this.spill.each(bucket, ([startMs, key, part, row]) =>
        (cells.at(startMs, key)[part] as unknown[]).push(row),
      );
      for (const cell of cells.values()) {
        const twins = new Twins(cell.held);
        const isCovered = this.isCovered(cell, lineage);
        for (const reading of cell.readings) {
          const { id, input_id, repairIds } = reading;
          const accepts = ({ id: other, repair_id = '' }: Held) =>
            other === id && (repairIds?.includes(repair_id) ?? !mendedRepairs.has(repair_id));
          if (found.get(input_id) === 'counted') continue;
          if (id === null ? twins.take(reading, accepts) : twins.find(reading, accepts))
            found.set(input_id, 'counted');
          else if (repairIds !== null) continue;
          else if (!isCovered) found.set(input_id, 'unknown');
          else if (this.windowOf(reading.event_time).endMs > this.closedThroughMs)
            found.set(input_id, 'open');
        }
      }
    }
    return found;
  }

  private async gather(store: Store, lineage: Lineage): Promise<void> {
    const { consumer, span } = this;
    type Stored = Partial<Record<'window_start' | 'event_time', number | null>> &
      Omit<Likeness, 'event_time'> & { key: string | null };
    const hold = (
      { window_start, key, id, event_time, measure_values }: Stored,
      more?: Partial<Held>,
    ) =>
      this.keep(window_start!, key!, 'held', {
        id,
        event_time: event_time!,
        measure_values,
        ...more,
      });
    const entries = store.ledger({
      consumer: consumer.name,
      lineageId: lineage.lineageId,
      ...span,
    });
    await forEachRow(
      entries,
      (entry) => entry.fate === 'counted' && hold(entry, { isInLedger: true }),
    );
    await forEachRow(lateEventsOf(store, lineage, span), hold);
    await forEachRow(repairedEventsOf(store, lineage, span), (row) => {
      if (row.outcome === 'counted' && row.origin !== 'diverted')
        hold(row, { repair_id: row.repair_id });
    });
    await forEachRow(versionsOf(store, consumer, span), (row) => {
      if (row.repair_id === null) this.keep(row.window_start, row.key, 'versions', row);
    });
  }

  private isCovered({ held, versions }: Parts, { facts }: Lineage): boolean {
    versions.sort(byRunAndVersion);
    const published = [...facts.keys()]
      .map((runId) => versions.filter(({ run_id }) => run_id === runId))
      .reduce((sum, rows) => sum + Number(publishedTotals(this.consumer, rows).events_counted), 0);
    return held.filter(({ isInLedger }) => isInLedger).length >= published;
  }

  private keep<Part extends keyof Parts>(
    startMs: number,
    key: string,
    part: Part,
    row: Parts[Part][number],
  ) {
    if (this.wanted.has(startMs, key)) this.spill.add(startMs, key, [startMs, key, part, row]);
  }
}

import { forEachRow } from '../../store/select.js';
import type { LedgerRow } from '../../store/store.js';
import { isBounded, isWithin, type WindowRange } from '../../store/window-range.js';
import type { ReadEvent } from '../history/input.js';
import type { Lineage } from '../history/lineage.js';
import { asTuples } from '../history/packing.js';
import { BUCKETS, Spill, type ScratchFile } from '../history/spill.js';
import type { RepairedEvent } from '../history/tables.js';
import type { Span } from './calendar.js';
import type { Findings } from './findings.js';
import { resolveId, type Packed, type Takers } from './revision-rules.js';
import type { BatchEvent } from './totals.js';

interface Context {
  lineage: Lineage;
  findings: Findings;
  windowOf: (timeMs: number) => Span;
  range: WindowRange;
}

/** Gathers the events that have an id, by that id. An audit of every window hands on what it reads. */
export class RevisionAudit {
  private readonly spill: Spill<Packed>;

  constructor(
    private readonly context: Context,
    file: ScratchFile,
  ) {
    this.spill = new Spill(file, asTuples([1, 2, 3, 5]));
  }

  seeEntry(entry: LedgerRow): void {
    this.see('ledger', entry.fate, entry.run_id, entry);
  }

  seeRepaired(row: RepairedEvent): void {
    if (row.outcome !== 'reread') this.see(row.origin, row.outcome, row.run_id, row);
  }

  seeInput(event: ReadEvent): void {
    this.see('input', '', '', event);
  }

  async resolve(
    holesThroughMs: number,
    { difference, input }: Omit<Takers, 'fail'>,
  ): Promise<void> {
    const { lineage, findings, windowOf, range } = this.context;
    // An id's other revisions may lie outside the range.
    if (isBounded(range)) {
      await forEachRow(lineage.tables.repairedEvents({}), (row) => this.seeRepaired(row));
      await forEachRow(lineage.tables.ledger(), (entry) => this.seeEntry(entry));
    }
    const takers: Takers = {
      input,
      difference: (one) => void (isWithin(range, one.window_start) && difference(one)),
      fail({ id, key, window_start }, message) {
        if (!isWithin(range, window_start)) return;
        const place = { key, window_start, window_end: windowOf(window_start)[1] };
        findings.fail('duplicates', `${JSON.stringify(id)} ${message}`, place);
      },
    };
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const ids = new Map<string, Packed[]>();
      this.spill.each(bucket, (one) => ids.get(one[0])?.push(one) ?? ids.set(one[0], [one]));
      for (const packed of ids.values()) resolveId(packed, takers, holesThroughMs);
    }
  }

  private see(
    from: string,
    fate: string,
    runId: string,
    event: BatchEvent & { key: string | null },
  ) {
    const { id, key, event_time: timeMs, measure_values: values } = event;
    if (id === null || timeMs === null || values === null) return;
    const [startMs] = this.context.windowOf(timeMs);
    this.spill.add(0, id, [id, from, fate, runId, startMs, key ?? '', timeMs, values]);
  }
}

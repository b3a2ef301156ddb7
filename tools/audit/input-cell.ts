import type { Measure } from '../../model/measures/measures.js';
import type { LateEvent, RepairedEvent } from '../history/tables.js';
import type { BatchComparison } from './ledger-cell.js';
import { Recount } from './recount.js';
import type { Fail, RunRows } from './run-rows.js';
import { Totals } from './totals.js';

export type InputEntry = [
  windowStartMs: number,
  key: string,
  id: string | null,
  measureValues: string | null,
  timeMs: number,
];

/**
 * The input's events of one key and window. Once a window has expired it stays so, which means
 * that a run counted the first distinct events of its input, and all the others were too late.
 */
export class InputCell {
  readonly totals: Totals;
  private readonly ids = new Set<string>();
  private readonly recount: Recount | undefined;
  private readonly uncounted: (string | null)[] = [];
  private readonly counted: number;

  /** `rows` are given if one run read this input, in this order. */
  constructor(measures: Measure[], rows: RunRows | undefined, hasDeltas: boolean) {
    this.totals = new Totals(measures);
    this.recount = rows && new Recount(rows, true, hasDeltas);
    this.counted = rows?.fired.at(-1)?.events ?? 0;
  }

  add([, , id, measure_values, event_time]: InputEntry): void {
    if (id !== null && this.ids.size === this.ids.add(id).size) return;
    const event = { id, event_time, measure_values };
    this.totals.add(event);
    if (this.totals.events <= this.counted) this.recount?.add(event, null);
    else if (this.recount) this.uncounted.push(id);
  }

  /** The input's events, and those that repairs brought from elsewhere. */
  withRepairs(repaired: readonly RepairedEvent[]): Totals {
    const totals = this.totals.copy();
    for (const event of repaired) {
      const { outcome, origin, id } = event;
      if (outcome !== 'counted' || origin === 'diverted') continue;
      const isInInput =
        id === null ? origin === 'backfill' && this.totals.events > 0 : this.ids.has(id);
      if (!isInInput) totals.add(event);
    }
    return totals;
  }

  /** Stands in for the ledger. `letters` are undefined if too-late events may have been dropped. */
  compareWithBatch(
    state: { published: number; isClosed: boolean },
    letters: readonly LateEvent[] | undefined,
    repaired: readonly RepairedEvent[],
    fail: Fail,
  ): BatchComparison {
    const exact = this.withRepairs(repaired);
    const short = exact.events - state.published;
    this.recount?.finish();
    for (const problem of this.recount?.problems ?? []) fail('version_values', problem);
    if (short < 0)
      fail('missing_events', `${state.published} are published, and the input has ${exact.events}`);
    if (!state.isClosed) return { exact, missing: 0, pending: short, overcounted: 0 };
    if (letters) {
      const ids = new Set(letters.map(({ id }) => id));
      const waiting = letters.filter((letter) => !letter.repaired).length;
      if (short > waiting || this.uncounted.some((id) => !ids.has(id) && repaired.length === 0)) {
        fail(
          'missing_events',
          `the input has ${exact.events} events; ${state.published} are published, and the dead letters do not hold the rest`,
        );
      }
    }
    return { exact, missing: short, pending: 0, overcounted: 0 };
  }
}

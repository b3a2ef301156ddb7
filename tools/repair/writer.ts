import type { Contract, WindowConsumer } from '../../contract/contract.js';
import { panesTable, type PaneRow } from '../../store/panes.js';
import type { NewRow } from '../../store/relation.js';
import { ensureTable, type Store } from '../../store/store.js';
import { REPAIR_CONTRACTS, REPAIRED_EVENTS, REPAIRS } from '../../store/tables.js';
import { addOrSubtract } from '../totals.js';
import { outcomeOf, type Candidate } from './candidates.js';
import type { CellPlan, RepairCell } from './cell.js';
import type { RepairLock } from './lock.js';

const ROWS_PER_APPEND = 5000;

/** Writes a repair's rows. No view shows them until `commit` has written its one row. */
export class RepairWriter {
  private readonly panes: PaneRow[] = [];
  private readonly events: NewRow<typeof REPAIRED_EVENTS>[] = [];
  private hasRows = false;

  constructor(
    private readonly store: Store,
    private readonly consumer: WindowConsumer,
    private readonly origin: NewRow<typeof REPAIRS>,
    private readonly nowMs: number,
  ) {}

  async add(
    { window, removals }: RepairCell,
    { runId, added, dismissed, changes }: CellPlan,
  ): Promise<void> {
    const { mode } = this.consumer;
    const common = { ...this.origin, window_start: window.startMs, window_end: window.endMs };
    const record = (candidate: Candidate, outcome: string) =>
      this.events.push({ ...common, ...candidate, run_id: runId, outcome });
    for (const candidate of added) record(candidate, 'counted');
    // A file can be offered again and again, so its copies leave no trace.
    for (const one of dismissed) {
      if (one.origin !== 'backfill' || one.verdict) record(one, outcomeOf(one));
    }
    for (const removal of removals) {
      const links = { partition: null, sequence: null };
      this.events.push({ ...common, ...removal, ...links, origin: 'counted', outcome: 'removed' });
    }
    for (const { key, run_id, version, before, after } of changes) {
      const label = { timing: 'REPAIR', status: 'corrected', mode, emitted_at: this.nowMs };
      const row: PaneRow = { ...common, key, run_id, version, ...label, events_counted: 0 };
      for (const [column, total] of Object.entries(after)) {
        row[column] = mode === 'accumulating' ? total : addOrSubtract(total, -1, before[column]);
      }
      this.panes.push(row);
    }
    if (this.panes.length + this.events.length >= ROWS_PER_APPEND) await this.flush();
  }

  /** Whether there was anything to commit. */
  async commit(lock: RepairLock, mended?: Contract): Promise<boolean> {
    await this.flush();
    if (!this.hasRows) return false;
    if (mended) await this.record(mended);
    await lock.confirm();
    await this.store.append(REPAIRS, [this.origin]);
    return true;
  }

  /** Later repairs must know how this one read its records. A store of format 1 lacks the table. */
  private async record(contract: Contract): Promise<void> {
    const { store, origin } = this;
    await ensureTable(store, REPAIR_CONTRACTS);
    await store.append(REPAIR_CONTRACTS, [{ ...origin, contract: JSON.stringify(contract) }]);
  }

  private async flush(): Promise<void> {
    this.hasRows ||= this.events.length + this.panes.length > 0;
    if (this.events.length > 0) await this.store.append(REPAIRED_EVENTS, this.events.splice(0));
    if (this.panes.length > 0)
      await this.store.append(panesTable(this.consumer), this.panes.splice(0));
  }
}

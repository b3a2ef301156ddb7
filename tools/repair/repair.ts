import type { WindowConsumer } from '../../contract/contract.js';
import type { StoredConsumer } from '../../store/catalog.js';
import { newId } from '../../store/identity.js';
import type { Store } from '../../store/store.js';
import { rangeIn } from '../../store/window-range.js';
import { inSnapshot, readLineage, windowedConsumer } from '../history/lineage.js';
import { backlogOf, storeMarks, type Mark } from '../history/since-last.js';
import { ScratchFile } from '../history/spill.js';
import { planCell } from './cell.js';
import type { Change } from './changes.js';
import { closedThrough } from './closure.js';
import { gatherCells, type RepairSources } from './gather.js';
import { lockForRepair, type LockOptions } from './lock.js';
import { RepairWriter } from './writer.js';

export interface RepairOptions extends RepairSources, LockOptions {
  consumer: string;
  /** Works out the changes and writes nothing. */
  dryRun?: boolean;
  /** Takes only the windows that got a row or an event since its last use, or had to wait then. */
  sinceLast?: boolean;
}

export interface RepairReport {
  /** False if a window was refused. The others are still repaired. */
  ok: boolean;
  consumer: string;
  dry_run: boolean;
  /** Null when nothing was written. */
  repair_id: string | null;
  /** What became of the events on offer. */
  counted: number;
  duplicate: number;
  /** Their windows are still open, so a later repair takes them. */
  waiting: number;
  /** Of those, the ones whose windows have closed, and whose last rows may still be on their way. */
  settling: number;
  /** From a file, with no id, for a window that already holds events. */
  skipped_without_id: number;
  unusable: number;
  filtered: number;
  changes: Change[];
  /** Windows whose counted events are no longer all in the ledger. */
  refused: { key: string; window_start: number; window_end: number; events: number }[];
}

/** Adds to closed windows the events that they lack, as new `corrected` versions. */
export async function repair(store: Store, options: RepairOptions): Promise<RepairReport> {
  const { stored, consumer } = await windowedConsumer(store, options.consumer, 'repair');
  const repair_id = newId();
  const lock = options.dryRun
    ? undefined
    : await lockForRepair(store, stored.lineageId, repair_id, options);
  const file = new ScratchFile();
  try {
    const origin = { repair_id, consumer: consumer.name, lineage_id: stored.lineageId };
    const writer = lock && new RepairWriter(store, consumer, origin, Date.now());
    const { report, mark } = await planAll(store, stored, consumer, options, file, writer);
    const isCommitted = lock !== undefined && (await writer?.commit(lock, options.contract));
    if (lock && mark) await storeMarks(store, [mark]);
    return { ...report, repair_id: isCommitted ? repair_id : null };
  } finally {
    file.close();
    await lock?.release();
  }
}

async function planAll(
  store: Store,
  stored: StoredConsumer,
  consumer: WindowConsumer,
  options: RepairOptions,
  file: ScratchFile,
  writer: RepairWriter | undefined,
): Promise<{ report: RepairReport; mark?: Mark }> {
  const { context, backlog, cells, unusable, filtered } = await inSnapshot(store, async () => {
    const lineage = await readLineage(store, stored);
    const backlog = options.sinceLast ? await backlogOf(lineage, 'repair') : undefined;
    const sources = { ...options, ...backlog?.range };
    // Another contract may have put a record of these in any window.
    const mayStray = options.rejected || options.input;
    const ends = await closedThrough(
      store,
      lineage,
      consumer,
      mayStray ? { fromMs: sources.fromMs } : rangeIn(sources),
    );
    const context = { consumer, lineage, closedThrough: ends, nowMs: Date.now() };
    return { context, backlog, ...(await gatherCells(context, sources, file)) };
  });
  const report: RepairReport = {
    ok: true,
    consumer: consumer.name,
    dry_run: !writer,
    repair_id: null,
    counted: 0,
    duplicate: 0,
    waiting: 0,
    settling: 0,
    skipped_without_id: 0,
    unusable,
    filtered,
    changes: [],
    refused: [],
  };
  const { changes, refused } = report;
  const waitingMs = new Set<number>();
  for (const cell of cells) {
    const plan = planCell(cell, context);
    const { key, window, candidates, versions } = cell;
    if (plan === 'settling') report.settling += candidates.length;
    if (plan === 'open' || plan === 'settling') {
      report.waiting += candidates.length;
      waitingMs.add(window.startMs);
    } else if (plan === 'uncovered') {
      if (candidates.length === 0 && versions.every(({ status }) => status !== 'partial')) continue;
      const bounds = { window_start: window.startMs, window_end: window.endMs };
      refused.push({ key, ...bounds, events: candidates.length });
    } else {
      report.counted += plan.added.length;
      report.duplicate += plan.duplicates.length;
      report.skipped_without_id += plan.withoutId;
      changes.push(...plan.changes);
      await writer?.add(cell, plan);
    }
  }
  for (const list of [changes, refused]) list.sort(byWindowAndKey);
  return { report: { ...report, ok: refused.length === 0 }, mark: backlog?.mark(waitingMs) };
}

function byWindowAndKey(...[a, b]: [Place, Place]): number {
  return a.window_start - b.window_start || Number(a.key > b.key) - Number(a.key < b.key);
}

type Place = Pick<Change, 'key' | 'window_start'>;

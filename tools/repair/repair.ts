import type { WindowConsumer } from '../../contract/contract.js';
import { hasRevisions } from '../../contract/values.js';
import type { StoredConsumer } from '../../store/catalog.js';
import { newId } from '../../store/identity.js';
import type { Store } from '../../store/store.js';
import { rangeIn } from '../../store/window-range.js';
import { inSnapshot, readLineage, windowedConsumer } from '../history/lineage.js';
import { backlogOf, storeMarks, type Mark } from '../history/since-last.js';
import { ScratchFile } from '../history/spill.js';
import { outcomeOf } from './candidates.js';
import { obstacleTo, planCell, type RepairCell, type RepairContext } from './cell.js';
import type { Change } from './changes.js';
import { closedThrough } from './closure.js';
import { gatherCells, type RepairSources } from './gather.js';
import { lockForRepair, type LockOptions } from './lock.js';
import { RepairWriter } from './writer.js';

export interface RepairOptions extends RepairSources, LockOptions {
  consumer: string;
  /** Works out the changes and writes nothing. */
  dryRun?: boolean;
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
  /** With revisions: those that a higher one beats, and deletions that took effect. */
  superseded: number;
  deleted: number;
  /** Counted events that another revision of their id has ended. */
  removed: number;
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

/** Gives closed windows the events that they lack, and their amendments, as new `corrected` versions. */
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
  const isRevised = hasRevisions(stored.runs.at(-1)!.contract, consumer);
  const { context, backlog, cells, counts } = await inSnapshot(store, async () => {
    const lineage = await readLineage(store, stored);
    const backlog = options.sinceLast ? await backlogOf(lineage, 'repair') : undefined;
    const sources = { ...options, ...backlog?.range };
    // Another contract may have put a record of these in any window.
    const mayStray = options.rejected || options.input;
    const range = mayStray ? { fromMs: sources.fromMs } : rangeIn(sources);
    const ends = await closedThrough(store, lineage, consumer, isRevised ? {} : range);
    const context = { consumer, lineage, closedThrough: ends, nowMs: Date.now() };
    return { context, backlog, ...(await gatherCells(context, sources, file)) };
  });
  const report: RepairReport = {
    ok: true,
    consumer: consumer.name,
    dry_run: !writer,
    repair_id: null,
    counted: 0,
    duplicate: counts.duplicate,
    superseded: counts.superseded,
    deleted: 0,
    removed: 0,
    waiting: 0,
    settling: 0,
    skipped_without_id: 0,
    unusable: counts.unusable,
    filtered: counts.filtered,
    changes: [],
    refused: [],
  };
  const { changes, refused } = report;
  const waitingMs = new Set<number>();
  const heldUp = isRevised ? idsHeldUp(cells(), context) : new Set();
  const removalsWaiting = new Set<string>();
  const candidatesWaiting = new Set<string | null>();
  const wait = ({ window, candidates, removals }: RepairCell) => {
    report.waiting += candidates.length;
    waitingMs.add(window.startMs);
    for (const { id } of removals) removalsWaiting.add(id);
    if (isRevised) for (const { id } of candidates) candidatesWaiting.add(id);
  };
  for (const whole of cells()) {
    const obstacle = obstacleTo(whole, context);
    const { key, window, candidates, removals, versions } = whole;
    if (obstacle === 'settling') report.settling += candidates.length;
    if (obstacle === 'open' || obstacle === 'settling') wait(whole);
    else if (obstacle === 'uncovered') {
      const events = candidates.length || removals.length;
      if (events === 0 && versions.every(({ status }) => status !== 'partial')) continue;
      refused.push({ key, window_start: window.startMs, window_end: window.endMs, events });
    } else {
      const waiting = only(whole, (id) => heldUp.has(id));
      if (waiting.candidates.length + waiting.removals.length > 0) wait(waiting);
      const cell = only(whole, (id) => !heldUp.has(id));
      const plan = planCell(cell, context);
      report.counted += plan.added.length;
      report.removed += cell.removals.length;
      for (const outcome of plan.dismissed.map(outcomeOf))
        report[outcome === 'reread' ? 'duplicate' : outcome]++;
      report.skipped_without_id += plan.withoutId;
      changes.push(...plan.changes);
      await writer?.add(cell, plan);
    }
  }
  // The revision that ends these has been counted or filtered, so it is no candidate.
  report.waiting += [...removalsWaiting].filter((id) => !candidatesWaiting.has(id)).length;
  for (const list of [changes, refused]) list.sort(byWindowAndKey);
  return { report: { ...report, ok: refused.length === 0 }, mark: backlog?.mark(waitingMs) };
}

/** An id is amended in all of its windows at once, so that no repair counts it twice or loses it. */
function idsHeldUp(cells: Iterable<RepairCell>, context: RepairContext): Set<unknown> {
  const ids = new Set<string>();
  for (const cell of cells) {
    if (obstacleTo(cell, context) === undefined) continue;
    for (const { id } of [...cell.candidates, ...cell.removals]) if (id !== null) ids.add(id);
  }
  return ids;
}

function only(cell: RepairCell, wants: (id: string | null) => boolean): RepairCell {
  const isWanted = ({ id }: { id: string | null }) => wants(id);
  const { candidates, removals } = cell;
  return { ...cell, candidates: candidates.filter(isWanted), removals: removals.filter(isWanted) };
}

function byWindowAndKey(...[a, b]: [Place, Place]): number {
  return a.window_start - b.window_start || Number(a.key > b.key) - Number(a.key < b.key);
}

type Place = Pick<Change, 'key' | 'window_start'>;

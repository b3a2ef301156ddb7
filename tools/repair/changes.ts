import type { WindowConsumer } from '../../contract/contract.js';
import { merges } from '../../model/measures/measures.js';
import type { Bounds } from '../../model/time/windows.js';
import type { Row } from '../../store/relation.js';
import type { Lineage } from '../history/lineage.js';
import type { Version } from '../history/tables.js';
import { publishedTotals, totalsOf, type StoredEvent } from '../totals.js';

/** The next version of one run's rows, with the totals before and after it. */
export interface Change {
  key: string;
  window_start: number;
  window_end: number;
  run_id: string;
  version: number;
  events_added: number;
  /** Events that were amended or deleted, or that an earlier job of the lineage had also counted. */
  events_removed: number;
  closes_partial: boolean;
  before: Row;
  after: Row;
}

/** One run's rows for a key and window, and the events that it should count. */
export interface Share {
  runId: string;
  rows: Version[];
  kept: StoredEvent[];
  added: StoredEvent[];
}

/** A row for each run whose totals are not those of its share. */
export function changesOf(
  { key, window }: { key: string; window: Bounds },
  shares: readonly Share[],
  { consumer, lineage }: { consumer: WindowConsumer; lineage: Lineage },
): Change[] {
  const active = shares.filter(({ rows, added }) => rows.length + added.length > 0);
  const eventsOf = ({ kept, added }: Share) => [...kept, ...added];
  const changes = active.map((share): Change => {
    const { runId, rows, kept, added } = share;
    const before = publishedTotals(consumer, rows);
    const measures = lineage.facts.get(runId)!.measuresOf(window.startMs);
    const after = totalsOf(consumer, measures, eventsOf(share));
    const unmerged = measures.filter((measure) => !merges(measure));
    if (active.length > 1 && unmerged.length > 0) {
      const whole = totalsOf(consumer, unmerged, active.flatMap(eventsOf));
      for (const { name } of unmerged) after[name] = whole[name]!;
    }
    return {
      key,
      window_start: window.startMs,
      window_end: window.endMs,
      run_id: runId,
      version: (rows.at(-1)?.version ?? 0) + 1,
      events_added: added.length,
      events_removed: Number(before.events_counted ?? 0) - kept.length,
      closes_partial: rows.at(-1)?.status === 'partial',
      before,
      after,
    };
  });
  const needed = changes.filter(
    (change) => change.events_added > 0 || change.events_removed !== 0 || change.closes_partial,
  );
  if (active.length < 2 || consumer.measures.every(merges)) return needed;
  // A view cannot merge such a measure. It shows one only if every run's last row is a repair's.
  const isWhole = active.every(({ rows }) => rows.at(-1)?.timing === 'REPAIR');
  return isWhole && needed.length === 0 ? [] : changes;
}

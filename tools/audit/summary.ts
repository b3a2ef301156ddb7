import type { WindowConsumer } from '../../contract/contract.js';
import { mayFallIn, type SequenceGap } from '../causal/sequence-gaps.js';
import type { Span } from './calendar.js';
import type { CellOutcome } from './cell.js';
import type { Conflict } from './id-conflicts.js';
import { decimalText, eventCountOf } from './totals.js';

/** Event counts. `exact − published = missing + pending − overcounted`. */
export interface EventCounts {
  /** What a batch would have said. */
  exact: number;
  /** In `ON_TIME` totals. */
  first_pane: number;
  /** Added by late rows. */
  revised: number;
  /** Added, or taken away, by repairs. */
  repaired: number;
  published: number;
  missing: number;
  pending: number;
  overcounted: number;
}

export interface WindowSummary extends EventCounts {
  window_start: number;
  window_end: number;
  keys: number;
  /** Sequence gaps whose lost events may belong here. */
  sequence_gaps: number;
  /** Each `sum` measure over all keys. */
  sums: Record<string, Record<Stage, string>>;
}

export interface ConsumerSummary extends EventCounts {
  consumer: string;
  lineage_id: string;
  ok: boolean;
  first_pane_completeness: number | null;
  reconciliation_error: number | null;
  /** Keys and windows left out of the counts: not yet ended, or no longer in the ledger. */
  open_windows: number;
  uncovered_windows: number;
  windows: WindowSummary[];
  /** Null if the contract has no sequence, or the ledger was not read whole. */
  sequence_gaps: SequenceGap[] | null;
  /** Ids that came with other values, keys or windows. Null with `events.revision`, which settles them. */
  conflicts: number | null;
  conflict_examples: Conflict[];
}

type Stage = 'first_pane' | 'published' | 'exact';

const NO_EVENTS: EventCounts = {
  exact: 0,
  first_pane: 0,
  revised: 0,
  repaired: 0,
  published: 0,
  missing: 0,
  pending: 0,
  overcounted: 0,
};

interface WindowTally {
  window: Span;
  keys: number;
  counts: EventCounts;
  sums: Record<Stage, bigint>[];
}

/** Adds up the keys of each window. */
export class AuditTally {
  private readonly left = { open: 0, uncovered: 0 };
  private readonly total = { ...NO_EVENTS };
  private readonly windows = new Map<number, WindowTally>();
  private readonly sums;

  constructor(private readonly consumer: WindowConsumer) {
    this.sums = consumer.measures.filter(({ kind }) => kind === 'sum');
  }

  /** `isListed`: whether the key belongs in the list of windows, as well as in the total. */
  add(window: Span, outcome: CellOutcome | 'open' | 'uncovered', isListed: boolean): void {
    if (typeof outcome === 'string') return void this.left[outcome]++;
    const { missing, pending, overcounted, fired } = outcome;
    const [first_pane, published] = [
      eventCountOf(outcome.firstPane),
      eventCountOf(outcome.published),
    ];
    const [revised, repaired] = [fired - first_pane, published - fired];
    const stages = { first_pane, revised, repaired, published };
    const counts = { exact: outcome.exact.events, ...stages, missing, pending, overcounted };
    addCounts(this.total, counts);
    if (!isListed) return;
    const tally = this.windows.get(window[0]) ?? {
      window,
      keys: 0,
      counts: { ...NO_EVENTS },
      sums: this.sums.map(() => ({ first_pane: 0n, published: 0n, exact: 0n })),
    };
    this.windows.set(window[0], tally);
    tally.keys++;
    addCounts(tally.counts, counts);
    const exact = outcome.exact.figures(this.sums);
    this.sums.forEach(({ name }, index) => {
      const sum = tally.sums[index]!;
      sum.first_pane += outcome.firstPane.get(name) ?? 0n;
      sum.published += outcome.published.get(name) ?? 0n;
      sum.exact += exact.get(name) ?? 0n;
    });
  }

  finish(
    lineageId: string,
    gaps: SequenceGap[] | null,
  ): Omit<ConsumerSummary, 'ok' | 'conflicts' | 'conflict_examples'> {
    const { exact, first_pane, missing, overcounted } = this.total;
    const tallies = [...this.windows.values()].sort((a, b) => a.window[0] - b.window[0]);
    const windows = tallies.map(({ window: [window_start, window_end], keys, counts, sums }) => {
      const spelled = this.sums.map(({ name }, index) => {
        const stages = Object.entries(sums[index]!).map(([stage, sum]) => [
          stage,
          decimalText(sum),
        ]);
        return [name, Object.fromEntries(stages) as Record<Stage, string>] as const;
      });
      const sequence_gaps =
        gaps?.filter((gap) => mayFallIn(gap, window_start, window_end)).length ?? 0;
      const bounds = { window_start, window_end };
      return { ...bounds, keys, ...counts, sequence_gaps, sums: Object.fromEntries(spelled) };
    });
    return {
      consumer: this.consumer.name,
      lineage_id: lineageId,
      ...this.total,
      first_pane_completeness: exact > 0 ? first_pane / exact : null,
      reconciliation_error: exact > 0 ? (missing + overcounted) / exact : null,
      open_windows: this.left.open,
      uncovered_windows: this.left.uncovered,
      windows,
      sequence_gaps: gaps,
    };
  }
}

function addCounts(into: EventCounts, counts: EventCounts): void {
  for (const name of Object.keys(counts) as (keyof EventCounts)[]) into[name] += counts[name];
}

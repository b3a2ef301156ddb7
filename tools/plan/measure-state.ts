import { finalAfterMs, type WindowConsumer } from '../../contract/contract.js';
import type { KeyedEvent } from '../../formats/events/single-events.js';
import { MAX_DISTINCT_VALUES } from '../../model/measures/distinct.js';
import { formulaOf, inputOf, inputsOf, type Measure } from '../../model/measures/measures.js';
import { bucketOf } from '../../model/measures/percentile.js';
import type { Decimal } from '../../model/decimal.js';
import { meanLengthMs } from '../../model/time/grid.js';
import { windowFinder } from '../../model/time/windows.js';

/** What a measure keeps that grows with its events. */
export interface MeasureState {
  measure: string;
  formula: string;
  /** In one key and window of the sample: distinct values, or a percentile's buckets. */
  most_entries: number;
  /** More only for a sample shorter than a window, if new values go on at the same rate. */
  projected_entries: number;
  /** Null where the entries are few by nature. */
  limit: number | null;
  /** Of all its open windows, at the peak. */
  memory_bytes: number;
}

interface Growth {
  entryOf(value: Decimal): Decimal;
  /** On the direct runner, rounded from what `bench/state-size.js` measures. */
  entryBytes: number;
  limit: number | null;
}

const GROWTH: Partial<Record<Measure['kind'], Growth>> = {
  distinct: { entryOf: (hash) => hash, entryBytes: 100, limit: MAX_DISTINCT_VALUES },
  percentile: { entryOf: bucketOf, entryBytes: 60, limit: null },
};

/** Follows one measure's entries through a sample, and forgets a window when a run would. */
export class StateMeter {
  private readonly find;
  private readonly valueAt: number;
  /** By the window's end, and then by key. */
  private readonly open = new Map<number, Map<string, Set<Decimal>>>();
  private readonly entries = { held: 0, peak: 0, most: 0 };
  private closedMs = -Infinity;

  /** Measures of one kind and field share their state, so the first stands for all. */
  static allOf(consumer: WindowConsumer): StateMeter[] {
    return consumer.measures.flatMap((measure, at, all) => {
      const isFirst =
        all.findIndex((one) => one.kind === measure.kind && one.field === measure.field) === at;
      const growth = GROWTH[measure.kind];
      return growth && isFirst ? new StateMeter(consumer, measure, growth) : [];
    });
  }

  private constructor(
    private readonly consumer: WindowConsumer,
    private readonly measure: Measure,
    private readonly growth: Growth,
  ) {
    this.find = windowFinder(consumer.window);
    const own = inputOf(measure)!.name;
    this.valueAt = inputsOf(consumer.measures).findIndex(({ name }) => name === own);
  }

  add({ key, timeMs, values }: KeyedEvent): void {
    const { entries, open, growth } = this;
    this.closeThrough(this.find(timeMs - finalAfterMs(this.consumer)).startMs);
    const [{ endMs }, value] = [this.find(timeMs), values[this.valueAt] ?? null];
    if (value === null || endMs <= this.closedMs) return;
    const keys = open.get(endMs) ?? open.set(endMs, new Map()).get(endMs)!;
    const own = keys.get(key) ?? keys.set(key, new Set()).get(key)!;
    const before = own.size;
    if (before <= (growth.limit ?? Infinity)) own.add(growth.entryOf(value));
    entries.held += own.size - before;
    entries.peak = Math.max(entries.peak, entries.held);
    entries.most = Math.max(entries.most, own.size);
  }

  finish(sampleSpanMs: number): MeasureState {
    const { entries, growth, measure } = this;
    const rest = growth.limit ? Math.max(1, meanLengthMs(this.consumer.window) / sampleSpanMs) : 1;
    return {
      measure: measure.name,
      formula: formulaOf(measure),
      most_entries: entries.most,
      projected_entries: Math.round(entries.most * rest),
      limit: growth.limit,
      memory_bytes: Math.round(entries.peak * rest * growth.entryBytes),
    };
  }

  private closeThrough(timeMs: number): void {
    if (timeMs <= this.closedMs) return;
    this.closedMs = timeMs;
    for (const [endMs, keys] of this.open) {
      if (endMs > timeMs) continue;
      for (const { size } of keys.values()) this.entries.held -= size;
      this.open.delete(endMs);
    }
  }
}

/** Half of the limit leaves no room for a busy day. */
export function isNearLimit({ projected_entries, limit }: MeasureState): boolean {
  return limit !== null && projected_entries >= limit / 2;
}

import { detached } from '../../model/text.js';
import type { AdmissionRule } from '../../model/time/admission.js';
import { expiresAt } from '../../model/time/expiry.js';
import { windowFinder } from '../../model/time/windows.js';
import { Distribution } from './distribution.js';
import type { ReplayListener, TuneEvent } from './replay.js';

const EXACT_VALUES_PER_PARTITION = 4096;

export type Percentiles = Record<'p50' | 'p90' | 'p95' | 'p99' | 'p99.9' | 'max', number | null>;

export function percentilesOf(values: Distribution): Percentiles {
  const at = (percent: number) => values.percentile(percent);
  return { p50: at(50), p90: at(90), p95: at(95), p99: at(99), 'p99.9': at(99.9), max: at(100) };
}

/** How late a consumer's events are, whatever its delay and allowed lateness. */
export class Survey implements ReplayListener {
  /** Arrival minus event time; with no arrival, the distance behind the newest event. */
  readonly delays = new Distribution();
  readonly delaysByPartition = new Map<string, Distribution>();
  /** The least delay that keeps each event ahead of the watermark. */
  readonly aheadDelays = new Distribution();
  /** The least delay plus allowed lateness with which each event is not too late. */
  readonly horizons = new Distribution();
  hasArrivals = false;
  amendments = 0;
  private newestMs = -Infinity;
  private readonly deadlineOf: (timeMs: number) => number;

  /** `rule` is the consumer's own, with no allowed lateness. */
  constructor(rule: Omit<AdmissionRule, 'removeDuplicates'>) {
    const find = windowFinder(rule.window);
    this.deadlineOf = (timeMs) => expiresAt(find(timeMs).endMs, rule.allowedLatenessMs);
  }

  onAmendment(): void {
    this.amendments++;
  }

  onEvent({ timeMs, arrivalMs, partition }: TuneEvent, progressMs: number): void {
    if (timeMs > this.newestMs) this.newestMs = timeMs;
    if (arrivalMs !== null) this.hasArrivals = true;
    const delayMs = (arrivalMs ?? this.newestMs) - timeMs;
    this.delays.add(delayMs);
    let own = this.delaysByPartition.get(partition);
    if (!own) {
      own = new Distribution(EXACT_VALUES_PER_PARTITION);
      this.delaysByPartition.set(detached(partition), own);
    }
    own.add(delayMs);
    this.aheadDelays.add(Math.max(0, progressMs - timeMs));
    this.horizons.add(Math.max(0, progressMs - this.deadlineOf(timeMs) + 1));
  }
}

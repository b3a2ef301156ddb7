import { FATES, isTooLate } from '../../model/fates.js';
import { plural } from '../../model/text.js';
import { isAmendment } from '../../store/measure-values.js';
import type { LedgerRow } from '../../store/store.js';
import type { Lineage, RunFacts } from '../history/lineage.js';
import type { Span } from './calendar.js';
import { isoTime, type Findings } from './findings.js';
import { WatermarkCrossings } from './watermark-crossings.js';

interface RunScan {
  facts: RunFacts;
  crossings: WatermarkCrossings;
  ordinal: number;
  clockMs: number;
  watermarkMs: number;
}

/** The checks that follow the ledger in order of arrival. */
export class LedgerScan {
  entries = 0;
  /** Lost entries can only belong to windows that start by this time. */
  holesThroughMs = -Infinity;
  private readonly fates = new Map<string, number>();
  private readonly runs = new Map<string, RunScan>();
  private readonly skewMs: number;
  /** A running job samples its counts less often than it commits, so its ledger may be ahead. */
  private readonly lastSampled: number;
  private sampled = 0;
  private holes = 0;

  constructor(
    private readonly lineage: Lineage,
    private readonly findings: Findings,
    windowEnds: Iterable<number>,
    /** Whether the scan sees every entry, and not only those of some windows. */
    private readonly isWhole: boolean,
  ) {
    const skews = lineage.runs.map(({ contract: { events } }) => events.maxFutureSkewMs);
    this.skewMs = Math.max(...skews);
    this.lastSampled = lineage.health?.state === 'running' ? lineage.health.received : Infinity;
    for (const facts of lineage.facts.values()) {
      const { leastLatenessMs: least, mostLatenessMs: most } = facts;
      const crossings = new WatermarkCrossings(
        [...windowEnds].flatMap((end) => [end, end + least, end + most]),
      );
      const start = { ordinal: 0, clockMs: -Infinity, watermarkMs: -Infinity };
      this.runs.set(facts.runId, { facts, crossings, ...start });
    }
  }

  crossingsOf(runId: string): WatermarkCrossings | undefined {
    return this.runs.get(runId)?.crossings;
  }

  /** `window` is the audit's own, for an entry that has one. */
  see(entry: LedgerRow, window: Span | undefined): void {
    this.entries++;
    if ((entry.ordinal ?? 0) <= this.lastSampled) {
      this.sampled++;
      this.fates.set(entry.fate, (this.fates.get(entry.fate) ?? 0) + 1);
    }
    if (window && (window[0] !== entry.window_start || window[1] !== entry.window_end)) {
      const message = `at ${isoTime(entry.event_time)} belongs in the window from ${isoTime(window[0])}`;
      this.findings.fail('one_window', `${nameOf(entry)} ${message}`, entry);
    }
    const run = this.runs.get(entry.run_id);
    if (!run?.facts.isDirect) return;
    this.checkOrder(entry, run);
    if (!window) return;
    this.checkWatermark(entry, run);
    this.checkFate(entry, window[1], run.facts);
  }

  /** Compares the ledger with the run's own counters. */
  finish(): void {
    const { findings, lineage } = this;
    const { health, mayLackEntries, mayLackCounts, settledThroughMs } = lineage;
    if (mayLackEntries) {
      const lost = this.isWhole ? (health?.received ?? 0) - this.sampled : Infinity;
      const isOff = !lineage.runs.at(-1)!.contract.ledger;
      if (isOff || lost > this.holes) this.holesThroughMs = Infinity;
    }
    if (!health) return findings.note('counts_add_up', 'the run has not reported its counts yet');
    if (health.written_at > settledThroughMs) {
      return findings.note('counts_add_up', 'a live job reports its counts and its ledger apart');
    }
    findings.apply('counts_add_up');
    const sum = FATES.reduce((total, fate) => total + health[fate], 0);
    if (mayLackCounts) {
      findings.note('counts_add_up', 'a stopped job reports its last counts when it is resumed');
    } else if (sum !== health.received) {
      findings.fail(
        'counts_add_up',
        `${health.received} were received, but the fates add up to ${sum}`,
      );
    }
    if (!this.isWhole) {
      return findings.note(
        'counts_add_up',
        'a range of windows cannot be compared with the counts',
      );
    }
    const hasHoles = this.holesThroughMs > -Infinity;
    if (hasHoles) {
      const lost = plural(health.received - this.sampled, 'event');
      findings.note('counts_add_up', `the ledger does not cover ${lost}`);
    }
    // Counts that wait in a savepoint can only make health too low.
    if (mayLackCounts && !hasHoles && health.received > this.sampled) {
      findings.fail(
        'counts_add_up',
        `${health.received} were received, and ${this.sampled} are in the ledger`,
      );
    }
    for (const fate of FATES) {
      const count = this.fates.get(fate) ?? 0;
      if (count === health[fate] || (count < health[fate] ? hasHoles : mayLackCounts)) continue;
      findings.fail(
        'counts_add_up',
        `${fate} is ${health[fate]} in health, and ${count} in the ledger`,
      );
    }
  }

  /** Dropped events leave nothing but a count, and the input must not lack more than that. */
  checkMissing(missing: number): void {
    const { health, mayLackCounts, settledThroughMs } = this.lineage;
    if (
      !health ||
      mayLackCounts ||
      health.state === 'running' ||
      health.written_at > settledThroughMs
    )
      return;
    const tooLate = health.dropped + health.diverted;
    if (missing <= tooLate) return;
    this.findings.fail(
      'missing_events',
      `${missing} are missing, and only ${tooLate} came too late`,
    );
  }

  private checkOrder(entry: LedgerRow, run: RunScan): void {
    const { ordinal, clock } = entry;
    if (ordinal === null) return;
    if (ordinal <= run.ordinal) {
      this.findings.fail('one_window', `${nameOf(entry)} is in the ledger twice`, entry);
    } else if (ordinal > run.ordinal + 1 && this.isWhole && this.lineage.mayLackEntries) {
      this.holes += ordinal - run.ordinal - 1;
      this.holesThroughMs = Math.max(this.holesThroughMs, (clock ?? Infinity) + this.skewMs);
    }
    run.ordinal = Math.max(run.ordinal, ordinal);
  }

  private checkWatermark(entry: LedgerRow, run: RunScan): void {
    const [clockMs, watermarkMs] = [entry.clock ?? -Infinity, entry.watermark ?? -Infinity];
    if (watermarkMs < run.watermarkMs || clockMs < run.clockMs) {
      const [what, from, to] =
        clockMs < run.clockMs
          ? ['clock', run.clockMs, clockMs]
          : ['watermark', run.watermarkMs, watermarkMs];
      const message = `the ${what} went back from ${isoTime(from)} to ${isoTime(to)}`;
      this.findings.fail('watermark_monotonic', `${message} at ${nameOf(entry)}`, entry);
    }
    run.clockMs = clockMs;
    run.watermarkMs = watermarkMs;
    if (entry.written_at <= this.lineage.settledThroughMs) run.crossings.see(clockMs, watermarkMs);
  }

  private checkFate(entry: LedgerRow, endMs: number, facts: RunFacts): void {
    const { fate, route } = entry;
    const pastEndMs = (entry.watermark ?? -Infinity) - endMs;
    const isExpired = route === 'late_correction_queue' && pastEndMs >= facts.leastLatenessMs;
    const isInTime =
      pastEndMs < 0
        ? route === 'provisional_window'
        : route === 'revision_window' && pastEndMs < facts.mostLatenessMs;
    const agrees = !isTooLate(fate)
      ? isInTime
      : isAmendment(entry)
        ? fate === 'diverted' && (isInTime || isExpired)
        : isExpired && facts.tooLateFates.has(fate);
    if (agrees) return;
    const message = `is ${fate} by the route ${route}, with the watermark at ${isoTime(entry.watermark)}`;
    this.findings.fail('fates', `${nameOf(entry)} ${message}`, entry);
  }
}

function nameOf({ id, source, position }: LedgerRow): string {
  return `the event ${id === null ? `at ${source}:${position}` : JSON.stringify(id)}`;
}

import { FATES } from '../../model/fates.js';
import { plural, quoted } from '../../model/text.js';
import { formatTime } from '../../model/time/time-text.js';
import type { ConsumerHealth } from '../../pipelines/local/health.js';
import type { HealthRow } from '../../transforms/consumer/counters.js';
import { tableLines } from '../common/table.js';

/** A larger share of too-late events deserves a warning. */
const MUCH_TOO_LATE = 0.05;
/** One partition or timestamp is the cause when it accounts for this share of them. */
const MAIN_CAUSE = 0.8;

type Counts = Pick<HealthRow, 'consumer' | 'received' | (typeof FATES)[number]>;

/** One line for each consumer, as the sum that it is. */
export function runSummaryLines(rows: readonly Counts[]): string[] {
  const terms = ['received', ...FATES] as const;
  const header = terms.map((term, index) => `${['', '= '][index] ?? '+ '}${term}`);
  return tableLines(
    ['consumer', ...header],
    rows.map((row) => [row.consumer, ...terms.map((term) => row[term].toLocaleString('en-US'))]),
    (column) => column > 0,
  );
}

export function runWarnings(health: readonly ConsumerHealth[]): string[] {
  const rejected = rejectedWarning(health.map(({ row }) => row));
  return [...health.flatMap(lateWarning), ...health.flatMap(emptyWarning), ...rejected];
}

export function rejectedWarning(rows: readonly Counts[]): string[] {
  const rejected = Math.max(0, ...rows.map((row) => row.rejected));
  if (rejected === 0) return [];
  return [`${plural(rejected, 'input')} could not be used. See: latemark show rejected`];
}

function emptyWarning(
  { row }: ConsumerHealth,
  _: number,
  all: readonly ConsumerHealth[],
): string[] {
  if (row.filtered > 0 && row.filtered + row.rejected === row.received) {
    return [
      `${row.consumer}: no event matches its where. Values must match as text, in letter case too.`,
    ];
  }
  if (row.received > 0 || all.every((other) => other.row.received === 0)) return [];
  return [
    `${row.consumer} has received nothing: it began after this input was read. --fresh with no name reads it all again.`,
  ];
}

function lateWarning(health: ConsumerHealth): string[] {
  const { consumer, received, dropped, diverted } = health.row;
  const tooLate = dropped + diverted;
  if (tooLate <= received * MUCH_TOO_LATE) return [];
  const share = ((100 * tooLate) / received).toFixed(1);
  const advice = causes(health, tooLate) || ' latemark tune finds settings that keep them.';
  return [
    `${consumer}: ${tooLate.toLocaleString('en-US')} of ${plural(received, 'event')} (${share}%) came too late.${advice}`,
  ];
}

function causes({ worstLeap, partitions }: ConsumerHealth, tooLate: number): string {
  const isMain = (count: number) => count > 1 && count >= tooLate * MAIN_CAUSE;
  const all = partitions();
  const culprit = all.length > 1 ? all.find(({ too_late }) => isMain(too_late)) : undefined;
  if (culprit) {
    const why =
      culprit.too_late_after_idle * 2 > culprit.too_late
        ? 'after it was taken for idle. Raise idleAfter'
        : 'which lags the others. List it in watermark.partitions, or raise allowedLateness';
    return ` ${culprit.too_late} came from the partition ${quoted(culprit.partition)}, ${why}.`;
  }
  if (!isMain(worstLeap.tooLate)) return '';
  return ` ${worstLeap.tooLate} came after one timestamp, ${formatTime(worstLeap.timeMs)}, moved the watermark past them. If its sender's clock runs fast, set events.arrival and lower maxFutureSkew.`;
}

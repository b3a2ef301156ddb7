import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../model/time/duration.js';

/** Durations that a person would write, ascending. */
export const ROUND_DURATIONS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 3, 5, 10, 15, 30].map((count) => count * SECOND_MS),
  ...[1, 2, 3, 5, 10, 15, 20, 30, 45].map((count) => count * MINUTE_MS),
  ...[1, 2, 3, 4, 6, 12].map((count) => count * HOUR_MS),
  ...[1, 2, 4, 7, 14, 30, 90, 365].map((count) => count * DAY_MS),
];

/** Rounds up, by less than a tenth, to a duration that is short to write. */
export function roundUp(durationMs: number): number {
  const steps = [DAY_MS, HOUR_MS, 10 * MINUTE_MS, MINUTE_MS, 10 * SECOND_MS, SECOND_MS, 100, 10];
  const stepMs = steps.find((one) => one * 10 <= durationMs) ?? 1;
  return Math.ceil(durationMs / stepMs) * stepMs;
}

/** The first round duration that is at least this long. */
export function roundAtLeast(durationMs: number): number {
  return ROUND_DURATIONS.find((round) => round >= durationMs) ?? roundUp(durationMs);
}

// Where windows begin on a wall clock. Times here are its readings, counted as if they were UTC.
import { DAY_MS, formatDuration } from './duration.js';

export const WEEKDAYS = [
  'monday',
  'tuesday',
  'wednesday',
  'thursday',
  'friday',
  'saturday',
  'sunday',
] as const;
export type Weekday = (typeof WEEKDAYS)[number];

export const WEEK_MS = 7 * DAY_MS;
export const LONGEST_MONTH_MS = 31 * DAY_MS;
const MEAN_MONTH_MS = (365.2425 * DAY_MS) / 12;

/** Boundaries that are counted from the start of 1970, which was a Thursday. */
export interface GridSpec {
  /** With `months`, the most that they can last: 31 days each. */
  sizeMs: number;
  /** Calendar months, counted from January. */
  months?: number;
  /** Counts from the first such day of 1970. */
  weekStart?: Weekday;
  /** Moves every boundary forward by the wall clock, so that 4h is 04:00 in summer and winter. */
  wallOffsetMs?: number;
}

/** Windows by their numbers. */
export interface Grid {
  numberAt(wallMs: number): number;
  startOf(number: number): number;
}

export function gridOf({ sizeMs, months, weekStart, wallOffsetMs = 0 }: GridSpec): Grid {
  if (months === undefined) {
    const days = weekStart
      ? (WEEKDAYS.indexOf(weekStart) + 7 - WEEKDAYS.indexOf('thursday')) % 7
      : 0;
    const firstMs = days * DAY_MS + wallOffsetMs;
    return {
      numberAt: (wallMs) => Math.floor((wallMs - firstMs) / sizeMs),
      startOf: (number) => number * sizeMs + firstMs,
    };
  }
  return {
    numberAt(wallMs) {
      const date = new Date(wallMs - wallOffsetMs);
      return Math.floor(((date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth()) / months);
    },
    startOf: (number) => Date.UTC(1970, number * months) + wallOffsetMs,
  };
}

/** For rates and estimates. */
export function meanLengthMs({ sizeMs, months }: GridSpec): number {
  return months === undefined ? sizeMs : months * MEAN_MONTH_MS;
}

/** The length of a window as a contract writes it. */
export function lengthText({ sizeMs, months, weekStart }: GridSpec): string {
  if (months !== undefined) return `${months}mo`;
  return weekStart ? `${sizeMs / WEEK_MS}w` : formatDuration(sizeMs);
}

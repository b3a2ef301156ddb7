import { DAY_MS } from './duration.js';
import { offsetFinder } from './zone.js';

/** Which is meant of the two instants that a clock shows alike, when it has gone back. */
export type Occurrence = 'first' | 'last';

/** From what a zone's clock shows, counted as if it were UTC, to the instant. */
export type WallClock = (wallMs: number, occurrence: Occurrence) => number;

/** A time that the clock skipped moves on. */
export function wallClockOf(timeZone: string): WallClock {
  if (timeZone === 'UTC') return (wallMs) => wallMs;
  const offsetAt = offsetFinder(timeZone);
  return (wallMs, occurrence) => {
    const [before, after] = [offsetAt(wallMs - DAY_MS), offsetAt(wallMs + DAY_MS)];
    if (before === after || offsetAt(wallMs - after) !== after) return wallMs - before;
    const isEarlier = occurrence === 'first' && offsetAt(wallMs - before) === before;
    return wallMs - (isEarlier ? before : after);
  };
}

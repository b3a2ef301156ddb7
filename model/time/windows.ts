import { DAY_MS } from './duration.js';
import { gridOf, type Grid, type GridSpec } from './grid.js';
import { clockChange, offsetFinder } from './zone.js';

/** Windows that follow one another, aligned to the epoch or to a zone's local midnight. */
export interface WindowSpec extends GridSpec {
  /** Moves every boundary forward by elapsed time, after a zone has placed it. */
  offsetMs?: number;
  /** An IANA zone. Boundaries then follow its wall clock, so a day may last 23 or 25 hours. */
  timeZone?: string;
}

/** `[startMs, endMs)`. */
export interface Bounds {
  readonly startMs: number;
  readonly endMs: number;
}

const CACHED_WINDOWS = 8;

/** Finds the window of a time. Recent windows are returned as the same object. */
export function windowFinder(spec: WindowSpec): (timeMs: number) => Bounds {
  const { sizeMs, offsetMs = 0, timeZone } = spec;
  const grid = gridOf(spec);
  const offsetAt = timeZone === undefined ? undefined : offsetFinder(timeZone);
  const recent: Bounds[] = [];
  return (timeMs) => {
    for (const bounds of recent) {
      if (timeMs >= bounds.startMs && timeMs < bounds.endMs) return bounds;
    }
    const { startMs, endMs } = offsetAt
      ? localWindow(timeMs - offsetMs, grid, sizeMs, offsetAt)
      : steadyWindow(timeMs - offsetMs, grid, 0);
    const bounds = { startMs: startMs + offsetMs, endMs: endMs + offsetMs };
    if (recent.unshift(bounds) > CACHED_WINDOWS) recent.pop();
    return bounds;
  };
}

function steadyWindow(timeMs: number, grid: Grid, offsetMs: number): Bounds {
  const number = grid.numberAt(timeMs + offsetMs);
  return { startMs: grid.startOf(number) - offsetMs, endMs: grid.startOf(number + 1) - offsetMs };
}

/**
 * A boundary is an instant at which the wall clock reads a start of the grid, or jumps past one.
 * An hour that the clock repeats is therefore two windows, but a repeated midnight is one.
 */
function localWindow(
  timeMs: number,
  grid: Grid,
  sizeMs: number,
  offsetAt: (at: number) => number,
): Bounds {
  const offsetMs = offsetAt(timeMs);
  const { startMs, endMs } = steadyWindow(timeMs, grid, offsetMs);
  const isSteady = offsetAt(startMs - DAY_MS) === offsetMs && offsetAt(endMs + DAY_MS) === offsetMs;
  if (isSteady && sizeMs <= DAY_MS) return { startMs, endMs };
  const instantsOf = (wallMs: number): number[] => {
    const [before, after] = [offsetAt(wallMs - DAY_MS), offsetAt(wallMs + DAY_MS)];
    if (before === after) return [wallMs - before];
    const real = [wallMs - before, wallMs - after].filter((at) => at + offsetAt(at) === wallMs);
    if (real.length === 0) return [clockChange(wallMs - after, wallMs - before, offsetAt)];
    return sizeMs >= DAY_MS ? [Math.min(...real)] : real;
  };
  const offsets = new Set([timeMs - DAY_MS, timeMs, timeMs + DAY_MS].map(offsetAt));
  const boundaries = [...offsets].flatMap((offset) => {
    const number = grid.numberAt(timeMs + offset);
    return [-1, 0, 1, 2].flatMap((step) => instantsOf(grid.startOf(number + step)));
  });
  return {
    startMs: Math.max(...boundaries.filter((at) => at <= timeMs)),
    endMs: Math.min(...boundaries.filter((at) => at > timeMs)),
  };
}

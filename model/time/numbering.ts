// Numbers a consumer's windows in a row, as a table that SQL can use with no knowledge of zones.
import { gridOf } from './grid.js';
import { windowFinder, type WindowSpec } from './windows.js';
import { clockChanges } from './zone.js';

/** The zone database is exact from 1970. Outside these years a zone keeps its nearest offset. */
const KNOWN = { fromMs: Date.UTC(1970, 0), toMs: Date.UTC(2100, 0) };

/** From this window on, each starts `shiftMs` later than its number of lengths after 1970. */
export interface Shift {
  number: number;
  startMs: number;
  shiftMs: number;
}

const found = new Map<string, Shift[]>();

/** In order. The first holds for all earlier windows too. */
export function shiftsOf(spec: WindowSpec): Shift[] {
  const name = JSON.stringify(spec);
  if (!found.has(name)) found.set(name, findShifts(spec));
  return found.get(name)!;
}

function findShifts(spec: WindowSpec): Shift[] {
  const plain = gridOf({ sizeMs: spec.sizeMs, months: spec.months });
  const find = windowFinder(spec);
  let { startMs } = find(KNOWN.fromMs);
  // Months differ in length, so each must have its own number. No zone moves the middle out of it.
  let number = gridOf(spec).numberAt(startMs + spec.sizeMs / 2);
  let shiftMs = startMs - plain.startOf(number);
  const shifts = [{ number, startMs, shiftMs }];
  for (const changeMs of spec.timeZone ? clockChanges(spec.timeZone, KNOWN) : []) {
    number = Math.max(number, plain.numberAt(changeMs - 1 - shiftMs) - 1);
    startMs = plain.startOf(number) + shiftMs;
    while (startMs <= changeMs + spec.sizeMs) {
      startMs = find(startMs).endMs;
      const ownMs = startMs - plain.startOf(++number);
      if (ownMs !== shiftMs) shifts.push({ number, startMs, shiftMs: (shiftMs = ownMs) });
    }
  }
  return shifts;
}

/** The start of the window that is so many after that of a time, or before it. */
export function startOfNeighbour(spec: WindowSpec, timeMs: number, windows: number): number {
  const find = windowFinder(spec);
  let bounds = find(timeMs);
  for (let left = Math.abs(windows); left > 0; left--) {
    bounds = find(windows > 0 ? bounds.endMs : bounds.startMs - 1);
  }
  return bounds.startMs;
}

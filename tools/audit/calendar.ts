// The audit finds windows its own way, so that it can disagree with the pipeline.
import type { WindowConsumer } from '../../contract/contract.js';

const DAY = 86_400_000;

export type Span = readonly [startMs: number, endMs: number];

type Windows = WindowConsumer['window'];

const remainder = (value: number, divisor: number) => ((value % divisor) + divisor) % divisor;

/** Returns the function that gives the next reading of a clock at which a window is due. */
function dueReadings({ sizeMs, months, weekStart, wallOffsetMs = 0 }: Windows) {
  if (months !== undefined) {
    return (wallMs: number) => {
      const date = new Date(wallMs - wallOffsetMs);
      date.setUTCHours(0, 0, 0, 0);
      do date.setUTCMonth(date.getUTCMonth() + 1, 1);
      while (date.getUTCMonth() % months !== 0);
      return date.getTime() + wallOffsetMs;
    };
  }
  const weekday = new Intl.DateTimeFormat('en-US', { weekday: 'long', timeZone: 'UTC' });
  const firstWeek = Array.from({ length: 7 }, (_, day) => day * DAY);
  const dayMs = firstWeek.find((atMs) => weekday.format(atMs).toLowerCase() === weekStart) ?? 0;
  return (wallMs: number) => wallMs + sizeMs - remainder(wallMs - dayMs - wallOffsetMs, sizeMs);
}

/** Returns the function that gives a time's window. */
export function calendar(windows: Windows): (timeMs: number) => Span {
  const { sizeMs, months, timeZone } = windows;
  const dueAfter = dueReadings(windows);
  if (timeZone === undefined && months === undefined) {
    let last: Span = [0, 0];
    return (timeMs) => {
      if (timeMs >= last[0] && timeMs < last[1]) return last;
      const endMs = dueAfter(timeMs);
      return (last = [endMs - sizeMs, endMs]);
    };
  }
  const offsetAt = zoneOffsets(timeZone ?? 'UTC');

  /** A time that the clock reads twice starts only one day, week or month. */
  const isSecondReading = (atMs: number) => {
    const setBackMs = offsetAt(atMs - DAY) - offsetAt(atMs);
    return sizeMs >= DAY && setBackMs > 0 && offsetAt(atMs - setBackMs) !== offsetAt(atMs);
  };

  /** Walks forward to where the wall clock next gives a reading that is due, or jumps past one. */
  const nextBoundary = (fromMs: number): number => {
    for (let atMs = fromMs; ;) {
      const offset = offsetAt(atMs);
      const dueMs = dueAfter(atMs + offset) - offset;
      let toMs = Math.min(dueMs, atMs + DAY);
      while (offsetAt(toMs) !== offset && toMs - atMs > 1) {
        const middleMs = Math.floor((atMs + toMs) / 2);
        if (offsetAt(middleMs) === offset) atMs = middleMs;
        else toMs = middleMs;
      }
      const wallMs = toMs + offsetAt(toMs);
      if (wallMs > dueMs + offset) return toMs;
      if (dueAfter(wallMs - 1) === wallMs && !isSecondReading(toMs)) return toMs;
      atMs = toMs;
    }
  };

  const known = new Map<number, Span[]>();
  return (timeMs) => {
    const slot = Math.floor(timeMs / sizeMs);
    const spans = known.get(slot) ?? [];
    const found = spans.find(([startMs, endMs]) => startMs <= timeMs && timeMs < endMs);
    if (found) return found;
    let startMs = Infinity;
    for (let backMs = sizeMs; startMs > timeMs; backMs *= 2)
      startMs = nextBoundary(timeMs - backMs);
    let endMs = nextBoundary(startMs);
    while (endMs <= timeMs) [startMs, endMs] = [endMs, nextBoundary(endMs)];
    known.set(slot, [...spans, [startMs, endMs]]);
    return [startMs, endMs];
  };
}

function zoneOffsets(timeZone: string): (atMs: number) => number {
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  const ask = (atMs: number) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+−-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(atMs)) ?? [];
    const offsetMs = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
    return sign === undefined || sign === '+' ? offsetMs : -offsetMs;
  };
  // Asking is slow, and a day that ends on the offset that it began with has no other.
  const steady = new Map<number, number | null>();
  return (atMs) => {
    const dayMs = Math.floor(atMs / DAY) * DAY;
    if (!steady.has(dayMs)) steady.set(dayMs, ask(dayMs) === ask(dayMs + DAY) ? ask(dayMs) : null);
    return steady.get(dayMs) ?? ask(atMs);
  };
}

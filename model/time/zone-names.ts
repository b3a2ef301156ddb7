// Zones as a time's own text names them.
import { IANAZone } from 'luxon';
import { DAY_MS, HOUR_MS } from './duration.js';
import { wallClockOf, type WallClock } from './wall-clock.js';

const CACHED = 1000;

/** Hours ahead of UTC, for the abbreviations that have one meaning. CST, IST and BST have several. */
const ABBREVIATIONS = new Map(
  Object.entries({
    ...{ Z: 0, UT: 0, UTC: 0, GMT: 0, WET: 0, WEST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3, MSK: 3 },
    ...{ WAT: 1, CAT: 2, SAST: 2, EAT: 3, IDT: 3, PKT: 5, WIB: 7, HKT: 8, SGT: 8, JST: 9, KST: 9 },
    ...{ AWST: 8, ACST: 9.5, ACDT: 10.5, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13, BRT: -3 },
    ...{ EDT: -4, EST: -5, MDT: -6, MST: -7, PDT: -7, AKDT: -8, AKST: -9, HST: -10 },
  }),
);

/** An abbreviation with several meanings is read only if it is what `timeZone` is called then. */
export function abbreviationReader(timeZone: string) {
  const clock = wallClockOf(timeZone);
  const zone = IANAZone.create(timeZone);
  const names = new Map<string, string>();
  const initialsAt = (instantMs: number, offsetMs: number) => {
    const key = `${Math.floor(instantMs / DAY_MS)} ${offsetMs}`;
    return cached(names, key, () => {
      const name = zone.offsetName(instantMs, { format: 'long', locale: 'en-US' }) ?? '';
      return name.replace(/[^A-Z]/g, '');
    });
  };
  return (wallMs: number, abbreviation: string): number => {
    const hours = ABBREVIATIONS.get(abbreviation);
    if (hours !== undefined) return wallMs - hours * HOUR_MS;
    const readings = [clock(wallMs, 'first'), clock(wallMs, 'last')];
    return readings.find((ms) => initialsAt(ms, wallMs - ms) === abbreviation) ?? NaN;
  };
}

const clocks = new Map<string, WallClock | undefined>();

/** Undefined unless it is a name such as Europe/Madrid. */
export function namedClock(name: string): WallClock | undefined {
  return cached(clocks, name, () => (IANAZone.isValidZone(name) ? wallClockOf(name) : undefined));
}

function cached<Value>(cache: Map<string, Value>, key: string, find: () => Value): Value {
  if (cache.size > CACHED) cache.clear();
  if (!cache.has(key)) cache.set(key, find());
  return cache.get(key)!;
}

import { parseValues } from '../../store/measure-values.js';
import type { LedgerRow } from '../../store/store.js';

/** What is left to know an event by when it has no id. */
export interface Fingerprint {
  id: string | null;
  event_time: number;
  measure_values: string | null;
}

export function fingerprintOf(row: Pick<LedgerRow, keyof Fingerprint>): Fingerprint {
  return { id: row.id, event_time: row.event_time!, measure_values: row.measure_values };
}

/** A measure added since one of them was stored says nothing either way. */
export function hasSameValues(a: Fingerprint, b: Fingerprint): boolean {
  if (a.measure_values === b.measure_values) return true;
  const [left, right] = [parseValues(a.measure_values), parseValues(b.measure_values)];
  return Object.entries(left).every(
    ([name, value]) => !Object.hasOwn(right, name) || right[name] === value,
  );
}

/** Events of one key and window, each of which can stand for one other with its time and values. */
export class FingerprintIndex<Event extends Fingerprint> {
  private readonly byTime = new Map<number, Event[]>();

  constructor(events: Iterable<Event> = []) {
    for (const event of events) this.add(event);
  }

  add(event: Event): void {
    const events = this.byTime.get(event.event_time);
    if (events) events.push(event);
    else this.byTime.set(event.event_time, [event]);
  }

  find(sought: Fingerprint, accepts: (event: Event) => boolean): Event | undefined {
    return this.byTime
      .get(sought.event_time)
      ?.findLast((one) => accepts(one) && hasSameValues(one, sought));
  }

  /** Whether there was one to take. */
  take(sought: Fingerprint, accepts: (event: Event) => boolean): boolean {
    const twin = this.find(sought, accepts);
    const events = this.byTime.get(sought.event_time)!;
    if (twin) events.splice(events.lastIndexOf(twin), 1);
    return twin !== undefined;
  }
}

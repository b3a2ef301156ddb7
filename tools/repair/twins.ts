/** What is left to know an event by when it has no id. */
export interface Likeness {
  id: string | null;
  event_time: number;
  measure_values: string | null;
}

/** A measure added since one of them was stored says nothing either way. */
export function hasSameValues(a: Likeness, b: Likeness): boolean {
  if (a.measure_values === b.measure_values) return true;
  const [left, right] = [a, b].map(
    ({ measure_values }) => JSON.parse(measure_values ?? '{}') as Record<string, string | null>,
  );
  return Object.entries(left!).every(
    ([name, value]) => !Object.hasOwn(right!, name) || right![name] === value,
  );
}

/** Events of one key and window, each of which can stand for one other with its time and values. */
export class Twins<Event extends Likeness> {
  private readonly byTime = new Map<number, Event[]>();

  constructor(events: Iterable<Event> = []) {
    for (const event of events) this.add(event);
  }

  add(event: Event): void {
    const events = this.byTime.get(event.event_time);
    if (events) events.push(event);
    else this.byTime.set(event.event_time, [event]);
  }

  find(like: Likeness, accepts: (event: Event) => boolean): Event | undefined {
    return this.byTime
      .get(like.event_time)
      ?.findLast((one) => accepts(one) && hasSameValues(one, like));
  }

  /** Whether there was one to take. */
  take(like: Likeness, accepts: (event: Event) => boolean): boolean {
    const twin = this.find(like, accepts);
    const events = this.byTime.get(like.event_time)!;
    if (twin) events.splice(events.lastIndexOf(twin), 1);
    return twin !== undefined;
  }
}

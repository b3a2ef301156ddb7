import { HOUR_MS } from '../../model/time/duration.js';
import { arrivalParser, timeParser } from '../../model/time/time-text.js';
import { probes, shareOf, type Field } from './fields.js';
import type { TimeField } from './time-fields.js';
import { ARRIVAL_WORDS, shareInOrder, type Times } from './times.js';

/** The share of the sample that a guessed arrival may cause to be rejected. */
const MAX_REJECTED = 0.01;
const IN_ORDER = 0.98;

export interface ArrivalGuess {
  field: Field;
  /** Why it is only suggested. */
  doubt?: string;
}

/** Each probed record's arrival minus its time; NaN if the arrival is unreadable. */
export function lagsOf({ time, timeFormat }: Times, arrival: Field, zone: string): number[] {
  const [parse, parseArrival] = [timeParser(timeFormat, zone), arrivalParser(timeFormat, zone)];
  return probes([...time.values.entries()]).flatMap(([at, text]) => {
    const timeMs = parse(text ?? '');
    return Number.isNaN(timeMs) ? [] : [parseArrival(arrival.values[at] ?? '') - timeMs];
  });
}

export function guessArrival(times: Times, zone: string): ArrivalGuess | undefined {
  if (times.givenArrival) return { field: times.givenArrival };
  const guesses = times.arrivals.flatMap((field) => {
    const lagsMs = lagsOf(times, field, zone);
    const isStamp = times.time.isInBody && !field.isInBody;
    const isNamed = isStamp || ARRIVAL_WORDS.test(field.words);
    if (!isNamed && shareOf(lagsMs, (lagMs) => lagMs >= 0) <= 0.2) return [];
    const doubt = faultOf(field, lagsMs) ?? (isNamed ? undefined : orderDoubt(field, times.time));
    return [{ field, doubt }];
  });
  return guesses.find(({ doubt }) => doubt === undefined) ?? guesses[0];
}

function faultOf({ distinct, values, present }: TimeField, lagsMs: number[]): string | undefined {
  if (present.length < values.length * (1 - MAX_REJECTED)) {
    return 'some records lack it, and would be rejected';
  }
  if (shareOf(lagsMs, Number.isNaN) > 0.2) return "it is not written as the event's time is";
  if (shareOf(lagsMs, (lagMs) => lagMs < -HOUR_MS) > 0.2) {
    return 'it is often hours before the event, which would be rejected: check timeZone';
  }
  return distinct === 1 && values.length > 2 ? 'it never changes, so it is no clock' : undefined;
}

/** With no telling name, only the file's order can show that a time is the arrival. */
function orderDoubt(field: TimeField, time: TimeField): string | undefined {
  const inOrder = shareInOrder(field);
  const isShown =
    inOrder > IN_ORDER && inOrder > shareInOrder(time) && field.distinct > time.distinct / 2;
  return isShown ? undefined : 'neither its name nor the order shows that it is the arrival';
}

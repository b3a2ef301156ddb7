import { guessArrival, type ArrivalGuess } from './arrival.js';
import type { Envelope } from './envelope.js';
import type { Field } from './fields.js';
import { guessId, type IdGuess } from './id.js';
import { guessRoles, type Roles } from './roles.js';
import type { Sample } from './sample.js';
import { guessTimes, type TimeHints, type Times } from './times.js';
import { guessZone, type ZoneGuess } from './zone.js';

/** What a sample's fields seem to be for. A guess with a doubt is written as a comment. */
export interface Guesses extends Roles {
  times: Times;
  zone: ZoneGuess | undefined;
  arrival: ArrivalGuess | undefined;
  id: IdGuess | undefined;
  /** Absent if no guess needs the body. */
  envelope: Envelope | undefined;
  /** The fields that the contract must compute. */
  computed: Field[];
}

export function guessFields(sample: Sample, hints: TimeHints): Guesses {
  const times = guessTimes(sample, hints);
  const zone = guessZone(sample, times);
  const arrival = guessArrival(times, zone?.readsTimes ? zone.name : 'UTC');
  const id = guessId(sample, times, arrival?.field);
  const timeFields = [times.time, ...times.others].flatMap((field) => [field, ...field.parts]);
  const roles = guessRoles(sample, [...timeFields, ...(id?.fields.slice(0, 1) ?? [])]);
  const { partition, sequence, key, amount, currency } = roles;
  const used = [
    times.time,
    arrival?.field,
    id?.fields,
    partition,
    sequence,
    key,
    amount?.field,
    currency,
  ]
    .flat()
    .filter((field) => field !== undefined);
  const envelope = used.some(({ isInBody }) => isInBody) ? sample.envelope : undefined;
  const computed = used.filter(({ expression }) => expression !== undefined);
  return { ...roles, times, zone, arrival, id, envelope, computed };
}

import { isDeepStrictEqual } from 'node:util';
import { DateTime } from 'luxon';
import { timeParser } from '../model/time/time-text.js';
import { isWindowed, type Consumer, type Contract, type EventFields } from './contract.js';
import { isPattern } from './time-format.js';

/** The settings whose change would make a consumer's new rows mean something else than its old. */
export function breakingChanges(before: Consumer, after: Consumer): string[] {
  const changed = differences(identityOf(before), identityOf(after));
  if (!isWindowed(before) || !isWindowed(after)) return changed;
  const lost = before.measures.filter(
    (measure) => !after.measures.some((other) => isDeepStrictEqual(measure, other)),
  );
  return [...changed, ...lost.map(({ name }) => `measures.${name}`)];
}

/** What is known of a stream so far: its largest event time, or null before its first event. */
type Breaks = (before: EventFields, after: EventFields, largestTimeMs: number | null) => boolean;

const never: Breaks = () => false;
const always: Breaks = () => true;
const onceBegun: Breaks = (_, __, largestTimeMs) => largestTimeMs !== null;

/** Whether a change to each key of `events` is at odds with what the consumers have saved. */
const EVENT_CHANGES: Record<keyof EventFields, Breaks> = {
  // Saved ids would no longer match, so copies would count again.
  id: always,
  // The saved partitions would never speak again, and would hold the watermark for ever.
  partition: always,
  // An event and its copy would fall in different windows, and both count.
  time: onceBegun,
  timeZone: onceBegun,
  timeFormat: (before, after, largestTimeMs) =>
    largestTimeMs !== null && readsTimesAnotherWay(before, after, largestTimeMs),
  arrival: never,
  sequence: never,
  parent: never,
  maxFutureSkewMs: never,
  required: never,
  redact: never,
  decimal: never,
};

/** The keys of `events` whose change no consumer that has rows can go on from. */
export function breakingEventChanges(
  before: Contract,
  after: Contract,
  largestTimeMs: number | null,
) {
  return differences(before.events, after.events)
    .filter((key) => EVENT_CHANGES[key](before.events, after.events, largestTimeMs))
    .map((key) => `events.${key}`);
}

/** Near 1970, a number may be a time in several units. */
const UNITS_DIFFER_FROM_MS = Date.UTC(1980, 0, 1);

/** A format that reads the old texts alike, or rejects them, is harmless. */
function readsTimesAnotherWay(before: EventFields, after: EventFields, largestTimeMs: number) {
  const formats = [before.timeFormat, after.timeFormat];
  if (!isPattern(before.timeFormat) && largestTimeMs < UNITS_DIFFER_FROM_MS) return true;
  return formats.filter(isPattern).some((pattern) => {
    const text = DateTime.utc(2003, 2, 1, 16, 5, 6).toFormat(pattern, { locale: 'en-US' });
    const [was, is] = formats.map((format) => timeParser(format, 'UTC')(text));
    return !Number.isNaN(was) && !Number.isNaN(is) && is !== was;
  });
}

/** Every setting that differs, as the contract's file spells it, but for what a store keeps. */
export function changedSettings(before: Contract, after: Contract): string[] {
  const spelled = (key: string) => SPELLINGS[key] ?? key.replace(/Ms$/, '');
  const consumers = after.consumers.flatMap((is) => {
    const was = before.consumers.find(({ name }) => name === is.name);
    if (!was) return `consumers.${is.name}`;
    const [old, now] = [was, is].map(({ watermark, ...rest }) => ({ ...rest, ...watermark }));
    return differences(old!, now!).map((key) => `consumers.${is.name}.${spelled(key)}`);
  });
  const events = differences(before.events, after.events).map((key) => `events.${spelled(key)}`);
  return [...events, ...(before.ledger === after.ledger ? [] : ['ledger']), ...consumers];
}

const SPELLINGS: Record<string, string> = {
  early: 'earlyEvery',
  late: 'lateEvery',
  mode: 'panes',
  gapMs: 'absence',
};

export function addedMeasures(before: Consumer, after: Consumer): string[] {
  if (!isWindowed(before) || !isWindowed(after)) return [];
  const known = new Set(before.measures.map(({ name }) => name));
  return after.measures.map(({ name }) => name).filter((name) => !known.has(name));
}

function differences<T extends object>(before: T, after: T): (keyof T & string)[] {
  const keys = Object.keys({ ...before, ...after }) as (keyof T & string)[];
  return keys.filter((key) => !isDeepStrictEqual(before[key], after[key]));
}

function identityOf(consumer: Consumer): Record<string, unknown> {
  const windowed = isWindowed(consumer) ? consumer : undefined;
  return {
    key: consumer.key,
    where: new Map(consumer.where.map(({ field, values }) => [field, new Set(values)])),
    window: windowed?.window.sizeMs,
    timeZone: windowed?.window.timeZone,
    panes: windowed?.mode,
    absence: isWindowed(consumer) ? undefined : consumer.gapMs,
  };
}

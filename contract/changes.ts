import { isDeepStrictEqual } from 'node:util';
import { DateTime } from 'luxon';
import type { Measure } from '../model/measures/measures.js';
import { isPattern, timeParser } from '../model/time/time-text.js';
import { byKind, hasResults, measuresOf } from './contract.js';
import type { Consumer, Contract, EventFields } from './contract.js';
import { changedOrigins, spelledOut } from './meaning.js';
import type { WrittenConsumer, WrittenContract } from './schema.js';
import { windowSettings } from './windows.js';

/** The ways in which a lineage goes on, in the order of the tables' columns. */
export const OCCASIONS = ['resume', 'finalised', 'update', 'newJob', 'repair'] as const;
export type Occasion = (typeof OCCASIONS)[number];

export interface RefusedChange {
  /** As the contract's file spells it, within its consumer if it has one. */
  setting: string;
  consumer?: string;
}

/**
 * Asked only of a setting that differs. True refuses the change, and a list refuses those parts of
 * it. `largestTimeMs` is the stream's largest event time so far, or null before its first event.
 */
type Rule<Value> = (was: Value, is: Value, largestTimeMs: number | null) => boolean | string[];
type Rules<Value> = [Rule<Value>, Rule<Value>, Rule<Value>, Rule<Value>, Rule<Value>];
type Table<Settings> = { [Name in keyof Required<Settings>]: Rules<Settings[Name]> };

const ok = () => false;
const no = () => true;
const onceBegun: Rule<unknown> = (_, __, largestTimeMs) => largestTimeMs !== null;
const turnedOff: Rule<boolean> = (was) => was;
const turnedOnOrOff: Rule<unknown> = (was, is) => was === undefined || is === undefined;
const otherCode: Rule<Contract['transform']> = (was, is) => was?.sha256 !== is?.sha256;
const inNumber =
  (what: string): Rule<unknown[]> =>
  (was, is) =>
    was.length !== is.length && [`number of ${what}`];

type Written = Omit<WrittenConsumer, 'delay' | 'idleAfter'> & WrittenContract['watermark'];
type ConsumerSettings = ReturnType<typeof consumerSettings>;

// A resumed run can change how its saved windows are judged and fired. An update cannot: those
// settings are part of each window that Dataflow has saved.
// prettier-ignore
const CONSUMER_RULES: Table<ConsumerSettings> = {
  //                resume       finalised update       newJob       repair
  key:             [no,          no,       no,          no,          inNumber('key fields')],
  where:           [otherFilter, no,       otherFilter, otherFilter, inNumber('filters')],
  window:          [no,          no,       no,          no,          no],
  weekStart:       [no,          no,       no,          no,          no],
  offset:          [no,          no,       no,          no,          no],
  rolling:         [ok,          ok,       ok,          ok,          ok],
  timeZone:        [no,          no,       no,          no,          no],
  panes:           [no,          no,       no,          no,          ok],
  absence:         [no,          no,       no,          no,          no],
  measures:        [lostMeasure, no,       anyMeasure,  lostMeasure, otherKinds],
  basis:           [ok,          no,       no,          ok,          ok],
  delay:           [ok,          no,       no,          ok,          ok],
  allowedLateness: [ok,          no,       no,          ok,          ok],
  earlyEvery:      [ok,          no,       no,          ok,          ok],
  lateEvery:       [ok,          no,       no,          ok,          ok],
  tooLate:         [ok,          no,       no,          ok,          ok],
  idleAfter:       [ok,          no,       ok,          ok,          ok],
  whenAllIdle:     [ok,          no,       ok,          ok,          ok],
  partitions:      [ok,          no,       ok,          ok,          ok],
  sink:            [ok,          no,       ok,          ok,          ok],
};

// prettier-ignore
const EVENT_RULES: Table<EventFields> = {
  // Saved ids would no longer match, so copies would count again.
  id:              [no,          no,       no,          no,          inNumber('id fields')],
  // The revisions of the events that are counted would be unknown, or mean something else.
  revision:        [no,          no,       no,          no,          turnedOnOrOff],
  deleted:         [no,          no,       no,          no,          turnedOnOrOff],
  // Saved partitions would never speak again, and hold the watermark. A new job inherits none.
  partition:       [no,          no,       no,          ok,          ok],
  // An event and its copy would fall in different windows, and both count.
  time:            [onceBegun,   no,       no,          no,          ok],
  timeZone:        [onceBegun,   no,       no,          no,          ok],
  timeFormat:      [otherTimes,  no,       otherTimes,  otherTimes,  ok],
  // The events that an update hands over hold these by position.
  arrival:         [ok,          no,       no,          ok,          ok],
  sequence:        [ok,          no,       no,          ok,          ok],
  parent:          [ok,          no,       no,          ok,          ok],
  maxFutureSkewMs: [ok,          no,       ok,          ok,          ok],
  required:        [ok,          no,       ok,          ok,          ok],
  redact:          [ok,          no,       ok,          ok,          ok],
  decimal:         [ok,          no,       ok,          ok,          ok],
  body:            [ok,          no,       ok,          ok,          ok],
};

// prettier-ignore
const CONTRACT_RULES: Table<Omit<Contract, 'events'>> = {
  // Like `events.body`, these two are also judged by each setting whose fields they feed.
  fields:          [ok,          no,       ok,          ok,          ok],
  transform:       [ok,          otherCode, ok,         ok,          ok],
  ledger:          [ok,          no,       turnedOff,   ok,          ok],
  retention:       [ok,          ok,       ok,          ok,          ok],
  consumers:       [ok,          anyAdded, anyRemoved,  ok,          ok],
};

/** The changes from one contract to the next that a lineage cannot go on through. */
export function refusedChanges(
  occasion: Occasion,
  before: Contract,
  after: Contract,
  largestTimeMs: number | null,
): RefusedChange[] {
  const refused = refusedSettings(occasion, spelledOut(before), spelledOut(after), largestTimeMs);
  const origins = changedOrigins(before, after).join(' or ');
  if (origins === '') return refused;
  // A setting that is written as before has changed through what its fields are made from.
  const rewritten = refusedSettings(occasion, before, after, largestTimeMs);
  return refused.map((change) =>
    rewritten.some((one) => isDeepStrictEqual(one, change))
      ? change
      : { ...change, setting: `${change.setting} (through ${origins})` },
  );
}

function refusedSettings(
  occasion: Occasion,
  before: Contract,
  after: Contract,
  largestTimeMs: number | null,
): RefusedChange[] {
  const refused = <Settings>(table: Table<Settings>, was: Settings, is: Settings, prefix = '') =>
    (Object.keys(table) as (keyof Settings & string)[]).flatMap((name) => {
      if (isDeepStrictEqual(was[name], is[name])) return [];
      const ruling = table[name][OCCASIONS.indexOf(occasion)]!(was[name], is[name], largestTimeMs);
      const settings = ruling === true ? [prefix + name.replace(/Ms$/, '')] : ruling || [];
      return settings.map((setting) => ({ setting }));
    });
  return [
    ...refused(EVENT_RULES, before.events, after.events, 'events.'),
    ...refused(CONTRACT_RULES, before, after),
    ...after.consumers.flatMap((is) => {
      const was = before.consumers.find(({ name }) => name === is.name);
      const own = was ? refused(CONSUMER_RULES, consumerSettings(was), consumerSettings(is)) : [];
      return own.map((change) => ({ ...change, consumer: is.name }));
    }),
  ];
}

export function changesText(changes: readonly RefusedChange[]): string {
  return changes
    .map(({ consumer, setting }) => (consumer ? `consumers.${consumer}.` : '') + setting)
    .join(', ');
}

export function addedMeasures(before: readonly Measure[], after: readonly Measure[]): string[] {
  return lacking(after, before).map(({ name }) => name);
}

/** A new key of a consumer does not compile until it is here, and so has its row in the table. */
function consumerSettings(consumer: Consumer) {
  const { delayMs: delay, idleAfterMs: idleAfter, ...watermark } = consumer.watermark;
  const windowed = hasResults(consumer) ? consumer : undefined;
  return {
    ...watermark,
    delay,
    idleAfter,
    key: consumer.key,
    where: consumer.condition ? [{ field: consumer.condition, values: [] }] : consumer.where,
    allowedLateness: consumer.allowedLatenessMs,
    tooLate: consumer.tooLate,
    absence: byKind(consumer, { window: () => undefined, absence: ({ gapMs }) => gapMs }),
    ...windowSettings(windowed),
    timeZone: windowed?.window.timeZone,
    earlyEvery: windowed?.early,
    lateEvery: windowed?.late,
    sink: windowed?.sink,
    panes: windowed?.mode,
    measures: measuresOf(consumer),
  } satisfies Record<keyof Written, unknown>;
}

function lacking<Item extends { name: string }>(items: readonly Item[], others: readonly Item[]) {
  return items.filter(({ name }) => !others.some((other) => other.name === name));
}

function anyAdded(was: Consumer[], is: Consumer[]): string[] {
  return lacking(is, was).map(({ name }) => `consumers.${name}`);
}

function anyRemoved(was: Consumer[], is: Consumer[]): string[] {
  return lacking(was, is).map(({ name }) => `consumers.${name} (removed)`);
}

function otherFilter(was: Consumer['where'], is: Consumer['where']): boolean {
  const meaning = (where: Consumer['where']) =>
    new Map(where.map(({ field, values }) => [field, new Set(values)]));
  return !isDeepStrictEqual(meaning(was), meaning(is));
}

function lostMeasure(was: Measure[], is: Measure[]): string[] {
  const lost = was.filter((measure) => !is.some((other) => isDeepStrictEqual(measure, other)));
  return lost.map(({ name }) => `measures.${name}`);
}

/** The events that an update hands over hold their values in the order of the measures. */
function anyMeasure(was: Measure[], is: Measure[]): string[] {
  const named = [
    ...lostMeasure(was, is),
    ...addedMeasures(was, is).map((name) => `measures.${name}`),
  ];
  return named.length > 0 ? named : ['measures (their order)'];
}

/** A repair may read a measure from another field. */
function otherKinds(was: Measure[], is: Measure[]): boolean {
  const kinds = (measures: Measure[]) => new Map(measures.map(({ name, kind }) => [name, kind]));
  return !isDeepStrictEqual(kinds(was), kinds(is));
}

/** Near 1970, a number may be a time in several units. */
const UNITS_DIFFER_FROM_MS = Date.UTC(1980, 0, 1);

/** A format that reads the old texts alike, or rejects them, is harmless. */
function otherTimes(before: string, after: string, largestTimeMs: number | null): boolean {
  if (largestTimeMs === null) return false;
  if (!isPattern(before) && largestTimeMs < UNITS_DIFFER_FROM_MS) return true;
  return [before, after].filter(isPattern).some((pattern) => {
    const text = DateTime.utc(2003, 2, 1, 16, 5, 6).toFormat(pattern, { locale: 'en-US' });
    const [was, is] = [before, after].map((format) => timeParser(format, 'UTC')(text));
    return !Number.isNaN(was) && !Number.isNaN(is) && is !== was;
  });
}

import { UsageError } from '../../contract/errors.js';
import { findNamed } from '../../contract/suggest.js';
import { quoted } from '../../model/text.js';
import { isAmbiguousDate, timeParser } from '../../model/time/time-text.js';
import { shareOf, type Field, type Sample } from './sample.js';

const PROBES = 300;
const ARRIVAL_WORDS = /receiv|arriv|ingest|publish|actual|server|load|insert|process|collect/;
const EVENT_WORDS = /event|occur|happen|detect|creat|schedul|sold|measur|origin/;
const TIME_WORDS = /\b(time|timestamp|date|ts|at|ms|millis|seconds)\b/;
const CLOCKS = ['', ' H:mm', ' H:mm:ss', ' H:mm:ss.SSS', ' h:mm a', ' h:mm:ss a'];

/** What the user has said, so that it need not be guessed. */
export interface TimeHints {
  time?: string;
  arrival?: string;
  timeFormat?: string;
}

export interface Times {
  time: Field;
  arrival: Field | undefined;
  timeFormat: string;
  /** Every field that holds times. */
  candidates: Field[];
  /** Whether the records are in order of arrival, as a replay needs. */
  isInOrder: boolean;
}

/** Chooses the fields for an event's time and its arrival. */
export function guessTimes({ fields, records }: Sample, hints: TimeHints): Times {
  const [givenTime, givenArrival] = [hints.time, hints.arrival].map((name) =>
    name === undefined ? undefined : findNamed(fields, name, 'The sample has no field'),
  );
  const filled = fields.filter(({ present }) => present.length >= records * 0.8);
  const timeFormat = hints.timeFormat ?? guessFormat(givenTime ? [givenTime] : filled);
  const parse = timeParser(timeFormat, 'UTC');
  const candidates = filled.filter((field) => holdsTimes(field, timeFormat));
  const orders = new Map(
    [...candidates, ...(givenArrival ? [givenArrival] : [])].map((field) => {
      const times = field.present.map(parse);
      return [field, shareOf(times, (timeMs, at) => !(timeMs < times[at - 1]!))];
    }),
  );
  const isInOrder = (field: Field) => orders.get(field)! > 0.98;
  const variety = (field: Field) => field.distinct / records;
  const arrivalScore = (field: Field) =>
    Number(ARRIVAL_WORDS.test(field.words)) -
    Number(EVENT_WORDS.test(field.words)) +
    2 * orders.get(field)!;
  const timeScore = (field: Field) =>
    Number(EVENT_WORDS.test(field.words)) -
    Number(ARRIVAL_WORDS.test(field.words)) +
    variety(field) / 2 -
    orders.get(field)! / 4;

  const others = candidates.filter((one) => one !== givenArrival);
  const time = givenTime ?? best(others, timeScore);
  if (!time) {
    throw new UsageError(
      `No field holds times. The fields are ${fields.map(({ name }) => quoted(name)).join(', ')}. Name one with --time, and its format with --time-format.`,
    );
  }
  // A date of birth is a time too, and is no arrival: that comes after the event, or nearly so.
  const follows = (field: Field) =>
    shareOf(
      field.values.slice(0, PROBES),
      (value, at) => parse(value ?? '') >= parse(time.values[at] ?? ''),
    ) > 0.2;
  const arrivals = candidates.filter(
    (field) =>
      field !== time &&
      follows(field) &&
      (ARRIVAL_WORDS.test(field.words) || (isInOrder(field) && variety(field) > variety(time) / 2)),
  );
  const arrival = givenArrival ?? best(arrivals, arrivalScore);
  return { time, arrival, timeFormat, candidates, isInOrder: !arrival || isInOrder(arrival) };
}

/** The first of those with the highest score. */
export function best(fields: Field[], score: (field: Field) => number): Field | undefined {
  return fields.toSorted((a, b) => score(b) - score(a))[0];
}

/** Any number is an epoch time, so it needs a recent date, or a name that gives its unit. */
function holdsTimes({ present, words }: Field, format: string): boolean {
  const parse = timeParser(format, 'UTC');
  const isRecent = (ms: number) => ms >= Date.UTC(2000, 0) && ms < Date.UTC(2100, 0);
  const isNamed = format !== 'auto' && TIME_WORDS.test(words);
  const isTime = (text: string) =>
    Number.isNaN(Number(text)) || isNamed
      ? !Number.isNaN(parse(text))
      : isRecent(parse(text)) && !/\b(id|phone|number)$/.test(words);
  return shareOf(present.slice(0, PROBES), isTime) >= 0.8;
}

function guessFormat(fields: Field[]): string {
  const dated = fields.find(({ present }) => shareOf(present, isAmbiguousDate) >= 0.8);
  if (dated) return datePattern(dated);
  if (fields.some((field) => holdsTimes(field, 'auto'))) return 'auto';
  return fields.some(({ words }) => /\b(ms|millis)$/.test(words)) ? 'millis' : 'auto';
}

function datePattern({ name, present }: Field): string {
  const dates = present.filter(isAmbiguousDate);
  const [, mark, year] = /\d+(\D)\d+\D(\d+)/.exec(dates[0]!)!;
  const exceeds12 = (part: number) => dates.some((date) => parseInt(date.split(mark!)[part]!) > 12);
  const order = exceeds12(0) ? ['d', 'M'] : ['M', 'd'];
  const date = [...order, year!.length === 4 ? 'yyyy' : 'yy'].join(mark);
  const pattern = CLOCKS.map((clock) => date + clock).find(
    (one) => !Number.isNaN(timeParser(one, 'UTC')(dates[0]!)),
  );
  if (pattern && exceeds12(0) !== exceeds12(1)) return pattern;
  throw new UsageError(
    `The dates in ${quoted(name)}, such as ${quoted(dates[0]!)}, do not show their order. Give the timeFormat: --time-format "dd/MM/yyyy HH:mm" or --time-format "MM/dd/yyyy HH:mm".`,
  );
}

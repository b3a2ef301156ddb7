import { UsageError } from '../../contract/errors.js';
import { findNamed } from '../../contract/suggest.js';
import { quoted } from '../../model/text.js';
import { DAY_MS } from '../../model/time/duration.js';
import { formatTime } from '../../model/time/time-text.js';
import { best, probes, shareOf, type Field } from './fields.js';
import type { Sample } from './sample.js';
import {
  givenTimeField,
  patternsByOrder,
  roughParser,
  timeFields,
  type TimeField,
} from './time-fields.js';

export const ARRIVAL_WORDS =
  /receiv|arriv|ingest|publish|actual|server|load|insert|process|collect|enqueu/;
export const REVISION_WORDS = /\b(updated?|modified|changed|edited|amended|revision|version|rev)\b/;
const EVENT_WORDS = /event|occur|happen|detect|creat|schedul|sold|measur|origin\b/;
const PLAIN_WORDS = /^(date )?(time|timestamp|t|ts|at|datetime)$/;
/** The time of something other than the event: of its user, or of what is to come. */
const ASIDE_WORDS =
  /birth|born|\b(dob|expir\w*|due|until|deadline|next|prev\w*|first|signup|user|account|customer)\b/;
/** A time this long before another in the same record is of something earlier, such as a sign-up. */
const LONG_BEFORE_MS = 90 * DAY_MS;
const NAMES_LISTED = 40;

/** What the user has said, so that it need not be guessed. */
export interface TimeHints {
  time?: string;
  arrival?: string;
  timeFormat?: string;
}

export interface Times {
  time: TimeField;
  timeFormat: string;
  givenArrival: TimeField | undefined;
  /** The other fields that hold times. */
  others: TimeField[];
  /** Those of them that could be the arrival, the likeliest first. */
  arrivals: TimeField[];
  warnings: string[];
}

/** Chooses the field for an event's time. */
export function guessTimes(sample: Sample, hints: TimeHints): Times {
  const { fields, records } = sample;
  let candidates = timeFields(sample, hints.timeFormat);
  if (candidates.length === 0 && !hints.timeFormat) {
    const inMillis = fields.filter(({ words }) => /\b(ms|millis)$/.test(words));
    if (inMillis.length > 0) candidates = timeFields({ ...sample, fields: inMillis }, 'millis');
  }
  const [givenTime, givenArrival] = [hints.time, hints.arrival].map((name) => {
    if (name === undefined) return undefined;
    const field = findNamed(fields, name, 'The sample has no field');
    const found = candidates.find((one) => one.name === name || one.parts.includes(field));
    return found ? { ...found, isBareNumber: false } : givenTimeField(field, hints.timeFormat);
  });
  const orders = new Map(candidates.map((field) => [field, shareInOrder(field)]));
  const says = (words: RegExp, field: Field) => Number(words.test(field.words));
  const isOwnMoment = (field: TimeField) =>
    !field.isDate &&
    !field.isBareNumber &&
    ![ARRIVAL_WORDS, REVISION_WORDS, ASIDE_WORDS].some((words) => words.test(field.words));
  const latestMs = Math.max(...candidates.filter(isOwnMoment).map(medianMs));
  // Of two times that are close, the earlier is likelier the event's, and the later its arrival.
  const leadScore = (leadMs: number) => (leadMs > LONG_BEFORE_MS ? -0.75 : leadMs > 0 ? 0.3 : 0);
  // Beside `created`, `data.object.created` is the time of what the event is about.
  const isNestedTwin = (field: Field) =>
    candidates.some(({ name }) => field.name.endsWith(`.${name}`));
  const timeScore = (field: TimeField) =>
    says(EVENT_WORDS, field) +
    says(PLAIN_WORDS, field) / 2 +
    Number(field.isInBody === true) -
    1.5 * Math.max(says(ARRIVAL_WORDS, field), says(REVISION_WORDS, field)) -
    Number(isNestedTwin(field)) -
    3 * says(ASIDE_WORDS, field) -
    2 * Number(field.isBareNumber) +
    leadScore(latestMs - medianMs(field)) +
    field.distinct / records / 2 -
    orders.get(field)! / 4;
  const arrivalScore = (field: TimeField) =>
    says(ARRIVAL_WORDS, field) - says(EVENT_WORDS, field) + 2 * orders.get(field)!;

  const free = candidates.filter(({ name }) => name !== givenArrival?.name);
  const choices = free.some(isOwnMoment) ? free.filter(({ isDate }) => !isDate) : free;
  const time = givenTime ?? best(choices, timeScore);
  if (!time) throw noTimeError(fields);
  const timeFormat = hints.timeFormat ?? time.format;
  if (timeFormat === undefined) {
    const flags = patternsByOrder(time.present).map((one) => `--time-format "${one}"`);
    throw new UsageError(
      `The dates in ${quoted((time.parts[0] ?? time).name)}, such as ${quoted(time.present[0]!)}, do not show their order. Give the timeFormat: ${flags.join(' or ')}.`,
    );
  }
  const isCounter = (field: TimeField) =>
    field.isBareNumber && !(Math.abs(medianMs(field) - medianMs(time)) < DAY_MS);
  const others = candidates.filter((field) => field.name !== time.name && !isCounter(field));
  const arrivals = others
    .filter((field) => !field.isDate && !says(ASIDE_WORDS, field))
    .sort((a, b) => arrivalScore(b) - arrivalScore(a));
  return { time, timeFormat, givenArrival, others, arrivals, warnings: doubtsOf(time, !givenTime) };
}

function medianMs({ present, format }: TimeField): number {
  const timesMs = Float64Array.from(probes(present), roughParser(format)).sort();
  return timesMs[timesMs.length >> 1] || 0;
}

/** How many of its times are not before the one above. */
export function shareInOrder({ present, format }: TimeField): number {
  const timesMs = probes(present, 5000).map(roughParser(format));
  return shareOf(timesMs, (timeMs, at) => !(timeMs < timesMs[at - 1]!));
}

function doubtsOf(time: TimeField, isGuess: boolean): string[] {
  const name = quoted(time.name);
  if (time.isDate) {
    return [
      `${name} holds dates with no time of day, so the window is a day. A shorter one would put each day's events at midnight.`,
    ];
  }
  if (isGuess && ASIDE_WORDS.test(time.words)) {
    return [`${name} may not say when the event happened. If another field does, give --time.`];
  }
  const text = time.present[0] ?? '';
  if (time.format === 'auto' && Number(text) < 1e8) {
    return [
      `${name} holds numbers such as ${quoted(text)}, which are read as seconds since 1970. If they are not, give --time-format, or export a spreadsheet's dates as text.`,
    ];
  }
  if (!time.isBareNumber) return [];
  const timeMs = roughParser(time.format)(text);
  const doubt = `${name} holds numbers, and may be a counter. As a time, ${quoted(text)} is ${Number.isNaN(timeMs) ? 'unreadable' : formatTime(timeMs)}.`;
  if (timeMs > Date.now()) throw new UsageError(`${doubt} Name the event's time with --time.`);
  return [`${doubt} If that is wrong, name the event's time with --time.`];
}

function noTimeError(fields: Field[]): UsageError {
  const names = fields.slice(0, NAMES_LISTED).map(({ name }) => quoted(name));
  const list = fields.find(({ present }) => present[0]?.startsWith('[{'));
  const unwrap = list
    ? ` If the events are the objects in ${quoted(list.name)}, put each on a line of its own first, as jq -c does.`
    : '';
  return new UsageError(
    `No field holds times. The fields are ${names.join(', ') || 'all empty'}. Name one with --time, and its format with --time-format.${unwrap}`,
  );
}

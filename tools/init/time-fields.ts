// Which of a sample's fields hold times, and how each is written.
import { operand } from '../../formats/events/operand.js';
import { DAY_MS } from '../../model/time/duration.js';
import { printedTime } from '../../model/time/printed-time.js';
import {
  isAmbiguousDate,
  parseEpoch,
  timeParser,
  type TimeParser,
} from '../../model/time/time-text.js';
import { best, fieldOf, freeName, probes, shareOf, type Field } from './fields.js';
import type { Sample } from './sample.js';

const MOST = 0.8;
const TIME_WORDS =
  /\b(t|ts|dt|at|when|epoch|ms|millis|seconds|created|updated)\b|time|date\b|stamp/;
/** A byte counter or a phone number can be as large as an epoch time. */
const QUANTITY_WORDS =
  /\b(id|phone|number|count|counter|total|size|amount|value|offset|seq|sequence)$|\b(bytes|octets|packets|cpu|uptime|duration|elapsed|latency)\b/;
const CLOCK = /^\d\d?:\d\d(:\d\d([.,]\d+)?)?\s?([AP]M)? ?(Z|[+-]\d\d:?\d\d)?$/i;
const CLOCK_PATTERNS = [' ', ', '].flatMap((gap) =>
  ['H:mm', 'H:mm:ss', 'H:mm:ss.u', 'h:mm a', 'h:mm:ss a', 'H:mm:ss ZZ', 'H:mm:ss ZZZ'].map(
    (clock) => gap + clock,
  ),
);
const PACKED_DATE = /^20\d\d[01]\d[0-3]\d(\d{4}|\d{6}| .*)?$/;

export interface TimeField extends Field {
  /** Undefined for dates that do not show whether the day or the month comes first. */
  format: string | undefined;
  /** It has no time of day. */
  isDate: boolean;
  /** A number whose name does not say that it is a time. */
  isBareNumber: boolean;
  /** The date and the clock that it joins. */
  parts: Field[];
}

/** Every field that holds times. A date that has a clock beside it is joined to that clock. */
export function timeFields({ fields, records }: Sample, givenFormat?: string): TimeField[] {
  const filled = fields.filter(({ present }) => present.length >= records * MOST);
  const found = filled.flatMap((field) => asTimeField(field, givenFormat) ?? []);
  const dates = filled.filter((field) => asTimeField(field)?.isDate);
  const joined: TimeField[] = [];
  for (const clock of filled.filter(({ present }) => holdsMostly(present, (t) => CLOCK.test(t)))) {
    const place = (field: Field) => fields.indexOf(field);
    const nearness = (date: Field) =>
      Number(subjectOf(date) === subjectOf(clock)) +
      1 / Math.abs(place(clock) - place(date) - 0.1) / 2;
    const date = best(dates, nearness);
    const name = freeName('at', [...fields, ...joined]);
    const both = date && asTimeField(joinedField(name, date, clock), givenFormat);
    if (both) joined.push({ ...both, parts: [date, clock] });
  }
  const isJoined = ({ name }: Field) => joined.some(({ parts }) => parts[0]!.name === name);
  return [...joined, ...found.filter((field) => !isJoined(field))];
}

/** A field that the user has named is taken for a time, whatever it looks like. */
export function givenTimeField(field: Field, format = 'auto'): TimeField {
  return { ...field, format, isDate: false, isBareNumber: false, parts: [] };
}

/** Reads a time near enough to compare it, before the file's zone is known. */
export function roughParser(format = 'auto'): TimeParser {
  const parse = timeParser(format, 'UTC');
  return (text) => {
    const timeMs = parse(text);
    return Number.isNaN(timeMs) && format === 'auto' ? (printedTime(text)?.wallMs ?? NaN) : timeMs;
  };
}

function holdsMostly(values: string[], test: (text: string) => boolean): boolean {
  return shareOf(probes(values), test) >= MOST;
}

const subjectOf = ({ words }: Field) => words.replace(/date|time|day|hour| /g, '');

function joinedField(name: string, date: Field, clock: Field): Field {
  const values = date.values.map(
    (day, at) => day && clock.values[at]! && `${day} ${clock.values[at]}`,
  );
  return {
    ...fieldOf(name, values),
    words: `${date.words} ${clock.words}`,
    isInBody: date.isInBody || clock.isInBody,
    expression: `concat(${operand(date.name)}, ' ', ${operand(clock.name)})`,
  };
}

function asTimeField(field: Field, givenFormat?: string): TimeField | undefined {
  const { present, words } = field;
  const isNumber = holdsMostly(present, (text) => !Number.isNaN(parseEpoch(text)));
  if (isNumber && QUANTITY_WORDS.test(words)) return undefined;
  const isNamed = TIME_WORDS.test(words);
  const isRecent = (ms: number) => ms >= Date.UTC(2000, 0) && ms < Date.UTC(2100, 0);
  const reads = (format: string) => {
    const parse = roughParser(format);
    // Any number is an epoch time, so it needs a recent date, or a name and a unit.
    const isAnyTime = !isNumber || (isNamed && format !== 'auto');
    return holdsMostly(present, (text) =>
      isAnyTime ? !Number.isNaN(parse(text)) : isRecent(parse(text)),
    );
  };
  const formats = [givenFormat, 'auto', ...(isNamed || !isNumber ? patternsFor(present) : [])];
  const format = formats.find((one) => one !== undefined && reads(one));
  if (format === undefined && !holdsMostly(present, isAmbiguousDate)) return undefined;
  const isDate = holdsOnlyDates(present, format);
  return { ...field, format, isDate, isBareNumber: isNumber && !isNamed, parts: [] };
}

function holdsOnlyDates(texts: string[], format: string | undefined): boolean {
  if (format === undefined) return !texts.some((text) => /\d:\d\d/.test(text));
  const parse = roughParser(format);
  const hasClock = (text: string) =>
    Math.abs(printedTime(text)?.wallMs ?? parse(text)) % DAY_MS > 0;
  return ![...new Set(texts)].some(hasClock);
}

/** The pattern that reads most of some dates that `auto` does not, if they show their order. */
function patternsFor(texts: string[]): string[] {
  if (holdsMostly(texts, (text) => PACKED_DATE.test(text))) {
    return [withClock('yyyyMMdd', texts, ['HHmm', 'HHmmss'])];
  }
  if (!holdsMostly(texts, isAmbiguousDate)) return [];
  const dates = texts.filter(isAmbiguousDate).map((date) => date.trim().split(/\D/));
  const [isDayFirst, isMonthFirst] = [0, 1].map((part) => dates.some((date) => +date[part]! > 12));
  return isDayFirst === isMonthFirst ? [] : [patternsByOrder(texts)[isDayFirst ? 0 : 1]!];
}

/** For dates like 03/04/2026: the pattern that has the day first, and the one that has the month. */
export function patternsByOrder(texts: string[]): string[] {
  const [, mark, year] = /\d+(\D)\d+\D(\d+)/.exec(texts.find(isAmbiguousDate)!)!;
  return [
    ['d', 'M'],
    ['M', 'd'],
  ].map((order) => withClock([...order, year!.length === 4 ? 'yyyy' : 'yy'].join(mark), texts));
}

function withClock(date: string, texts: string[], otherClocks: string[] = []): string {
  const tried = probes(texts, 20);
  const patterns = ['', ...otherClocks, ...CLOCK_PATTERNS].map((clock) => date + clock);
  return best(patterns, (one) => {
    const parse = timeParser(one, 'UTC');
    return shareOf(tried, (text) => !Number.isNaN(parse(text)));
  })!;
}

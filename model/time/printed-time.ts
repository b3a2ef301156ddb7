// Times as languages, databases and servers print them by default. Each is a date, a clock and
// some words about the zone, and they differ in how they spell and order those.
import { DateTime } from 'luxon';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from './duration.js';

const LONGEST = 120;
const PARTS =
  /^(.*?\d)(?:(?:T|:|,? +(?:@ |at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:\s?([AP])M\b)?(.*))?$/i;
/** Go's monotonic reading, JavaScript's name for the offset before it, and RFC 9557's tags. */
const REMARKS = / m=[+-][\d.]+$|(?<=[+-]\d\d:?\d\d) \([^()]*\)$|\[!?[\w-]+=[\w-]+\]/g;
const YEAR = /^((?: \S+)?) (\d{4})\b/;
const OFFSET = /^(?:UTC|GMT)?([+-])(\d\d?)(?::?(\d\d)(?::(\d\d))?)?$/;
const ZONE_WORD = /(?:UTC|GMT)?[+-][\d:]+|[A-Za-z]+\/[\w/+-]+|[A-Z]+|[^\s[\]()!]/g;

/** A month is a word, or follows the year, so that no date can be read in two ways. */
const DATES = [
  'yyyy M d',
  ...['', 'EEE ', 'EEEE '].flatMap((weekday) =>
    ['MMM', 'MMMM'].flatMap((month) => [`${weekday}${month} d yyyy`, `${weekday}d ${month} yyyy`]),
  ),
];
const OPTIONS = { zone: 'UTC', locale: 'en-US' };
let dateParsers: ReturnType<typeof DateTime.buildFormatParser>[] | undefined;
const lastDate = { text: '', startMs: NaN };

export interface PrintedTime {
  /** What the clock showed, counted as if it were UTC. */
  wallMs: number;
  offsetMs?: number;
  /** Such as Europe/Madrid. */
  zone?: string;
  /** Such as CET. */
  abbreviation?: string;
}

export function printedTime(text: string): PrintedTime | undefined {
  if (text.length > LONGEST) return undefined;
  const parts = PARTS.exec(text.replace(/^\[(.*)\]$/, '$1').replace(REMARKS, ''));
  if (!parts) return undefined;
  const [, date, hour = '0', minute = '0', second = '0', fraction = '', half, tail = ''] = parts;
  // C's ctime and Java's Date put the year after the clock.
  const year = /\d{4}/.test(date!) ? undefined : YEAR.exec(tail)?.[2];
  const hours = half ? hourOfDay(Number(hour), half) : Number(hour);
  const wallMs =
    dateStartMs(year ? `${date} ${year}` : date!) +
    clockMs(hours, Number(minute), Number(second)) +
    Number(fraction.slice(0, 3).padEnd(3, '0'));
  return Number.isNaN(wallMs)
    ? undefined
    : withZone(wallMs, year ? tail.replace(YEAR, '$1') : tail);
}

/** Allows ISO's `24:00:00`, and a leap second, which runs into the next minute. */
export function clockMs(hour: number, minute: number, second: number): number {
  const isValid = hour === 24 ? minute + second === 0 : hour < 24 && minute < 60 && second <= 60;
  return isValid ? hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS : NaN;
}

function hourOfDay(hour: number, half: string): number {
  return hour < 1 || hour > 12 ? NaN : (hour % 12) + (half.toUpperCase() === 'P' ? 12 : 0);
}

function dateStartMs(text: string): number {
  if (text === lastDate.text) return lastDate.startMs;
  dateParsers ??= DATES.map((pattern) => DateTime.buildFormatParser(pattern, OPTIONS));
  const words = text.replace(/[\s,./-]+/g, ' ');
  Object.assign(lastDate, { text, startMs: NaN });
  for (const parser of dateParsers) {
    const date = DateTime.fromFormatParser(words, parser, OPTIONS);
    if (date.isValid) return (lastDate.startMs = date.toMillis());
  }
  return NaN;
}

function withZone(wallMs: number, tail: string): PrintedTime | undefined {
  const time: PrintedTime = { wallMs };
  for (const word of tail.match(ZONE_WORD) ?? []) {
    const [, sign, hours, minutes = '0', seconds = '0'] = OFFSET.exec(word) ?? [];
    if (sign) {
      const sizeMs = clockMs(Number(hours), Number(minutes), Number(seconds));
      time.offsetMs ??= sign === '-' ? -sizeMs : sizeMs;
    } else if (/^[A-Za-z]+\//.test(word)) time.zone = word;
    else if (word === 'Z') time.offsetMs ??= 0;
    else if (/^[A-Z]{2,5}$/.test(word)) time.abbreviation = word;
    else return undefined;
  }
  return time;
}

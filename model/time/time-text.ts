import { DateTime, FixedOffsetZone } from 'luxon';
import { MINUTE_MS } from './duration.js';
import { clockMs, printedTime } from './printed-time.js';
import { wallClockOf, type Occurrence } from './wall-clock.js';
import { abbreviationReader, namedClock } from './zone-names.js';

/** Each epoch unit as the power of ten that turns it into milliseconds. */
export const EPOCH_UNITS = { seconds: 3, millis: 0, micros: -3, nanos: -6 } as const;

export type EpochUnit = keyof typeof EPOCH_UNITS;

export const NAMED_FORMATS = ['auto', 'iso', ...Object.keys(EPOCH_UNITS)];

export function isPattern(format: string): boolean {
  return !NAMED_FORMATS.includes(format);
}

export function isEpochUnit(format: string): format is EpochUnit {
  return Object.hasOwn(EPOCH_UNITS, format);
}

/** Milliseconds since the epoch, or NaN if the text is not a time. */
export type TimeParser = (text: string) => number;

// Windows and lateness are added to these, and must stay inside BigQuery's years 1 to 9999.
const MIN_TIME_MS = Date.UTC(1000, 0, 1);
const MAX_TIME_MS = Date.UTC(9000, 0, 1);

const NUMBER = /^([+-]?)(\d+)(?:[.,](\d*))?(?:[eE]([+-]?\d{1,2}))?$/;
const WHOLE = /^\d+$/;
const YEAR_FIRST =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:(?:T| +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:(Z|UTC|GMT)|(?:UTC|GMT)?([+-])(\d\d)(?::?(\d\d))?)?)?$/i;
const BASIC_ISO = /^\d{8}T\d{4}/;
const YEAR_LAST = /^\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)(?!\d)/;

/** As .NET's older serialisers write it. The number is UTC, whatever offset follows. */
const DOT_NET_JSON = /^\/Date\((-?\d+)(?:[+-]\d{4})?\)\/$/;
/** No place has this offset, so a time that comes back in it has named no zone of its own. */
const NO_ZONE = FixedOffsetZone.instance(1);

export function timeParser(
  format: string,
  timeZone: string,
  occurrence: Occurrence = 'first',
): TimeParser {
  const parse = unboundedParser(format, timeZone, occurrence);
  return (text) => withinRange(parse(text));
}

/** An arrival is often stamped by another system, so what `format` cannot read is tried as `auto`. */
export function arrivalParser(
  format: string,
  timeZone: string,
  occurrence?: Occurrence,
): TimeParser {
  const auto = timeParser('auto', timeZone, occurrence);
  if (format === 'auto') return auto;
  const declared = timeParser(format, timeZone, occurrence);
  // A number too large for its declared unit is a mistake, not another format.
  const other = isEpochUnit(format) ? timeParser('iso', timeZone, occurrence) : auto;
  return (text) => {
    const timeMs = declared(text);
    return Number.isNaN(timeMs) ? other(text) : timeMs;
  };
}

export function withinRange(timeMs: number): number {
  return timeMs >= MIN_TIME_MS && timeMs < MAX_TIME_MS ? timeMs : NaN;
}

function unboundedParser(format: string, timeZone: string, occurrence: Occurrence): TimeParser {
  if (isEpochUnit(format)) return (text) => parseEpoch(text, format);
  const clock = wallClockOf(timeZone);
  const fromWall = (wallMs: number) => clock(wallMs, occurrence);
  const printed = printedParser(timeZone, occurrence, fromWall);
  const iso = (text: string) =>
    text.endsWith(']') && /^\d{4}-/.test(text) ? printed(text) : parseIso(text, fromWall);
  if (format === 'iso') return (text) => iso(text.trim());
  if (format !== 'auto') {
    const pattern = patternParser(format, fromWall);
    return (text) => {
      const timeMs = pattern(text.trim());
      // An arrival is often stamped by another system, in ISO.
      return Number.isNaN(timeMs) ? iso(text.trim()) : timeMs;
    };
  }
  return (text) => {
    const epochMs = parseEpoch(text);
    if (!Number.isNaN(epochMs)) return epochMs;
    const isoMs = parseIso(text.trim(), fromWall);
    return Number.isNaN(isoMs) ? printed(text.trim()) : isoMs;
  };
}

type FromWall = (wallMs: number) => number;

/** Luxon would choose between a repeated hour's two instants by today's offset. */
function patternParser(format: string, fromWall: FromWall): TimeParser {
  const options = { zone: NO_ZONE, setZone: true, locale: 'en-US' };
  const pattern = DateTime.buildFormatParser(format, options);
  return (text) => {
    const time = DateTime.fromFormatParser(text, pattern, options);
    const isLocal = time.isValid && time.zone.equals(NO_ZONE);
    return isLocal ? fromWall(time.toMillis() + MINUTE_MS) : time.toMillis();
  };
}

function printedParser(timeZone: string, occurrence: Occurrence, fromWall: FromWall): TimeParser {
  const fromAbbreviated = abbreviationReader(timeZone);
  return (text) => {
    const time = printedTime(text);
    if (!time) return Number(DOT_NET_JSON.exec(text)?.[1]);
    const { wallMs, offsetMs, zone, abbreviation } = time;
    if (offsetMs !== undefined) return wallMs - offsetMs;
    if (zone !== undefined) return namedClock(zone)?.(wallMs, occurrence) ?? NaN;
    return abbreviation === undefined ? fromWall(wallMs) : fromAbbreviated(wallMs, abbreviation);
  };
}

/** Whether the text is a date like 03/04/2026, whose order only `timeFormat` can settle. */
export function isAmbiguousDate(text: string): boolean {
  return YEAR_LAST.test(text.trim());
}

export function formatTime(timeMs: number): string {
  return new Date(timeMs).toISOString();
}

/** The unit in which an epoch number falls between 1973 and 5138. */
export function unitByMagnitude(value: number): EpochUnit {
  const size = Math.abs(value);
  if (size < 1e11) return 'seconds';
  if (size < 1e14) return 'millis';
  return size < 1e17 ? 'micros' : 'nanos';
}

/** Moves the point in the digits themselves: a float would round nanoseconds up. */
export function parseEpoch(text: string, unit?: EpochUnit): number {
  if (text.length < 16 && WHOLE.test(text)) {
    const power = EPOCH_UNITS[unit ?? unitByMagnitude(Number(text))];
    if (power >= 0) return Number(text) * 10 ** power;
  }
  const parts = NUMBER.exec(text.trim());
  if (!parts) return NaN;
  const [, sign, whole = '', fraction = '', exponent = '0'] = parts;
  const power = EPOCH_UNITS[unit ?? unitByMagnitude(Number(`${whole}.${fraction}e${exponent}`))];
  const point = Math.max(whole.length + Number(exponent) + power, 0);
  const digits = (whole + fraction).padEnd(point, '0');
  const size = Number(digits.slice(0, point));
  return sign === '-' ? 0 - size - (/[1-9]/.test(digits.slice(point)) ? 1 : 0) : size;
}

function parseIso(text: string, fromWall: FromWall): number {
  const parts = YEAR_FIRST.exec(BASIC_ISO.test(text) ? punctuate(text) : text);
  if (!parts) return NaN;
  const [, year, month, day, hour, minute, second, fraction = '', utc, sign, ...offset] = parts;
  const wallMs =
    dayStartMs(Number(year), Number(month), Number(day)) +
    clockMs(Number(hour ?? 0), Number(minute ?? 0), Number(second ?? 0)) +
    Number(fraction.slice(0, 3).padEnd(3, '0'));
  if (utc !== undefined || Number.isNaN(wallMs)) return wallMs;
  if (sign === undefined) return fromWall(wallMs);
  const offsetMs = clockMs(Number(offset[0]), Number(offset[1] ?? 0), 0);
  return sign === '-' ? wallMs + offsetMs : wallMs - offsetMs;
}

function punctuate(basic: string): string {
  return basic.replace(
    /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)?/,
    (_, year: string, month: string, day: string, hour: string, minute: string, second = '00') =>
      `${year}-${month}-${day}T${hour}:${minute}:${second}`,
  );
}

const lastDay = { key: -1, startMs: NaN };

/** NaN for a date that does not exist. */
export function dayStartMs(year: number, month: number, day: number): number {
  const key = year * 10_000 + month * 100 + day;
  if (key !== lastDay.key) {
    const date = new Date(Date.UTC(year, month - 1, day));
    const exists = date.getUTCFullYear() === year && date.getUTCMonth() === month - 1;
    lastDay.key = key;
    lastDay.startMs = exists ? date.getTime() : NaN;
  }
  return lastDay.startMs;
}

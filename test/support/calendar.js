// Days, weeks and months by Luxon's calendar, as a model for Latemark's own.
import { DateTime, Duration, Info } from 'luxon';

/** Some are at midnight, on the first of a month, of half an hour, or of a whole day. */
export const CLOCK_CHANGES = [
  [undefined, '2024-02-29T00:00Z'],
  [undefined, '1969-12-31T00:00Z'],
  ['Asia/Kathmandu', '1985-12-31T18:30Z'],
  ['Europe/Berlin', '2024-03-31T01:00Z'],
  ['Europe/Berlin', '2021-10-31T01:00Z'],
  ['America/New_York', '2026-03-08T07:00Z'],
  ['America/New_York', '2026-11-01T06:00Z'],
  ['America/Havana', '2020-11-01T05:00Z'],
  ['America/Asuncion', '2017-10-01T04:00Z'],
  ['America/Sao_Paulo', '2018-02-18T02:00Z'],
  ['Australia/Lord_Howe', '2023-04-01T15:00Z'],
  ['Pacific/Apia', '2011-12-30T10:00Z'],
];

const MINUTE_MS = 60_000;

/** The first instant at which a zone's clock shows a reading, or a later one. */
function firstShowing(reading, zone) {
  const local = reading.setZone(zone, { keepLocalTime: true });
  const shown = (ms) => DateTime.fromMillis(ms, { zone }).setZone('UTC', { keepLocalTime: true });
  let atMs = Math.min(...local.getPossibleOffsets().map(Number));
  while (shown(atMs - 15 * MINUTE_MS) >= reading) atMs -= 15 * MINUTE_MS;
  return atMs;
}

/** The starts of about `reach` windows on each side of a time, for a consumer as it is written. */
export function localStarts(
  { window, weekStart = 'monday', offset, timeZone = 'UTC' },
  timeMs,
  reach,
) {
  const [, count, letters] = /(\d+)(\w+)/.exec(window);
  const unit = { d: 'days', w: 'weeks', mo: 'months' }[letters];
  let first = DateTime.utc(1970);
  const weekday = Info.weekdays('long', { locale: 'en' }).findIndex(
    (name) => name.toLowerCase() === weekStart,
  );
  while (unit === 'weeks' && first.weekday !== weekday + 1) first = first.plus({ days: 1 });
  const later = Duration.fromISO(`PT${offset || '0s'}`.toUpperCase());
  const middle = Math.floor(
    DateTime.fromMillis(timeMs, { zone: 'UTC' }).diff(first, unit).get(unit) / count,
  );
  const starts = Array.from({ length: 2 * reach + 1 }, (_, at) =>
    firstShowing(first.plus({ [unit]: (middle - reach + at) * count }).plus(later), timeZone),
  );
  return [...new Set(starts)];
}

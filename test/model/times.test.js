import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { DateTime, Settings } from 'luxon';
import { timeParser } from '../../dist/model/index.js';

const read = (text, zone = 'UTC', format = 'auto') => {
  const timeMs = timeParser(format, zone)(text);
  return Number.isNaN(timeMs) ? 'refused' : new Date(timeMs).toISOString();
};

const PRINTED = {
  '2026-07-04T13:05:09.250Z': {
    'Java ZonedDateTime': '2026-07-04T15:05:09.250+02:00[Europe/Rome]',
    'Java ZonedDateTime in UTC': '2026-07-04T13:05:09.250Z[UTC]',
    'Java ZonedDateTime in Etc/UTC': '2026-07-04T13:05:09.250Z[Etc/UTC]',
    Temporal: '2026-07-04T22:05:09.25+09:00[!Asia/Tokyo][u-ca=japanese]',
    Go: '2026-07-04 08:05:09.250999 -0500 CDT m=+12.000417',
    'Go with no abbreviation': '2026-07-04 17:05:09.25 +0400 +04',
    Python: '2026-07-04 18:35:09.250000+05:30',
    'Python logging': '2026-07-04 13:05:09,250',
    Rails: 'Sat, 04 Jul 2026 09:05:09.250000000 EDT -04:00',
    PostgreSQL: '2026-07-04 10:05:09.25-03',
    "PostgreSQL's log": '2026-07-04 15:05:09.250 CEST',
    BigQuery: '2026-07-04 13:05:09.250000 UTC',
    Trino: '2026-07-04 06:05:09.250 America/Los_Angeles',
    Elixir: '2026-07-04 15:05:09.250+02:00 CEST Europe/Rome',
    '.NET round-trip': '2026-07-04T14:05:09.2500000+01:00',
    '.NET JSON': '/Date(1783170309250+0100)/',
    Kibana: 'Jul 4, 2026 @ 13:05:09.250',
    Tomcat: '04-Jul-2026 13:05:09.250',
  },
  '2026-07-04T13:05:09.000Z': {
    'Java Date': 'Sat Jul 04 15:05:09 CEST 2026',
    'Java Date with an offset': 'Sat Jul 04 17:05:09 GMT+04:00 2026',
    Gson: 'Jul 4, 2026, 1:05:09\u202fPM',
    JavaScript: 'Sat Jul 04 2026 21:05:09 GMT+0800 (China Standard Time)',
    ctime: 'Sat Jul  4 13:05:09 2026',
    'Unix date': 'Sat Jul  4 01:05:09 PM UTC 2026',
    git: 'Sat Jul 4 06:05:09 2026 -0700',
    Twitter: 'Sat Jul 04 13:05:09 +0000 2026',
    Ruby: '2026-07-04 22:05:09 +0900',
    'RFC 2822': '4 Jul 2026 09:05:09 -0400 (EDT)',
    'a zone in brackets': '2026-07-04 09:05:09 (EDT)',
    'an offset in brackets': '2026-07-04 15:05:09 (UTC+02:00)',
    HTTP: 'Sat, 04 Jul 2026 13:05:09 GMT',
    'common log format': '[04/Jul/2026:15:05:09 +0200]',
    'a long date': 'Saturday, July 4, 2026 at 1:05:09 pm',
  },
  '2026-07-04T00:05:00.000Z': { 'SQL Server': 'Jul  4 2026 12:05AM' },
  '2026-07-04T00:00:00.000Z': { 'a date alone': '4 July 2026' },
};

test('auto reads the times that programs print by default', () => {
  for (const [instant, texts] of Object.entries(PRINTED)) {
    for (const [name, text] of Object.entries(texts)) assert.equal(read(text), instant, name);
  }
});

test('auto refuses what it would have to guess, and what is wrong', () => {
  for (const text of [
    ...['07/04/2026 1:05:09 PM', '04-07-26 13:05', '04-JUL-26', 'Jul  4 13:05:09', '13:05:09'],
    ...['CST', 'IST', 'BST', 'PST', 'CDT', 'XYZ'].map((zone) => `Sat Jul 04 13:05:09 ${zone} 2026`),
    ...['Mon Jul 04 13:05:09 2026', '31 Jun 2026 10:00', 'Jul 4, 2026 13:05 PM'],
    ...['2026-07-04 13:05:09 Mars/Olympus', '2026-07-04 13:05:09 or so', '2026-07-04 13:05:9'],
    ...['2026-07-04 13:05:09 +2500', '2026-07-04 13:05:09 (Pacific Time)'],
  ]) {
    assert.equal(read(text), 'refused', text);
  }
});

test('timeZone settles an abbreviation only if it is its own at that time', () => {
  const noon = (abbreviation, zone) => read(`2026-01-15 12:00 ${abbreviation}`, zone).slice(11, 16);
  assert.equal(noon('CST', 'America/Chicago'), '18:00');
  assert.equal(noon('CST', 'Asia/Shanghai'), '04:00');
  assert.equal(noon('IST', 'Asia/Kolkata'), '06:30');
  assert.equal(noon('IST', 'Asia/Jerusalem'), '10:00');
  assert.equal(read('2026-01-15 12:00 CST', 'America/New_York'), 'refused');
  assert.equal(read('2026-11-01 01:30 CDT', 'America/Chicago'), '2026-11-01T06:30:00.000Z');
  assert.equal(read('2026-11-01 01:30 CST', 'America/Chicago'), '2026-11-01T07:30:00.000Z');
});

test('any instant is read back from the forms that carry an offset', () => {
  const zones = fc.constantFrom('Asia/Kathmandu', 'America/St_Johns', 'Pacific/Auckland');
  const property = fc.property(fc.integer({ min: 6e8, max: 4e9 }), zones, (seconds, zone) => {
    const time = DateTime.fromSeconds(seconds, { zone, locale: 'en-US' });
    const texts = [time.toRFC2822(), time.toHTTP(), time.toISO({ extendedZone: true })];
    texts.push(time.toJSDate().toString(), time.toFormat('dd/MMM/yyyy:HH:mm:ss ZZZ'));
    for (const text of texts) assert.equal(read(text), time.toJSDate().toISOString(), text);
  });
  fc.assert(property, { seed: 3, numRuns: 100 });
});

test('a pattern reads a repeated hour alike in every season', (t) => {
  t.after(() => (Settings.now = Date.now));
  for (const today of ['2026-01-01', '2026-07-01']) {
    Settings.now = () => Date.parse(today);
    Settings.resetCaches();
    const text = '25.10.2026 02:30';
    assert.equal(read(text, 'Europe/Rome', 'dd.MM.yyyy HH:mm'), '2026-10-25T00:30:00.000Z');
  }
  const withOffset = ['25.10.2026 02:30 +01:00', 'Europe/Rome', 'dd.MM.yyyy HH:mm ZZ'];
  assert.equal(read(...withOffset), '2026-10-25T01:30:00.000Z');
});

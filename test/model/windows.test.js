import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { shiftsOf, windowFinder } from '../../dist/model/index.js';
import { calendar } from '../../dist/tools/index.js';
import { CLOCK_CHANGES, localStarts } from '../support/calendar.js';
import { contractOf } from '../support/run.js';

const [HOUR, DAY] = [3_600_000, 86_400_000];
const specOf = (main) =>
  contractOf({ events: { time: 't' }, consumers: { main } }).consumers[0].window;
const boundsAt = (main, at) =>
  Object.values(windowFinder(specOf(main))(Date.parse(at))).map((ms) =>
    new Date(ms).toISOString().slice(0, 16),
  );

const weekday = fc.constantFrom(undefined, 'monday', 'wednesday', 'thursday', 'saturday', 'sunday');
const lengths = fc.oneof(
  fc.record({ window: fc.constantFrom('1d', '2d', '7d') }),
  fc.record({ window: fc.constantFrom('1w', '2w'), weekStart: weekday }),
  fc.record({ window: fc.constantFrom('1mo', '2mo', '3mo', '12mo') }),
);
// Most of these are skipped or repeated by some clock change.
const offsets = fc.constantFrom(0, '30m', '1h', '1h30m', '2h', '2h30m', '4h', '23h30m');
const near = fc.oneof(
  fc.integer({ min: -8, max: 8 }).map((halves) => (halves * HOUR) / 2),
  fc.integer({ min: -40 * 24, max: 40 * 24 }).map((hours) => hours * HOUR - 1),
);

test('days, weeks and months are those of a calendar, for the pipeline and for the audit', () => {
  const agrees = ([timeZone, change], length, offset, fromChangeMs) => {
    const written = { ...length, offset, timeZone };
    const timeMs = Date.parse(change) + fromChangeMs;
    const starts = localStarts(written, timeMs, 3);
    const expected = [starts.findLast((at) => at <= timeMs), starts.find((at) => at > timeMs)];
    const spec = specOf(written);
    assert.deepEqual(Object.values(windowFinder(spec)(timeMs)), expected);
    assert.deepEqual(calendar(spec)(timeMs), expected);

    const delayed = windowFinder({ ...spec, offsetMs: 3 * DAY })(timeMs + 3 * DAY);
    assert.deepEqual([delayed.startMs - 3 * DAY, delayed.endMs - 3 * DAY], expected);
  };
  const changes = fc.constantFrom(...CLOCK_CHANGES);
  fc.assert(fc.property(changes, lengths, offsets, near, agrees), {
    seed: 3,
    numRuns: Number(process.env.FUZZ_RUNS ?? 300),
  });
});

test('the pipeline and the audit agree on short windows with an offset', () => {
  const agrees = ([timeZone, change], window, offset, fromChangeMs) => {
    const spec = specOf({ window, offset, timeZone });
    const timeMs = Date.parse(change) + fromChangeMs;
    assert.deepEqual(Object.values(windowFinder(spec)(timeMs)), calendar(spec)(timeMs));
  };
  const cases = [
    fc.constantFrom(...CLOCK_CHANGES),
    fc.constantFrom('1h', '2h', '8h'),
    fc.constantFrom('10m', '30m'),
    near,
  ];
  fc.assert(fc.property(...cases, agrees), {
    seed: 3,
    numRuns: Number(process.env.FUZZ_RUNS ?? 150),
  });
});

test('the table that SQL goes by numbers each window one after the last', () => {
  const lengths = [['1mo', '24d'], ['3mo'], ['1d', '2h30m'], ['2h']];
  for (const [timeZone, change] of CLOCK_CHANGES) {
    for (const [window, offset] of lengths) {
      const spec = specOf({ window, offset, timeZone });
      const [shifts, windowAt] = [shiftsOf(spec), calendar(spec)];
      const startOf = (number) =>
        (spec.months ? Date.UTC(1970, number * spec.months) : number * spec.sizeMs) +
        (shifts.findLast((one) => one.number <= number) ?? shifts[0]).shiftMs;
      let number = Math.floor(Date.parse(change) / spec.sizeMs) - 30;
      for (; startOf(number) < Date.parse(change) + 3 * spec.sizeMs; number++) {
        const bounds = [startOf(number), startOf(number + 1)];
        assert.deepEqual(windowAt(bounds[0]), bounds, `${window} in ${timeZone}`);
      }
    }
  }
});

test('1w starts on Monday, and 7d on Thursday', () => {
  const at = '2027-06-09T12:00Z';
  assert.deepEqual(boundsAt({ window: '1w' }, at), ['2027-06-07T00:00', '2027-06-14T00:00']);
  assert.deepEqual(boundsAt({ window: '7d' }, at), ['2027-06-03T00:00', '2027-06-10T00:00']);
});

test('an offset of days moves the first day of a month', () => {
  assert.deepEqual(boundsAt({ window: '1mo', offset: '24d' }, '2028-03-01T00:00Z'), [
    '2028-02-25T00:00',
    '2028-03-25T00:00',
  ]);
});

test('a window that makes no sense is refused, with the way out', () => {
  for (const [main, message] of [
    [{ window: '5mo' }, /window: must divide a year/],
    [{ window: '0w' }, /cannot be zero/],
    [{ window: '1 month' }, /is not a duration.*1w or 1mo/],
    [{ window: '9999999w' }, /over the limit/],
    [{ window: '7d', weekStart: 'monday' }, /weekStart: applies only to weeks.*window: 1w/],
    [{ window: '1h', offset: '4h' }, /offset: must be less than the window, 1h/],
    [{ window: '1mo', offset: '28d' }, /less than the shortest month/],
    [{ window: '1h', rolling: ['90m'] }, /90m is not a multiple of the window, 1h/],
    [{ window: '1d', rolling: ['1mo'] }, /months differ in length/],
    [{ window: '1mo', rolling: ['62d'] }, /give 62d in months/],
    [{ window: '3mo', rolling: ['4mo'] }, /not a multiple/],
    [{ window: '1s', rolling: ['1d'] }, /86400 windows of 1s, and the limit is 10080/],
    [{ window: '1d', rolling: ['7d', '1w'] }, /1w is as long as 7d/],
    [{ window: '1h', rolling: '3h' }, /expected a list of spans/],
    [{ absence: '1h', offset: '5m' }, /does not apply to an absence consumer/],
  ]) {
    assert.throws(() => specOf(main), message);
  }
});

import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { showRows } from '../../dist/index.js';
import { audit, repair } from '../../dist/tools/index.js';
import { ADDITIVE, ALL_MEASURES, assertMeasured, assertResults } from '../support/measure-model.js';
import { audited, editLedger, failedChecks, inputOf } from '../support/reports.js';
import { jobLineage, smallContract } from '../support/reports.js';
import { contractOf, pick, runEvents } from '../support/run.js';

const cents = fc.oneof(fc.integer({ min: -3, max: 3 }), fc.integer({ min: -1e9, max: 1e9 }));
const anyEvent = fc.record({
  t: fc.nat(29),
  k: fc.constantFrom('a', 'b'),
  u: fc.constantFrom('ann', 'bo', 'Bo', '7', '', null),
  x: fc.option(cents.map((value) => value / 100)),
  hasId: fc.boolean(),
});
const anyEvents = fc
  .array(anyEvent, { minLength: 5, maxLength: 40, size: 'max' })
  .map((all) => all.map(({ hasId, ...one }, at) => ({ ...one, id: hasId ? `e${at}` : null })));

for (const [panes, measures] of [
  ['accumulating', ALL_MEASURES],
  ['discarding', ADDITIVE],
]) {
  const written = smallContract({ panes, measures, allowedLateness: '8ms' });

  test(`each ${panes} measure equals a batch, through a resume and a repair`, async () => {
    const property = fc.asyncProperty(anyEvents, fc.nat(40), async (events, cut) => {
      const [before, after] = [events.slice(0, cut), events.slice(cut)];
      const { store, show } = await runEvents(written, before, { keepOpen: true });
      await runEvents(written, after, { store, firstPosition: before.length + 1 });
      const late = new Set((await show('late')).map(({ position }) => position - 1));
      const counted = events.filter((_, at) => !late.has(at));
      assertResults(await show('results'), counted, measures);
      await audited(store, { input: inputOf(events) });
      await repair(store, { consumer: 'c' });
      assertResults(await show('results'), events, measures);
      await audited(store);
    });
    await fc.assert(property, { seed: 15, numRuns: 25 });
  });

  test(`each ${panes} measure equals a batch on the portable graph, over two jobs`, async (t) => {
    const property = fc.asyncProperty(anyEvents, async (given) => {
      // A later final row shows a repair that the second job has closed the others.
      const events = [...given, { id: 'z', k: 'a', t: 50 }];
      t.mock.timers.reset();
      const { store, job, settle } = jobLineage(t, written);
      await job(events.slice(0, 4));
      await job([...events.slice(4), 100]);
      settle();
      await audited(store);
      await repair(store, { consumer: 'c' });
      assertResults(await showRows(store, 'results'), events, measures);
      await audited(store);
      assert.equal((await repair(store, { consumer: 'c' })).repair_id, null);
    });
    await fc.assert(property, { seed: 16, numRuns: 8 });
  });
}

test('over two jobs, first and last merge, and distinct and percentiles are null', async (t) => {
  const { store, job } = jobLineage(t, smallContract({ measures: ALL_MEASURES }));
  const events = [
    { id: 'b', t: 1, u: 'ann', x: -5 },
    { id: 'a', t: 1, u: 'ann', x: 7 },
  ];
  await job([events[0]]);
  await job([events[1], 100]);
  const [row] = await showRows(store, 'results');
  assertMeasured(row, events, { ...ADDITIVE, opening: '', closing: '' });
  assert.deepEqual(pick([row], 'users', 'middle', 'p95'), [[null, null, null]]);
});

test('the ledger keeps no value of a distinct, so its field can be redacted', async () => {
  const written = smallContract(
    { measures: { users: 'distinct(email)' } },
    { events: { redact: ['email'] } },
  );
  const events = [1, 50, 2].map((t) => ({ id: t, t, email: `user${t}@example.com` }));
  const { store, show } = await runEvents(written, [...events, { ...events[0], id: 9, t: 'soon' }]);
  const stored = JSON.stringify([await show('ledger'), await show('late'), await show('rejected')]);
  assert.doesNotMatch(stored, /example/);
  await repair(store, { consumer: 'c' });
  assert.deepEqual(pick(await show('results'), 'users'), [[2], [1]]);
});

test('a rejected record that lost a measured field to redact is not repaired without it', async () => {
  const contractWith = (time) =>
    smallContract(
      { measures: { users: 'distinct(email)' } },
      { events: { time, redact: ['email'] } },
    );
  const events = [
    { id: 1, t: 1, email: 'a' },
    { id: 2, when: 2, email: 'b' },
  ];
  const { store } = await runEvents(contractWith('t'), events);
  const contract = contractOf(contractWith('when'));
  const report = await repair(store, { consumer: 'c', rejected: true, contract });
  assert.deepEqual(pick([report], 'counted', 'unusable'), [[0, 1]]);
});

for (const [formula, change] of [
  ['count(x)', { 'count(x)': '0' }],
  ['distinct(x)', { 'distinct(x)': '1' }],
  ['median(x)', { x: '3' }],
  ['first(x)', { x: '3' }],
  ['last(x)', { x: '3' }],
]) {
  test(`the audit finds a wrong ${formula}`, async () => {
    const events = [1, 2].map((t) => ({ id: t, t, x: t }));
    const { store } = await runEvents(smallContract({ measures: { m: formula } }), events);
    const measure_values = JSON.stringify(change);
    editLedger(store, (entries) => entries.map((entry) => ({ ...entry, measure_values })));
    assert.deepEqual(failedChecks(await audit(store)), ['version_values']);
  });
}

test('a percentile of the largest values still fits a NUMERIC', async () => {
  const events = ['', '-'].map((sign) => ({ t: 1, x: sign + '9'.repeat(29) }));
  const written = smallContract({ measures: { low: 'p1(x)', high: 'p99(x)' } });
  const { store, show } = await runEvents(written, events);
  const most = '999'.padEnd(29, '0');
  assert.deepEqual(pick(await show('results'), 'low', 'high'), [[`-${most}`, most]]);
  await audited(store);
});

test('measures that cannot be deltas, and percentiles out of range, are refused', () => {
  for (const formula of ['distinct(x)', 'p95(x)', 'median(x)', 'first(x)', 'last(x)']) {
    const written = smallContract({ panes: 'discarding', measures: { m: formula } });
    assert.throws(() => contractOf(written), /cannot have discarding panes/);
  }
  for (const formula of ['p0(x)', 'p100(x)', 'p99.99(x)', 'distinct()']) {
    assert.throws(() => contractOf(smallContract({ measures: { m: formula } })), /p99\.9\(field\)/);
  }
});

test('measures added on a resume start with the next window, and change no other', async () => {
  const events = [1, 2, 11, 12].map((t) => ({ id: `e${t}`, k: 'a', t, u: 'ann', x: t }));
  const first = smallContract({ measures: { n: 'count', total: 'sum(x)' } });
  const { store, show } = await runEvents(first, events.slice(0, 1), { keepOpen: true });
  const second = smallContract({ measures: ALL_MEASURES });
  await runEvents(second, events.slice(1), { store, firstPosition: 2 });
  const [begun, next] = await show('results');
  assert.deepEqual(pick([begun], 'n', 'total', 'users', 'p95'), [[2, '3', null, null]]);
  assertMeasured(next, events.slice(2), ALL_MEASURES);
  await audited(store);
});

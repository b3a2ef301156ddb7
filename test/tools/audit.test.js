import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { windowFinder } from '../../dist/model/index.js';
import { audit, calendar, CHECKS, recordAudit, repair } from '../../dist/tools/index.js';
import { disorderedEvents, EVENT_FIELDS, watermarkPolicies } from '../support/replay.js';
import {
  audited,
  editLedger,
  failedChecks,
  inputOf,
  jobLineage,
  smallContract,
} from '../support/reports.js';
import { pick, runEvents } from '../support/run.js';

const CONSUMER = { allowedLateness: '10ms', earlyEvery: { events: 2 } };
// [0, 10) gets v1 EARLY (a, b), v2 ON_TIME (+c), v3 LATE (+e) and v4 CLOSE.
const EVENTS = [
  { id: 'a', t: 1, x: 0.1 },
  { id: 'b', t: 2, x: 0.2 },
  { id: 'c', t: 3, x: 4 },
  { id: 'a', t: 1, x: 0.1 },
  { id: 'd', t: 11, x: 8 },
  { id: 'd2', t: 12, x: 8 },
  { id: 'e', t: 4, x: 16 },
  { id: 'f', t: 25, x: 32 },
  { id: 'f2', t: 26, x: 32 },
  { id: 'g', t: 5, x: 64 },
  { id: 'g', t: 5, x: 64 },
  { id: 'b', t: 2, x: 0.2 },
  'unreadable',
];
const figures = (summary) => pick([summary], 'exact', 'first_pane', 'published', 'missing')[0];

test('the audit says what was published first, what changed, and what a batch counts', async () => {
  const { store, show } = await runEvents(smallContract(CONSUMER), EVENTS);
  const summary = await audited(store, { input: inputOf(EVENTS) });
  assert.deepEqual(figures(summary), [9, 7, 8, 1]);
  assert.deepEqual(
    pick(summary.windows, 'window_start', 'first_pane', 'revised', 'missing', 'exact'),
    [
      [0, 3, 1, 1, 5],
      [10, 2, 0, 0, 2],
      [20, 2, 0, 0, 2],
    ],
  );
  assert.deepEqual(summary.windows[0].sums, {
    total: { first_pane: '4.3', published: '20.3', exact: '84.3' },
  });
  assert.ok(Object.values(summary.checks).every(({ status }) => status === 'passed'));
  assert.deepEqual(figures(await audited(store, { fromMs: 0, toMs: 10 })), [5, 3, 4, 1]);

  const error = async () => (await show('health'))[0].reconciliation_error;
  assert.equal(await error(), null);
  await recordAudit(store, await audit(store));
  assert.equal(await error(), 1 / 9);
  await repair(store, { consumer: 'c' });
  await recordAudit(store, await audit(store));
  assert.equal(await error(), 0);
});

const sql = (text) => (store) => store.database.exec(text);
const rows = (set, version) =>
  sql(`UPDATE panes_c SET ${set} WHERE window_start = 0 AND version = ${version}`);
const entry = (ordinal, changes) => (store) =>
  editLedger(store, (all) =>
    all.map((one) => (one.ordinal === ordinal ? { ...one, ...changes } : one)),
  );
const afterRepair = (damage) => (store) =>
  repair(store, { consumer: 'c' }).then(() => damage(store));
const copyOfRow = (version, newVersion, total) =>
  sql(`INSERT INTO panes_c SELECT NULL, consumer, key, window_start, window_end, lineage_id, run_id, ${newVersion},
    timing, status, mode, emitted_at, events_counted, n, ${total}, repair_id, written_at + 1
    FROM panes_c WHERE window_start = 0 AND version = ${version}`);

const DAMAGE = [
  ['one_window', 'an event in the wrong window', entry(2, { window_start: 10, window_end: 20 })],
  [
    'one_window',
    'an event entered twice',
    (store) => editLedger(store, (all) => [...all, all[11]]),
  ],
  ['one_window', 'a row with other bounds', rows('window_end = 11', 2)],
  [
    'counts_add_up',
    'an event with no fate',
    sql('UPDATE health_samples SET received = received + 1'),
  ],
  ['counts_add_up', 'a lost ledger entry', (store) => editLedger(store, (all) => all.slice(0, -1))],
  ['watermark_monotonic', 'a watermark that went back', entry(9, { watermark: 11 })],
  ['fates', 'an event diverted too soon', entry(10, { watermark: 19 })],
  ['fates', 'an event counted after expiry', entry(7, { watermark: 20 })],
  ['duplicates', 'an id counted twice', entry(2, { id: 'a' })],
  ['duplicates', 'a new event taken for a duplicate', entry(4, { id: 'new' })],
  ['dead_letters', 'a lost dead letter', sql("DELETE FROM dead_letters WHERE id = 'b'")],
  [
    'dead_letters',
    'an altered dead letter',
    sql(`UPDATE dead_letters SET measure_values = '{"x":"1"}'`),
  ],
  [
    'version_order',
    'a missing version',
    sql('DELETE FROM panes_c WHERE window_start = 0 AND version = 1'),
  ],
  ['version_order', 'two rows for one version', copyOfRow(3, 3, "'1'")],
  ['version_values', 'a wrong early total', rows("total = '0.300000001'", 1)],
  ['version_values', 'a wrong revision', rows("total = '20.4'", 3)],
  ['version_values', 'a wrong correction', afterRepair(rows("total = '84'", 5))],
  ['pane_timing', 'an on-time row before the end', rows('emitted_at = 3', 2)],
  ['pane_timing', 'a late row after expiry', rows('emitted_at = 27', 3)],
  [
    'one_final_row',
    'no final row',
    sql('DELETE FROM panes_c WHERE window_start = 0 AND version = 4'),
  ],
  ['one_final_row', 'two final rows', copyOfRow(4, 5, 'total')],
  ['missing_events', 'a total that is short', rows('events_counted = 3, n = 3', 4)],
  [
    'missing_events',
    'a repair that lost its row',
    afterRepair(sql("DELETE FROM panes_c WHERE timing = 'REPAIR'")),
  ],
  [
    'results_view',
    'a view of old versions',
    sql(
      'DROP VIEW results_c; CREATE VIEW results_c AS SELECT *, 0 AS unrepaired FROM panes_c WHERE version = 1',
    ),
  ],
  ['input', 'an event that the run never read', () => [...EVENTS, { id: 'unread', t: 6 }]],
];

for (const [check, what, damage] of DAMAGE) {
  test(`${check} fails on ${what}`, async () => {
    const { store } = await runEvents(smallContract(CONSUMER), EVENTS);
    const input = await damage(store);
    const report = await audit(store, { input: Array.isArray(input) ? inputOf(input) : undefined });
    assert.equal(report.ok, false);
    assert.ok(failedChecks(report).includes(check), `only ${failedChecks(report)} failed`);
    const [failure] = report.checks.find(({ name }) => name === check).failures;
    if (check !== 'counts_add_up') assert.equal(typeof failure.window_start, 'number');
  });
}

test('every check has a damage that it catches', () => {
  assert.deepEqual([...new Set(DAMAGE.map(([check]) => check))], Object.keys(CHECKS));
});

test('a check with nothing to work on is unsupported, not passed', async () => {
  const written = { ...smallContract(), consumers: { silent: { key: 'k', absence: '5ms' } } };
  const { checks } = await audit((await runEvents(written, EVENTS)).store);
  assert.deepEqual(
    pick(
      checks.filter(({ status }) => status === 'passed'),
      'name',
    ),
    [['counts_add_up']],
  );
  const empty = await audit((await runEvents(smallContract(), [])).store);
  assert.ok(empty.checks.every(({ status }) => status === 'passed'));
});

test("a running job's counts are compared with the ledger as far as they were sampled", async () => {
  const written = smallContract(CONSUMER);
  const { store } = await runEvents(written, EVENTS.slice(0, 5), { keepOpen: true });
  await runEvents(written, EVENTS.slice(5), { store, keepOpen: true, firstPosition: 6 });
  sql('DELETE FROM health_samples WHERE received > 5')(store);
  assert.equal((await audited(store)).checks.counts_add_up.status, 'passed');
  sql('UPDATE health_samples SET counted = counted - 1, dropped = 1')(store);
  assert.deepEqual(failedChecks(await audit(store)), ['counts_add_up']);
});

test('a row written twice is no damage', async () => {
  const { store } = await runEvents(smallContract({ ...CONSUMER, panes: 'discarding' }), EVENTS);
  copyOfRow(3, 3, 'total')(store);
  assert.deepEqual(figures(await audited(store)), [9, 7, 8, 1]);
});

test('with no ledger the input stands in, and still checks every version', async () => {
  const { store } = await runEvents(smallContract(CONSUMER, { ledger: false }), EVENTS);
  await assert.rejects(audit(store), /--input/);
  const summary = await audited(store, { input: inputOf(EVENTS) });
  assert.deepEqual(figures(summary), [9, 7, 8, 1]);
  assert.equal(summary.checks.fates.status, 'unsupported');
  const unread = inputOf([...EVENTS, { id: 'unread', t: 55 }]);
  assert.deepEqual(failedChecks(await audit(store, { input: unread })), ['missing_events']);
  rows("total = '1'", 1)(store);
  assert.deepEqual(failedChecks(await audit(store, { input: inputOf(EVENTS) })), [
    'version_values',
  ]);
});

test('with no ledger, the input may lack no more events than were dropped', async () => {
  const written = smallContract({ ...CONSUMER, tooLate: 'drop' }, { ledger: false });
  const events = EVENTS.slice(0, 10);
  const { store } = await runEvents(written, events);
  assert.deepEqual(figures(await audited(store, { input: inputOf(events) })), [9, 7, 8, 1]);
  const input = inputOf([...events, { id: 'unread', t: 6 }]);
  assert.deepEqual(failedChecks(await audit(store, { input })), ['missing_events']);
});

test('windows that retention has cut into are left out, and the rest are checked', async () => {
  const { store } = await runEvents(
    smallContract(CONSUMER, { retention: { ledger: '1d' } }),
    EVENTS,
  );
  editLedger(store, (all) => all.slice(2));
  const summary = await audited(store);
  assert.deepEqual([summary.uncovered_windows, summary.exact], [1, 4]);
  assert.match(summary.checks.version_values.notes[0], /does not cover 1 window/);
  assert.deepEqual(figures(await audited(store, { input: inputOf(EVENTS) })), [9, 7, 8, 1]);
  sql("UPDATE panes_c SET total = '1' WHERE window_start = 20")(store);
  assert.deepEqual(failedChecks(await audit(store)), ['version_values']);
});

test('a run passes while it is open, and after its contract changes', async () => {
  const { store } = await runEvents(smallContract(CONSUMER), EVENTS.slice(0, 8), {
    keepOpen: true,
  });
  const open = await audited(store);
  assert.deepEqual([open.open_windows, open.exact], [1, 5 + 1]);
  const measures = { n: 'count', total: 'sum(x)', most: 'max(y)' };
  const changed = smallContract({ allowedLateness: '40ms', tooLate: 'drop', measures });
  const later = [...EVENTS.slice(8), { id: 'y', t: 41, y: 7 }, { id: 'z', t: 13, x: 1, y: 9 }];
  await runEvents(changed, later, { store, firstPosition: 9 });
  assert.deepEqual(figures(await audited(store)), [11, 8, 10, 1]);
});

test('a runner that keeps its watermark to itself is audited as far as its ledger allows', async (t) => {
  const { store, job, settle } = jobLineage(t, smallContract());
  const [a, b, c] = EVENTS;
  await job([a, a, b, 15, c, 100]);
  const summary = await audited(store);
  assert.deepEqual(figures(summary), [3, 2, 2, 1]);
  const unsupported = Object.values(summary.checks).filter(
    ({ status }) => status === 'unsupported',
  );
  assert.deepEqual(pick(unsupported, 'name').flat(), [
    'counts_add_up',
    'watermark_monotonic',
    'fates',
    'pane_timing',
  ]);
  rows("total = '1'", 1)(store);
  assert.match((await audited(store)).checks.version_values.notes[0], /may still be on their way/);
  settle();
  assert.deepEqual(failedChecks(await audit(store)), ['version_values']);
});

test('any run passes, and after a repair it publishes what a batch counts', async () => {
  const consumers = fc.record(
    {
      panes: fc.constantFrom('accumulating', 'discarding'),
      allowedLateness: fc.constantFrom('7ms', '25ms'),
      delay: fc.constantFrom('3ms', '12ms'),
      earlyEvery: fc.constantFrom('4ms', { events: 2 }),
      where: fc.constant({ kind: 'sale' }),
      tooLate: fc.constantFrom('drop', 'divert'),
    },
    { requiredKeys: ['panes'] },
  );
  const lateEveries = fc.constantFrom(undefined, '6ms', { events: 3 });
  const property = fc.asyncProperty(
    disorderedEvents,
    watermarkPolicies,
    consumers,
    lateEveries,
    async (stream, watermark, own, lateEvery) => {
      const events = stream.map((event) => ({
        ...event,
        x: event.t % 5 === 0 ? null : ((event.t % 97) - 40) / 7,
      }));
      const extremes =
        own.panes === 'accumulating' ? { low: 'min(x)', high: 'max(x)', mean: 'mean(x)' } : {};
      const measures = { n: 'count', total: 'sum(x)', ...extremes };
      const consumer = {
        ...own,
        key: 'key',
        measures,
        lateEvery: own.allowedLateness && lateEvery,
      };
      const { store, show } = await runEvents(
        smallContract(consumer, { events: EVENT_FIELDS, watermark }),
        events,
      );
      const batch = new Set(
        events.filter(({ kind }) => !own.where || kind === 'sale').map(({ id }) => id),
      ).size;
      const input = inputOf(events);
      assert.equal((await audited(store, { input })).exact, batch);
      await repair(store, { consumer: 'c', input: own.tooLate === 'drop' ? input : undefined });
      assert.equal((await audited(store, { input })).missing, 0);
      assert.equal(
        (await show('results')).reduce((sum, { n }) => sum + n, 0),
        batch,
      );
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 30 });
});

test("the audit's own calendar agrees with the pipeline's around clock changes", () => {
  const changes = [
    ['America/Los_Angeles', '2021-03-14T10:00Z'],
    ['America/Los_Angeles', '2021-11-07T09:00Z'],
    ['America/Havana', '2021-11-07T05:00Z'],
    ['America/Sao_Paulo', '2018-11-04T03:00Z'],
    ['America/Sao_Paulo', '2018-02-18T02:00Z'],
    ['Australia/Lord_Howe', '2021-04-03T15:00Z'],
    ['Pacific/Apia', '2011-12-30T10:00Z'],
  ];
  for (const [timeZone, at] of changes) {
    for (const sizeMs of [900_000, 3_600_000, 21_600_000, 86_400_000]) {
      const [own, pipeline] = [calendar({ sizeMs, timeZone }), windowFinder({ sizeMs, timeZone })];
      for (const fromChangeMs of [-sizeMs, -1_800_000, -1, 0, 1_800_000, 3_600_000, sizeMs]) {
        const timeMs = Date.parse(at) + fromChangeMs;
        assert.deepEqual(
          own(timeMs),
          Object.values(pipeline(timeMs)),
          `${timeZone} ${sizeMs} ${timeMs}`,
        );
      }
    }
  }
  assert.deepEqual(calendar({ sizeMs: 10 })(-11), [-20, -10]);
});

test('on Flink, counts may wait in a savepoint, but no received event may lack a fate', async (t) => {
  const { store, job, settle } = jobLineage(t, smallContract());
  await job([{ id: 'a', t: 1, x: 1 }, { id: 'b', t: 2, x: 1 }, 100]);
  settle();
  sql("UPDATE runs SET runner = 'flink'")(store);
  sql('UPDATE health_samples SET received = 1, counted = 0')(store);
  assert.deepEqual(failedChecks(await audit(store)), []);
  sql('UPDATE health_samples SET received = 3, counted = 2')(store);
  assert.deepEqual(failedChecks(await audit(store)), ['counts_add_up']);
});

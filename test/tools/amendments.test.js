import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { showRows } from '../../dist/index.js';
import { audit, explainEvent, explainNumber, repair } from '../../dist/tools/index.js';
import { RUNS } from '../support/fuzz.js';
import { ADDITIVE, ALL_MEASURES, assertResults } from '../support/measure-model.js';
import { audited, editLedger, failedChecks, inputOf } from '../support/reports.js';
import { jobLineage, smallContract } from '../support/reports.js';
import { contractOf, pick, runEvents } from '../support/run.js';

const runs = (usual) => ({ ...RUNS, numRuns: Number(process.env.FUZZ_RUNS ?? usual) });
const EVENTS = { revision: 'r', deleted: "s == 'void'" };
const revised = (consumer, events) =>
  smallContract({ where: "s != 'test'", ...consumer }, { events: { ...EVENTS, ...events } });
const sale = (id, r, more) => ({ id, r, t: 1, k: 'a', x: r, s: 'ok', ...more });
const mend = (store, options) => repair(store, { consumer: 'c', ...options });
const results = async (store, ...names) => pick(await showRows(store, 'results'), ...names);

/** The events that count, with none of the product's code. */
function highest(events) {
  const byId = new Map();
  for (const event of events.toSorted((a, b) => a.r - b.r)) byId.set(event.id ?? {}, event);
  return [...byId.values()].filter(({ s }) => s === 'ok');
}

const anyRevision = fc.record({
  id: fc.constantFrom(...'abcdef', null),
  t: fc.nat(29),
  k: fc.constantFrom('a', 'b'),
  u: fc.constantFrom('ann', 'bo'),
  x: fc.integer({ min: -9, max: 99 }),
  s: fc.constantFrom('ok', 'ok', 'ok', 'void', 'test'),
});
/** Revisions in any order, some of them twice. */
const anyArrivals = fc
  .array(anyRevision, { minLength: 4, maxLength: 24, size: 'max' })
  .map((all) => all.map((one, r) => ({ ...one, r, s: one.id ? one.s : 'ok' })))
  .map((all) => [...all, ...all.filter(({ id, r }) => id && r % 4 === 0)])
  .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));

async function assertSettled(store, events, measures, input = inputOf(events)) {
  const rows = await showRows(store, 'results');
  assertResults(rows, highest(events), measures);
  assert.deepEqual(
    rows.filter((row) => row.unrepaired > 0),
    [],
  );
  const summary = await audited(store, { input });
  assert.deepEqual(pick([summary], 'exact', 'missing', 'overcounted'), [
    [highest(events).length, 0, 0],
  ]);
  assert.equal((await mend(store)).repair_id, null);
}

for (const [panes, measures] of [
  ['accumulating', ALL_MEASURES],
  ['discarding', ADDITIVE],
]) {
  const written = revised({ panes, measures, allowedLateness: '8ms' });

  test(`${panes} totals follow each id's highest revision, in any order of arrival`, async () => {
    const property = fc.asyncProperty(
      anyArrivals,
      fc.nat(30),
      fc.boolean(),
      async (events, cut, sinceLast) => {
        const [before, after] = [events.slice(0, cut), events.slice(cut)];
        const { store } = await runEvents(written, before, { keepOpen: true });
        await mend(store, { sinceLast });
        await audited(store);
        await runEvents(written, after, { store, firstPosition: before.length + 1 });
        assert.equal(
          (await audited(store, { input: inputOf(events) })).exact,
          highest(events).length,
        );
        await audited(store, { fromMs: 10, toMs: 20 });
        await mend(store, { sinceLast });
        await assertSettled(store, events, measures);
      },
    );
    await fc.assert(property, runs(25));
  });

  test(`${panes} totals follow it on the portable graph, over two jobs`, async (t) => {
    const property = fc.asyncProperty(anyArrivals, async (given) => {
      // A later final row shows a repair that the second job has closed the others.
      const events = [...given, sale('z', 0, { t: 50 })];
      t.mock.timers.reset();
      const { store, job, settle } = jobLineage(t, written);
      await job(events.slice(0, 3));
      await job([...events.slice(3, 12), 20, ...events.slice(12), 100]);
      settle();
      await audited(store);
      await mend(store);
      await assertSettled(store, events, measures);
    });
    await fc.assert(property, runs(8));
  });

  test(`${panes} totals follow it through files that are backfilled`, async () => {
    const property = fc.asyncProperty(anyArrivals, async (given) => {
      const events = given.filter(({ id }) => id);
      // A filtered record of a file is kept only if it ends a counted one.
      const files = [events.slice(6, 12).filter(({ s }) => s !== 'test'), events.slice(6)];
      const { store } = await runEvents(written, [sale('z', 0), ...events.slice(0, 6)]);
      for (const file of files) await mend(store, { input: inputOf(file) });
      assertResults(await showRows(store, 'results'), highest([sale('z', 0), ...events]), measures);
      assert.equal((await audited(store)).reconciliation_error, 0);
      assert.equal((await mend(store, { input: inputOf(events) })).changes.length, 0);
    });
    await fc.assert(property, runs(12));
  });
}

const RECEIPTS = [
  sale('r1', 1, { x: 1000 }),
  sale('r2', 1, { x: 500 }),
  sale('r1', 2, { x: 100 }),
  sale('r1', 2, { x: 100 }),
  { id: 'r2', r: 2, t: 1, k: 'a', s: 'void', x: 'n/a' },
];

for (const tooLate of ['divert', 'drop', 'fail']) {
  for (const isExpanded of [false, true]) {
    test(`amendments are diverted under tooLate: ${tooLate}, expanded: ${isExpanded}`, async () => {
      const { store, show, state } = await runEvents(revised({ tooLate }), RECEIPTS, {
        isExpanded,
      });
      assert.equal(state, 'finished');
      assert.deepEqual(
        pick(await show('health'), 'counted', 'duplicate', 'diverted', 'empty_measures'),
        [[2, 1, 2, 0]],
      );
      const letters = await show('late');
      assert.deepEqual(pick(letters, 'id', 'reason', 'late_by_ms').sort(), [
        ['r1', 'amendment', null],
        ['r2', 'amendment', null],
      ]);
      assert.deepEqual(JSON.parse(letters.find(({ id }) => id === 'r1').payload), RECEIPTS[2]);
      assert.deepEqual(await results(store, 'total', 'status', 'unrepaired'), [
        ['1500', 'final', 2],
      ]);
      // The expansion records no watermark, which the audit of a direct run needs.
      if (!isExpanded)
        assert.deepEqual(pick([await audited(store)], 'exact', 'missing', 'overcounted'), [
          [1, 1, 2],
        ]);
      assert.deepEqual(pick([await mend(store)], 'counted', 'removed', 'deleted'), [[1, 2, 1]]);
      assert.deepEqual(await results(store, 'n', 'total', 'status', 'unrepaired'), [
        [1, '100', 'corrected', 0],
      ]);
    });
  }
}

test('explain tells of an amendment, before and after its repair', async () => {
  const { store } = await runEvents(revised(), RECEIPTS);
  const ask = (id) => explainEvent(store, { consumer: 'c', id });
  assert.match((await ask('r1')).story.join('\n'), /Diverted as an amendment.*To apply it/s);
  await mend(store);
  assert.deepEqual([(await ask('r1')).counted, (await ask('r2')).counted], [true, false]);
  assert.doesNotMatch((await ask('r2')).story.join('\n'), /expired|To apply/);
  const { story } = await explainNumber(store, { consumer: 'c', key: 'a', atMs: 1 });
  assert.match(story[2], /\+1 event \(r1\), -2 events amended or deleted/);
});

test('an id is amended in all of its windows at once, or waits', async () => {
  const events = [sale('a', 1), sale('a', 2, { t: 50 }), sale('a', 3, { t: 51 })];
  const { store } = await runEvents(revised(), events, { keepOpen: true });
  assert.deepEqual(pick([await mend(store)], 'repair_id', 'waiting'), [[null, 1]]);
  await runEvents(revised(), [sale('b', 1, { t: 90 })], {
    store,
    firstPosition: 4,
    keepOpen: true,
  });
  await mend(store);
  assert.deepEqual(await results(store, 'n', 'total'), [
    [0, null],
    [1, '3'],
  ]);
});

for (const [what, earlier, later] of [
  ['numbers', 9, 10],
  ['an empty one and a number', null, -5],
  ['times with offsets', '2026-03-01T10:30:00+01:00', '2026-03-01T09:45:00Z'],
  ['times a microsecond apart', '2026-03-01 09:00:00.123456', '2026-03-01 09:00:00.123457'],
  ['numbers too long for a double', '9007199254740992', '9007199254740993'],
]) {
  test(`revisions are ordered as ${what}`, async () => {
    const events = [sale('a', later, { x: 2 }), sale('a', earlier, { x: 1 })];
    for (const order of [events, events.toReversed()]) {
      const { store } = await runEvents(revised(), order);
      await mend(store);
      assert.deepEqual(await results(store, 'n', 'total'), [[1, '2']]);
    }
  });
}

test('an unreadable revision, and a deletion of no id, are rejected', async () => {
  const events = [sale('a', 1), sale('a', 'newer', { x: 5 }), sale(null, 2, { s: 'void' })];
  const { show } = await runEvents(revised(), events);
  assert.deepEqual(pick(await show('rejected'), 'position', 'reason'), [
    [2, 'invalid_revision'],
    [3, 'invalid_revision'],
  ]);
});

test('an event is rejected if it cannot be told whether it is deleted', async () => {
  const events = [sale('a', 1, { gone: 0 }), sale('b', 1, { gone: 'maybe' })];
  const { show } = await runEvents(revised({}, { deleted: 'gone > 0' }), events);
  assert.deepEqual(pick(await show('health'), 'counted', 'rejected'), [[1, 1]]);
});

test('a deletion need not have the required fields, but for its id and revision', async () => {
  const written = {
    ...revised({}, { required: ['x', 'net', 'r'] }),
    fields: { net: 'x * 2' },
  };
  const events = [
    ...['a', 'b', 'c'].map((id) => sale(id, 1)),
    { id: 'a', r: 2, t: 1, s: 'void' },
    { id: 'b', r: 2, t: 1, s: 'void', x: 'gone' },
    { id: 'c', t: 1, s: 'void' },
    { id: 'c', r: 2, t: 1, s: 'ok' },
  ];
  const { store, show } = await runEvents(written, events);
  assert.deepEqual(pick(await show('rejected'), 'position').flat(), [6, 7]);
  await mend(store);
  assert.deepEqual(await results(store, 'n'), [[1]]);
});

test("a measured field may not take the ledger's name for a revision", () => {
  for (const name of ['#revision', '#deleted', '#filtered', '#amends']) {
    const written = revised({ measures: { m: `max(${name})` } });
    assert.throws(() => contractOf(written), /Name that field anew/);
  }
});

/** Runs `old`, and then `recent` once the ledger has lost the first. */
async function afterRetention(t, old, recent) {
  t.mock.timers.enable({ apis: ['Date'], now: Date.now() });
  const written = { ...revised(), retention: { ledger: '1h' } };
  const { store } = await runEvents(written, old, { keepOpen: true });
  t.mock.timers.tick(7_200_000);
  await runEvents(written, recent, { store, firstPosition: old.length + 1, keepOpen: true });
  return store;
}

for (const [what, later] of [
  ['a deletion with no key', { id: 'a', r: 2, t: 1, s: 'void' }],
  ['a revision under another key', sale('a', 2, { k: 'b' })],
]) {
  test(`${what} is refused, once, if its window's entries have expired`, async (t) => {
    const store = await afterRetention(t, [sale('a', 1), sale('z', 1, { t: 50 })], [later]);
    const report = await mend(store, { sinceLast: true });
    assert.deepEqual(pick([report], 'ok', 'repair_id'), [[false, null]]);
    assert.deepEqual(pick(report.refused, 'key', 'window_start'), [[later.k ?? '', 0]]);
    t.mock.timers.tick(3_600_000);
    // While a run is open, the last minutes' windows are taken again.
    await mend(store, { sinceLast: true });
    assert.equal((await mend(store, { sinceLast: true })).ok, true);
    assert.equal((await mend(store)).ok, false);
  });
}

test('the input is not held against a ledger that has lost its revisions', async (t) => {
  const events = [sale('a', 1), sale('b', 1, { k: 'b' })];
  const store = await afterRetention(t, events.slice(0, 1), events.slice(1));
  const { checks } = await audited(store, { input: inputOf(events) });
  assert.match(checks.input.notes.join(), /only in the windows that the ledger covers/);
});

test('revisions need the ledger', () => {
  assert.throws(() => contractOf({ ...revised(), ledger: false }), /needs the ledger/);
});

test('the audit fails a repair that took out a highest revision', async () => {
  const { store } = await runEvents(revised(), [sale('a', 1), sale('a', 2, { t: 11 })]);
  await mend(store);
  const lowered = (entry) => ({
    ...entry,
    measure_values: entry.measure_values.replace('"#revision":"2"', '"#revision":"0"'),
  });
  editLedger(store, (entries) => entries.map(lowered));
  assert.ok(failedChecks(await audit(store)).includes('duplicates'));
});

test('without revisions, the audit reports the ids that came again as something else', async () => {
  const events = [
    ...[sale('same', 1), sale('same', 1), sale('value', 1), sale('value', 2), sale('value', 3)],
    ...[
      sale('key', 1),
      sale('key', 1, { k: 'b' }),
      sale('window', 1),
      sale('window', 1, { t: 10 }),
    ],
    ...Array.from({ length: 3000 }, (_, at) => sale(`other${at}`, at, { t: 11 })),
  ];
  for (const ledger of [true, false]) {
    const { store } = await runEvents(smallContract({}, { ledger }), events);
    const { conflicts, conflict_examples, checks } = await audited(store, {
      input: inputOf(events),
    });
    assert.equal(conflicts, 3);
    assert.deepEqual(
      conflict_examples.map(({ id, variants }) => [id, variants.length]),
      [
        ['key', 2],
        ['value', 3],
        ['window', 2],
      ],
    );
    assert.match(checks.duplicates.notes.join(), /events\.revision/);
  }
});

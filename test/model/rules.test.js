import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { FATES } from '../../dist/model/index.js';
import { model } from '../support/model.js';
import { pick, runEvents } from '../support/run.js';

const settings = fc
  .record({
    size: fc.constantFrom(5, 10),
    delay: fc.nat(8),
    lateness: fc.constantFrom(0, 3, 25),
    basis: fc.constantFrom('event', 'event', 'arrival'),
    idleAfter: fc.constantFrom(undefined, 6, 15),
    advances: fc.boolean(),
    listed: fc.subarray(['A', 'B', 'Z']),
  })
  .map((given) => ({ ...given, advances: given.advances && given.idleAfter !== undefined }));

const step = fc.record({
  gap: fc.integer({ min: -2, max: 9 }),
  delay: fc.oneof(fc.integer({ min: -2, max: 4 }), fc.nat(40)),
  id: fc.constantFrom(null, 'x', 'y', 'z'),
  k: fc.constantFrom('a', 'b'),
  p: fc.constantFrom('A', 'B', 'C'),
  v: fc.integer({ min: -50, max: 50 }),
});

const streams = fc.array(step, { minLength: 1, maxLength: 60, size: 'max' }).map((steps) => {
  let a = -20;
  return steps.map(({ gap, delay, ...rest }) => ({ ...rest, a: (a += gap), t: a - delay }));
});

function contractFor({ size, delay, lateness, basis, idleAfter, advances, listed }, firing = {}) {
  const measures = { n: 'count', total: 'sum(v)' };
  const common = {
    key: 'k',
    window: `${size}ms`,
    allowedLateness: `${lateness}ms`,
    measures,
    ...firing,
  };
  return {
    events: { time: 't', arrival: 'a', id: 'id', partition: 'p', timeFormat: 'millis' },
    watermark: {
      basis,
      delay: `${delay}ms`,
      idleAfter: idleAfter && `${idleAfter}ms`,
      whenAllIdle: advances ? 'advance' : 'hold',
      partitions: listed,
    },
    consumers: { totals: common, deltas: { ...common, sink: 'additive' } },
  };
}

const firings = fc.record({
  earlyEvery: fc.constantFrom(undefined, '3ms', { events: 2 }),
  lateEvery: fc.constantFrom(undefined, '7ms', { events: 3 }),
});

const ROW = ['key', 'window_start', 'version', 'timing', 'status', 'n', 'total', 'emitted_at'];
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();
const check = (numRuns, ...parts) =>
  fc.assert(fc.asyncProperty(...parts), { seed: 20260302, numRuns });

test('every fate, watermark and row is that of the independent model', () =>
  check(120, settings, streams, async (given, events) => {
    const run = await runEvents(contractFor(given), events);
    const expected = model(events, given);
    const ledger = await run.show('ledger', { consumer: 'totals' });
    assert.deepEqual(pick(ledger, 'fate', 'watermark'), expected.fates);
    const rows = await run.show('panes', { consumer: 'totals' });
    assert.deepEqual(sorted(pick(rows, ...ROW)), sorted(expected.rows));
  }));

test('under any firing, the counts add up and each history is whole', () =>
  check(60, settings, streams, firings, async (given, events, firing) => {
    const run = await runEvents(contractFor(given, firing), [...events, '{ torn']);
    for (const health of await run.show('health')) {
      assert.equal(health.received, events.length + 1);
      assert.equal(
        FATES.reduce((sum, fate) => sum + health[fate], 0),
        health.received,
      );
      assert.equal(health.open_windows, 0);
    }
    const ledger = await run.show('ledger', { consumer: 'deltas' });
    const watermarks = ledger.slice(0, -1).map(({ watermark }) => watermark ?? -Infinity);
    assert.deepEqual(
      watermarks,
      watermarks.toSorted((a, b) => a - b),
      'W never goes back',
    );

    const deltas = await run.show('panes', { consumer: 'deltas' });
    const results = await run.show('results', { consumer: 'totals' });
    for (const { key, window_start, n, total } of results) {
      const history = deltas.filter((row) => row.key === key && row.window_start === window_start);
      history.forEach(({ version, status }, index) => {
        assert.equal(version, index + 1);
        assert.equal(status === 'final', index === history.length - 1);
      });
      const sum = (name) => history.reduce((sofar, row) => sofar + Number(row[name]), 0);
      assert.deepEqual([sum('n'), sum('total')], [n, Number(total)]);
    }
    assert.deepEqual(
      pick(await run.show('results', { consumer: 'deltas' }), ...ROW),
      pick(results, ...ROW),
    );
    const counted = ledger.filter(({ fate }) => fate === 'counted').length;
    assert.equal(
      results.reduce((sum, { n }) => sum + n, 0),
      counted,
    );
  }));

test('a run that is stopped and resumed anywhere writes the same rows', () =>
  check(50, settings, streams, firings, fc.nat(), async (given, events, firing, seed) => {
    const contract = contractFor(given, firing);
    const cut = seed % events.length;
    const whole = await runEvents(contract, events);
    const { store } = await runEvents(contract, events.slice(0, cut), { keepOpen: true });
    const resumed = await runEvents(contract, events.slice(cut), { store, firstPosition: cut + 1 });
    assert.deepEqual(
      pick(await resumed.show('panes'), ...ROW),
      pick(await whole.show('panes'), ...ROW),
    );
    const entry = ['ordinal', 'fate', 'watermark', 'held_by'];
    assert.deepEqual(
      pick(await resumed.show('ledger'), ...entry),
      pick(await whole.show('ledger'), ...entry),
    );
  }));

test('the portable expansion gives the rows and fates of the fast operator', () =>
  check(40, settings, streams, firings, async (given, events, firing) => {
    const contract = contractFor(given, firing);
    const fast = await runEvents(contract, events);
    const expanded = await runEvents(contract, events, { isExpanded: true });
    assert.deepEqual(
      pick(await expanded.show('panes'), ...ROW),
      pick(await fast.show('panes'), ...ROW),
    );
    assert.deepEqual(
      pick(await expanded.show('ledger'), 'fate'),
      pick(await fast.show('ledger'), 'fate'),
    );
  }));

import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { parseContract } from '../../dist/index.js';
import { Distribution, eventOfEntry, traceSetting, tune } from '../../dist/tools/index.js';
import { disorderedEvents, EVENT_FIELDS, runGraph, watermarkPolicies } from '../support/replay.js';

const GRID = { delaysMs: [0, 3, 17], latenessesMs: [0, 14] };

function contractOf(consumer, watermark, point = { delay_ms: 0, allowed_lateness_ms: 0 }) {
  const setting = {
    delay: `${point.delay_ms}ms`,
    allowedLateness: `${point.allowed_lateness_ms}ms`,
  };
  const consumers = { it: { key: 'key', where: { kind: 'sale' }, ...consumer, ...setting } };
  return parseContract(JSON.stringify({ events: EVENT_FIELDS, watermark, consumers }));
}

const plain = ({ t, a, p, kind, key, id }) => ({
  timeMs: t,
  arrivalMs: a,
  partition: p,
  key: kind === 'sale' ? key : null,
  id,
});
const feedOf = (events) => (take) => events.map(plain).forEach(take);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => (values.length > 0 ? Math.round(sum(values) / values.length) : null);
const withSales = disorderedEvents.filter((events) => events.some(({ kind }) => kind === 'sale'));

/** Checks each point of the grid against a run with its setting. */
function againstRuns(consumer, check) {
  const property = async (events, watermark) => {
    const report = await tune(contractOf(consumer, watermark).consumers[0], feedOf(events), GRID);
    assert.equal(report.frontier.length, 6);
    for (const point of report.frontier) {
      const contract = contractOf(consumer, watermark, point);
      const run = await runGraph(contract, events);
      assert.equal(point.too_late, run.counters.diverted);
      assert.equal(point.peak_open_windows, run.peakOpenWindows);
      check(point, run, contract.consumers[0]);
    }
  };
  const options = { seed: 11, numRuns: 40 };
  return fc.assert(fc.asyncProperty(withSales, watermarkPolicies, property), options);
}

test('every figure of the frontier, and every traced fate, equals a run with that setting', () =>
  againstRuns({ window: '10ms' }, (point, { tables, counters }, consumer) => {
    const onTime = tables.panes_it.filter(({ timing }) => timing === 'ON_TIME');
    assert.equal(point.first_pane_events, sum(onTime.map((row) => row.count)));
    assert.equal(point.mean_latency_ms, mean(onTime.map((row) => row.emitted_at - row.window_end)));
    assert.equal(point.late_accepted, counters.late_accepted);
    assert.equal(point.windows, tables.panes_it.filter((row) => row.status === 'final').length);
    assert.equal(point.duplicate, counters.duplicate);

    const setting = { delayMs: point.delay_ms, allowedLatenessMs: point.allowed_lateness_ms };
    const judged = traceSetting(consumer, setting, tables.ledger.map(eventOfEntry));
    assert.deepEqual(
      judged.map((one) => [one.outcome, one.route, one.watermarkMs, one.heldBy]),
      tables.ledger
        .filter(({ key }) => key !== null)
        .map((row) => [
          row.fate.replace('diverted', 'too_late'),
          row.route,
          row.watermark,
          row.held_by,
        ]),
    );
  }));

test('so does every figure for an absence consumer', () =>
  againstRuns({ absence: '6ms' }, (point, { tables }) => {
    const inState = (state) => tables.alert_versions.filter((row) => row.state === state);
    const isFalse = ({ key, last_seen, due }) =>
      tables.ledger.some((e) => e.key === key && e.event_time > last_seen && e.event_time <= due);
    assert.equal(point.alerts, inState('open').length);
    assert.equal(point.retracted, inState('retracted').length);
    assert.equal(point.false_alerts, inState('open').filter(isFalse).length);
    assert.equal(point.mean_latency_ms, mean(inState('open').map((r) => r.emitted_at - r.due)));
  }));

test('a run with any of the recommended settings meets the target', async () => {
  const grids = fc.constantFrom({}, { delaysMs: [0, 1] }, GRID);
  const property = async (events, target, grid) => {
    const consumer = { window: '10ms' };
    const [own] = contractOf(consumer, {}).consumers;
    const report = await tune(own, feedOf(events), { ...grid, target });
    const { recommendation: advice } = report;
    const allowed = (report.events * (100 - target)) / 100;
    const countersAt = async (delay_ms, allowed_lateness_ms) =>
      (await runGraph(contractOf(consumer, {}, { delay_ms, allowed_lateness_ms }), events))
        .counters;
    assert.ok((await countersAt(advice.delay_ms, advice.allowed_lateness_ms)).diverted <= allowed);
    assert.ok((await countersAt(0, advice.lateness_at_current_delay_ms)).diverted <= allowed);
    const aheadMs = advice.ahead_of_watermark_delay_ms;
    assert.ok((await countersAt(aheadMs, 0)).behind_watermark <= allowed);
    if (aheadMs > 0) assert.ok((await countersAt(aheadMs - 1, 0)).behind_watermark > allowed);
    if (!grid.delaysMs) assert.equal(advice.delay_ms, 0);
    const sooner = report.frontier.filter(({ delay_ms }) => delay_ms < advice.delay_ms);
    assert.ok(sooner.every(({ too_late }) => too_late > allowed));
  };
  await fc.assert(fc.asyncProperty(withSales, fc.constantFrom(80, 95, 100), grids, property), {
    seed: 3,
    numRuns: 30,
  });
});

test('percentiles are exact, and past the limit are at most 0.2% high', () => {
  const [exact, rounded] = [new Distribution(), new Distribution(100)];
  for (let step = 1; step <= 1000; step++) for (const one of [exact, rounded]) one.add(step * 1001);
  for (const [percent, value] of [
    [50, 500_500],
    [99.9, 999_999],
  ]) {
    assert.equal(exact.percentile(percent), value);
    assert.ok(rounded.percentile(percent) > value && rounded.percentile(percent) < value * 1.002);
  }
  assert.equal(rounded.percentile(100), 1_001_000);
});

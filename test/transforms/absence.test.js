import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { parseContract, readInput } from '../../dist/index.js';
import { noActivity, raiseDueAlerts, recordEvent } from '../../dist/model/index.js';
import { defineFlatMap, DirectJob, Pipeline, Root } from '../../dist/runners/index.js';
import { alertsOf } from '../../dist/transforms/index.js';
import { disorderedEvents, EVENT_FIELDS, runGraph, watermarkPolicies } from '../support/replay.js';
import { pick, runEvents } from '../support/run.js';

function contractOf(consumer, watermark = {}) {
  const events = EVENT_FIELDS;
  return parseContract(JSON.stringify({ events, watermark, consumers: { silent: consumer } }));
}

const versionsOf = ({ tables }) =>
  tables.alert_versions.map((row) => `${row.key} ${row.last_seen} v${row.version} ${row.state}`);

/** The rules as they are worded, keeping every event. It takes each watermark from the ledger. */
function versionsByTheBook(ledger, lastWatermarkMs, { gapMs, allowedLatenessMs }) {
  const [heard, alerts, versions] = [[], [], []];
  const change = (alert, state) => {
    Object.assign(alert, { state, version: alert.version + 1 });
    versions.push(`${alert.key} ${alert.t} v${alert.version} ${state}`);
  };
  const check = (watermarkMs) => {
    for (const { key, t } of heard) {
      const broken = heard.some((one) => one.key === key && one.t > t && one.t <= t + gapMs);
      const isKnown = alerts.some((alert) => alert.key === key && alert.t === t);
      if (watermarkMs <= t + gapMs || broken || isKnown) continue;
      alerts.push({ key, t, version: 0 });
      change(alerts.at(-1), 'open');
    }
    for (const alert of alerts.filter(({ state }) => state === 'open')) {
      const spoke = heard.some((one) => one.key === alert.key && one.t > alert.t + gapMs);
      if (spoke) change(alert, 'resolved');
    }
  };
  for (const { key, event_time: t, watermark, fate } of ledger) {
    const watermarkMs = watermark ?? -Infinity;
    check(watermarkMs);
    assert.equal(fate, watermarkMs >= t + gapMs + allowedLatenessMs ? 'diverted' : 'counted');
    if (fate !== 'counted') continue;
    for (const alert of alerts.filter((one) => one.key === key && one.state !== 'retracted')) {
      const dueMs = alert.t + gapMs;
      const isInside = t > alert.t && t <= dueMs;
      if (isInside && watermarkMs < dueMs + allowedLatenessMs) change(alert, 'retracted');
    }
    heard.push({ key, t });
    check(watermarkMs);
  }
  check(lastWatermarkMs);
  return versions;
}

const settings = fc.record({
  key: fc.constant('key'),
  absence: fc.constantFrom('1ms', '5ms', '12ms'),
  delay: fc.constantFrom('0', '4ms'),
  allowedLateness: fc.constantFrom('0', '1ms', '7ms', '30ms'),
});

test('alerts follow the rules as they are worded, on every path through the graph', async () => {
  const property = async (events, consumer, watermark) => {
    const contract = contractOf(consumer, watermark);
    const run = await runGraph(contract, events);
    const { ledger } = run.tables;
    const ends = ledger.flatMap((row) => [Math.min(row.event_time, row.clock), row.watermark ?? 0]);
    const expected = versionsByTheBook(ledger, Math.max(...ends), contract.consumers[0]).sort();
    assert.deepEqual(versionsOf(run).sort(), expected);
    const expanded = await runGraph(contract, events, { isExpanded: true });
    assert.deepEqual(versionsOf(expanded).sort(), expected);
  };
  await fc.assert(fc.asyncProperty(disorderedEvents, settings, watermarkPolicies, property), {
    seed: 5,
    numRuns: 120,
  });
});

test('a key that keeps speaking holds one period, and a settled silence leaves nothing', () => {
  const [held, rule] = [noActivity(), { gapMs: 5, allowedLatenessMs: 10 }];
  for (let timeMs = 0; timeMs <= 1000; timeMs += 5) recordEvent(held, timeMs, rule, assert.fail);
  assert.equal(held.periods.length, 1);
  recordEvent(held, 2000, rule, assert.fail);
  raiseDueAlerts(held, 2000, rule, () => {});
  assert.deepEqual(held, {
    periods: [{ firstMs: 2000, lastMs: 2000, alert: null, isSettled: false }],
    unraised: [2000],
  });
});

const minutesAgo = (minutes) => Date.now() - minutes * 60_000;

const collect = defineFlatMap('CollectAlerts', (_, context) => ({
  process: (row) => context.resource('alerts').push(`${row.key} ${row.state}`),
}));

/** The step as another runner hosts it, when that runner's watermark leaps to the end of time. */
async function alertsAtTheEnd(timesByKey, inputEnd = 'clock') {
  const contract = contractOf({ key: 'key', absence: '5m', delay: '1m' });
  const config = { contract, consumer: contract.consumers[0], runId: 'run', lineageId: 'lineage' };
  const pipeline = new Pipeline();
  const input = new Root(pipeline).apply(readInput());
  alertsOf(input, { ...config, shiftMs: 60_000, inputEnd }).apply(collect(null));
  const alerts = [];
  const job = await DirectJob.start(pipeline.getProto(), { resources: { alerts } });
  job.send({ kind: 'quiet', clockMs: Date.now() });
  for (const [key, timeMs] of Object.entries(timesByKey)) {
    job.send({ kind: 'element', value: { key, value: { timeMs } } });
  }
  await job.close('end of input');
  return alerts;
}

test("where the runner owns the watermark, a drain's timers raise only what is overdue", async () => {
  const times = { silent: minutesAgo(7), withinDelay: minutesAgo(5.5), speaking: minutesAgo(1) };
  assert.deepEqual(await alertsAtTheEnd(times), ['silent open']);
});

test('where the runner owns the watermark, the end of a file is not a silence', async () => {
  const times = { silent: minutesAgo(600), last: minutesAgo(590) };
  assert.deepEqual(await alertsAtTheEnd(times, times.last), ['silent open']);
});

test('stopping and resuming anywhere changes no alert', async () => {
  const property = async (events, consumer, watermark, cut) => {
    const written = { events: EVENT_FIELDS, watermark, consumers: { silent: consumer } };
    const whole = await runEvents(written, events);
    const { store } = await runEvents(written, events.slice(0, cut), { keepOpen: true });
    const resumed = await runEvents(written, events.slice(cut), { store, firstPosition: cut + 1 });
    const versions = async ({ show }) =>
      pick(await show('alert-versions'), 'key', 'last_seen', 'version', 'state', 'emitted_at');
    assert.deepEqual(await versions(resumed), await versions(whole));
  };
  const inputs = [disorderedEvents, settings, watermarkPolicies, fc.nat(30)];
  await fc.assert(fc.asyncProperty(...inputs, property), { seed: 8, numRuns: 20 });
});

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parseContract } from '../../dist/index.js';
import { workspace } from '../support/cli.js';
import { CASES, NEEDS_CASES } from './cases.js';

test("tune reproduces the lab's published delay sweep", NEEDS_CASES, (t) => {
  const space = workspace(t);
  const expected = JSON.parse(readFileSync(join(CASES, 'lab/mobile-expected.json'), 'utf8'));
  space.write('c.json', {
    events: { time: 'event_ms', arrival: 'arrival_ms', timeFormat: 'millis' },
    consumers: { total: { window: '10m', delay: '12m', allowedLateness: '8m' } },
  });
  const delays = expected.delay_sweep.map(({ delay }) => `${delay}m`).join();
  const input = join(CASES, 'lab/mobile-events.csv');
  const args = ['tune', 'c.json', '--input', input, '--delays', delays, '--format', 'json'];
  const { frontier, current } = JSON.parse(space.ok(args).stdout);
  assert.deepEqual(
    frontier.map((point) => [point.delay_ms / 60_000, point.too_late, point.first_pane_events]),
    expected.delay_sweep.map((point) => [point.delay, point.dropped, point.first_pane_events]),
  );
  // The lab flushes its last windows 15 s after its last arrival.
  for (const [index, { avg_pane_latency_min }] of expected.delay_sweep.entries()) {
    assert.ok(Math.abs(frontier[index].mean_latency_ms - avg_pane_latency_min * 60_000) <= 15_000);
  }
  assert.equal(current.first_pane_completeness, 0.7);
  assert.equal(current.late_accepted, expected.summary.corrections);
});

for (const [file, time, arrival, partition] of [
  ['lab/mobile-events.csv', 'event_ms', 'arrival_ms', undefined],
  ['flights/flights.csv', 'scheduled_departure', 'actual_departure', 'origin'],
  ['ooo-mobile/d-1.csv', 'S.Client.Detection.Time', 'S.Message.received.time', 'S.Device.ID'],
]) {
  test(`init proposes a contract for ${file}, and tune foretells its run`, NEEDS_CASES, (t) => {
    const space = workspace(t);
    const input = join(CASES, file);
    const proposal = space.ok(['init', input]).stdout;
    const { events } = parseContract(proposal);
    assert.deepEqual([events.time, events.arrival, events.partition], [time, arrival, partition]);
    const call = [space.write('c.yaml', proposal), '--input', input];
    const { current } = JSON.parse(space.ok(['tune', ...call, '--format', 'json']).stdout);
    space.ok(['run', ...call]);
    const [health] = space.show('health');
    assert.deepEqual(
      [health.rejected, health.diverted, health.late_accepted, health.peak_open_windows],
      [0, current.too_late, current.late_accepted, current.peak_open_windows],
    );
  });
}

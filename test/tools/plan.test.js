import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseContract } from '../../dist/index.js';
import { consumerFor, estimate, planOf, QUESTIONS } from '../../dist/tools/index.js';
import { workspace } from '../support/cli.js';
import { batchOf, contractOf, runEvents } from '../support/run.js';

const events = { time: 't', id: 'id' };

function plan(consumer) {
  const contract = contractOf({ events, consumers: { it: consumer } });
  return planOf(contract, contract.consumers[0], null);
}

test('a key holds 1 + (delay + lateness) / window windows, rounded up', () => {
  const held = (delay, allowedLateness) =>
    plan({ window: '1h', delay, allowedLateness }).windows_per_key;
  assert.deepEqual(
    [held(0, 0), held('4m', '10m'), held('30m', '30m'), held('1s', '1d')],
    [1, 2, 2, 26],
  );
});

test('the late path and the duty of the sink follow the consumer', () => {
  const deltas = plan({ window: '1h', delay: '4m', allowedLateness: '10m', sink: 'additive' });
  assert.equal(deltas.state_kept_ms, 14 * 60_000);
  assert.match(deltas.late_path.join('\n'), /4m.*ON_TIME.*\n.*14m.*the change.*\n.*diverted/);
  assert.match(deltas.sink, /^Add each row/);
  const drops = plan({ window: '1m', tooLate: 'drop' });
  assert.match(drops.late_path[1], /dropped/);
  assert.match(drops.sink, /^Overwrite/);
  const silent = plan({ absence: '5m', allowedLateness: '10m' });
  assert.match(silent.late_path.join('\n'), /10m.*retracts.*\n.*From 15m/);
});

test('the estimate scales a run of the sample up to a day', async () => {
  const hour = Array.from({ length: 3600 }, (_, id) => ({ id, k: id % 4, t: 1_767_225_600 + id }));
  const written = { events, consumers: { it: { key: 'k', window: '1m', allowedLateness: '5m' } } };
  const { contract, show } = await runEvents(written, hour);
  const [figures] = await estimate(contract, contract.consumers, [batchOf(hour).value]);
  const isNear = (value, expected) => Math.abs(value / expected - 1) < 0.01;
  assert.ok(isNear(figures.events_per_day, 86_400));
  assert.ok(isNear(figures.rows_per_day, 24 * (await show('panes')).length));
  assert.equal(figures.open_windows, (await show('health'))[0].peak_open_windows);
  assert.equal(figures.stored_bytes_per_day.dead_letters, 0);
});

test('every set of answers gives a valid consumer with that late path', () => {
  for (const [matters, state, tooLate, latenessMs] of [
    ['no', 'yes', 'drop', 0],
    ['n', 'n', 'drop', 0],
    ['yes', 'no', 'divert', 0],
    ['y', 'y', 'divert', 3_600_000],
    ['yes', '10m', 'divert', 600_000],
  ]) {
    for (const [sink, mode] of Object.entries({ overwrite: 'accumulating', add: 'discarding' })) {
      const settings = [matters, state, sink].map((answer, at) => QUESTIONS[at].read(answer));
      const [it] = parseContract(`events: {time: t}\n${consumerFor(settings)}`).consumers;
      assert.deepEqual([it.tooLate, it.allowedLatenessMs, it.mode], [tooLate, latenessMs, mode]);
    }
  }
});

test('plan takes its answers from a pipe, and refuses one that is wrong or missing', (t) => {
  const { ok, run } = workspace(t);
  assert.match(ok(['plan'], { input: 'Yes\r\n10m\r\nadd' }).stdout, /^consumers:.*sink: additive/s);
  for (const [input, message] of [
    ['maybe\n', /"maybe" does not answer .* yes or no/],
    ['yes\nyes\n', /No answer to "Does the sink/],
  ]) {
    const { status, stderr } = run(['plan'], { input });
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

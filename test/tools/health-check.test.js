import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LocalStore } from '../../dist/index.js';
import { checkHealth } from '../../dist/tools/index.js';
import { workspace } from '../support/cli.js';
import { runEvents } from '../support/run.js';

const MINUTE = 60_000;
const CONTRACT = {
  events: { time: 't', timeFormat: 'millis', partition: 'p' },
  consumers: { main: { window: '10ms' } },
};
const good = (count, t = 50) => Array.from({ length: count }, () => ({ t, p: 'A' }));

/** A store that is written, and checked, at chosen minutes of the wall clock. */
function history(t) {
  const store = new LocalStore(':memory:', 'create');
  let nowMs = 0;
  t.mock.method(Date, 'now', () => nowMs);
  return {
    store,
    run(minute, events, { contract = CONTRACT, keepOpen = true } = {}) {
      nowMs = (minute + 1) * MINUTE;
      return runEvents(contract, events, { store, keepOpen, firstPosition: minute * 1000 });
    },
    async check(minute, options) {
      nowMs = (minute + 1) * MINUTE;
      const problems = await checkHealth(store, options);
      return problems.map(({ check, message }) => `${check}: ${message}`).join('\n');
    },
  };
}

test('a share fails only above its limit, and only while it is recent', async (t) => {
  const { run, check } = history(t);
  await run(0, [...good(97), 'bad', { t: 1, p: 'A' }, { t: 2, p: 'A' }]);
  assert.match(await check(0), /^too_late: 2 of 100 events \(2%\)[^\n]*$/);
  assert.match(await check(0, { maxRejected: 0.5, maxTooLate: 2 }), /^rejected: 1 of 100[^\n]*$/);
  await run(61, good(5, 70));
  assert.equal(await check(61), '');
  assert.match(await check(61, { overMs: 120 * MINUTE }), /too_late: 2 of 105/);
});

test('a run that no longer writes has stalled, unless it finished', async (t) => {
  const { run, check } = history(t);
  await run(0, good(1));
  assert.equal(await check(14), '');
  assert.match(await check(16), /^stalled: The run was stopped 16m ago/);
  await run(20, good(1), { keepOpen: false });
  assert.equal(await check(999), '');
});

test('a watermark that stands still has stalled, and its holder is named', async (t) => {
  const { run, check } = history(t);
  await run(0, [{ t: 5, p: 'B' }, ...good(1)]);
  await run(20, good(1, 90));
  assert.match(await check(20), /^stalled: The watermark has not moved.*Partition "B" holds it/);
  await run(21, [{ t: 25, p: 'B' }]);
  assert.equal(await check(21), '');
});

test('where the runner gives no watermark, windows that never close have stalled', async (t) => {
  const { store, run, check } = history(t);
  const checkAsPortable = (minute) => {
    store.database.exec('UPDATE health_samples SET watermark = NULL, open_windows = NULL');
    return check(minute);
  };
  await run(0, good(1));
  await run(20, good(1));
  assert.match(await checkAsPortable(20), /^stalled: Events are counted, but no window has closed/);
  await run(21, good(1, 90));
  assert.equal(await checkAsPortable(21), '');
});

test('a consumer that was removed is not checked', async (t) => {
  const { run, check } = history(t);
  await run(0, good(1));
  await run(30, good(1), { contract: { ...CONTRACT, consumers: { next: { window: '10ms' } } } });
  assert.equal(await check(30), '');
  assert.match(await check(30, { consumer: 'main' }), /^stalled/);
});

test('show health --check prints the rows, and exits 1 on a problem', (t) => {
  const { write, ok, run } = workspace(t);
  ok([
    'run',
    write('c.json', CONTRACT),
    '--input',
    write('e.jsonl', [...good(9), { t: 1, p: 'A' }]),
  ]);
  const failed = run(['show', 'health', '--check', '--format', 'jsonl']);
  assert.equal(failed.status, 1);
  assert.equal(JSON.parse(failed.stdout).diverted, 1);
  assert.match(failed.stderr, /main: too_late: 1 of 10 events/);
  ok(['show', 'health', '--check', '--max-too-late', '10%']);
  assert.equal(run(['show', 'results', '--check']).status, 2);
});

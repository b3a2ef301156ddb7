import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { lockStore } from '../../dist/store/index.js';
import { jsonLines, workspace } from '../support/cli.js';
import { start } from '../support/kill.js';

const CONTRACT = {
  events: { time: 't', arrival: 'a', timeFormat: 'millis', id: 'id' },
  consumers: {
    counts: { window: '10ms' },
    silence: { absence: '1m' },
    totals: { window: '20ms', measures: { total: 'sum(v)' } },
  },
};
const event = (a, t) => ({ id: a, t, a, v: 7 });
/** The last is too late for both windows. */
const EVENTS = [event(100, 1), event(101, 50), event(102, 2)];

function prepared(t, contract = CONTRACT) {
  const space = workspace(t);
  space.write('c.json', contract);
  space.write('e.jsonl', EVENTS);
  const first = (consumer) => space.show('results', '--consumer', consumer)[0];
  return { ...space, firstWindows: () => [first('counts').count, first('totals').total] };
}

function live(t, { dir }) {
  const run = start(['run', 'c.json', '--input', '-', '--repair-every', '200ms'], { cwd: dir });
  t.after(() => run.child.kill('SIGKILL'));
  const said = (pattern) => run.until(String(pattern), () => pattern.test(run.stderr));
  return { run, said, send: (events) => run.child.stdin.write(jsonLines(events)) };
}

test('repair with no --consumer repairs each that has numbers', (t) => {
  const { ok, firstWindows } = prepared(t);
  ok(['run', 'c.json', '--input', 'e.jsonl']);
  const lines = ok(['repair', '--dry-run', '--format', 'csv']).stdout.trim().split('\n');
  assert.deepEqual(
    lines.map((line) => line.split(',')[0]),
    ['consumer', 'counts', 'totals'],
  );
  assert.deepEqual(firstWindows(), [1, 7]);
  const report = JSON.parse(ok(['repair', '--format', 'json']).stdout);
  assert.deepEqual([report.ok, ...report.consumers.map(({ counted }) => counted)], [true, 1, 1]);
  assert.deepEqual(firstWindows(), [2, 14]);
  assert.match(ok(['repair']).stdout, /No number of counts changes.*No number of totals/s);
  ok(['audit']);
});

test('a consumer that cannot be repaired fails the command, and the others are repaired', (t) => {
  const { ok, run, write, firstWindows } = prepared(t);
  ok(['run', 'c.json', '--input', 'e.jsonl']);
  const consumers = { ...CONTRACT.consumers, counts: { window: '5ms' } };
  const mended = write('mended.json', { ...CONTRACT, consumers });
  const { status, stderr } = run(['repair', '--rejected', '--contract', mended]);
  assert.equal(status, 1);
  assert.match(stderr, /counts was not repaired: /);
  assert.deepEqual(firstWindows(), [1, 14]);
  assert.equal(run(['repair', '--input', 'absent.jsonl']).status, 2);
});

test('--repair-every repairs beside a live run, and again at its end', async (t) => {
  const space = prepared(t);
  const { run, said, send } = live(t, space);
  send(EVENTS);
  await said(/Repair: Wrote 1 corrected version for totals/);
  assert.deepEqual(space.firstWindows(), [2, 14]);
  run.child.stdin.end(jsonLines([event(103, 3)]));
  assert.equal((await run.ended).status, 0, run.stderr);
  assert.deepEqual(space.firstWindows(), [3, 21]);
  space.ok(['audit']);
});

test('--repair-every applies a revision that moves an id, and later its deletion', async (t) => {
  const events = { ...CONTRACT.events, revision: 'a', deleted: 'v == 0' };
  const space = prepared(t, { ...CONTRACT, events });
  const totals = () => space.show('results', '--consumer', 'totals').map(({ total }) => total ?? 0);
  space.ok(['run', 'c.json', '--input', space.write('none.jsonl', ''), '--keep-open']);
  const { run, send } = live(t, space);
  send([event(100, 1), event(101, 2), event(102, 50)]);
  await run.until('a final window', () => totals().join() === '14');
  send([{ ...event(103, 51), id: 100, v: 1 }, event(104, 90)]);
  await run.until('the move', () => totals().join() === '7,8');
  run.child.stdin.end(jsonLines([{ ...event(105, 51), id: 100, v: 0 }]));
  assert.equal((await run.ended).status, 0, run.stderr);
  assert.deepEqual(totals(), [7, 7, 7]);
  space.ok(['audit']);
});

test('a repair that fails is reported, the run goes on, and the next takes its events', async (t) => {
  const space = prepared(t);
  space.ok(['run', 'c.json', '--input', 'e.jsonl', '--keep-open']);
  const release = lockStore(join(space.dir, 'latemark.db'), 'repair');
  const { run, said, send } = live(t, space);
  await said(/Another repair is using.*A repair failed/s);
  send([event(103, 3)]);
  await run.until('the event', () => space.show('health')[0].received === 4);
  release();
  await run.until('the repair', () => space.firstWindows().join() === '3,21');
  assert.equal((await run.stop()).status, 0, run.stderr);
});

test('a run whose last repair fails exits 1, and the same command then repairs', (t) => {
  const { dir, ok, run, firstWindows } = prepared(t);
  const command = ['run', 'c.json', '--input', 'e.jsonl', '--repair-every', '5m'];
  ok([...command.slice(0, -2), '--keep-open']);
  const release = lockStore(join(dir, 'latemark.db'), 'repair');
  const { status, stderr } = run(command);
  release();
  assert.equal(status, 1);
  assert.match(stderr, /The last repair failed/);
  ok(command);
  assert.deepEqual(firstWindows(), [2, 14]);
});

test('--repair-every is refused where it could repair nothing', (t) => {
  for (const [contract, flags, message] of [
    [{ ...CONTRACT, ledger: false }, [], /needs the ledger/],
    [{ ...CONTRACT, consumers: { silence: { absence: '1m' } } }, [], /raises alerts/],
    [CONTRACT, ['--runner', 'portable', '--job-endpoint', '127.0.0.1:1'], /latemark repair after/],
  ]) {
    const command = ['run', 'c.json', '--input', 'e.jsonl', '--repair-every', '5m', ...flags];
    const { status, stderr } = prepared(t, contract).run(command);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

import assert from 'node:assert/strict';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { generate } from '../../dist/sources/index.js';
import { jsonLines, workspace } from '../support/cli.js';
import { crashingAt, runOnSmallDisk, seeded, start } from '../support/kill.js';
import { assertSameRows, EVERY_PATH, stored, storedSoFar } from '../support/stored.js';

const RUN = ['run', 'contract.json', '--input', 'events.jsonl'];

/** A workspace whose `calm.db` holds an undisturbed run. */
function withCalmRun(t, events) {
  const space = workspace(t);
  const stream = [...generate({ stream: 'checkout', events, seed: 5 })];
  const spoiled = stream.map((event, at) => (at % 997 === 5 ? { ...event, value: '?' } : event));
  space.write('contract.json', EVERY_PATH);
  space.write('events.jsonl', spoiled);
  space.ok([...RUN, '--store', 'calm.db']);
  return { ...space, events: spoiled };
}

const received = async (space) => (await storedSoFar(space, 'health'))[0]?.received ?? 0;

test('after twenty kill -9s, a file gives the rows of an undisturbed run', async (t) => {
  const space = withCalmRun(t, 16_000);
  const random = seeded(20);
  const progress = new Set();
  for (let kill = 0; kill < 20; kill++) {
    // A run makes three commits before it reads. The first kills fall among those.
    const commits = kill < 3 ? kill : 3 + Math.floor(random() * 4);
    const point = `${commits}:${Math.floor(random() ** 2 * 80)}`;
    const options = { cwd: space.dir, ...crashingAt(point) };
    const { signal, stderr } = await start(RUN, options).ended;
    assert.equal(signal, 'SIGKILL', stderr);
    progress.add(await received(space));
  }
  assert.ok(progress.size >= 8, `the kills fell at only ${[...progress]}`);
  space.ok(RUN);
  await assertSameRows(space, 'latemark.db', 'calm.db');
  const [deltas] = await stored(space, 'health', { consumer: 'deltas' });
  for (const path of ['rejected', 'duplicate', 'late_accepted', 'diverted']) {
    assert.ok(deltas[path] > 0, path);
  }
});

test('SIGINT and SIGTERM stop cleanly; a second run is refused, and readers are not', async (t) => {
  const space = withCalmRun(t, 3000);
  const fromPipe = ['run', 'contract.json', '--input', '-'];
  for (const [part, signal] of ['SIGINT', 'SIGTERM'].entries()) {
    const run = start(fromPipe, { cwd: space.dir });
    t.after(() => run.child.kill('SIGKILL'));
    run.child.stdin.write(jsonLines(space.events.slice(part * 1000, part * 1000 + 1000)));
    await run.until('the events', async () => (await received(space)) === part * 1000 + 1000);

    const second = space.run(RUN);
    assert.equal(second.status, 1);
    assert.match(second.stderr, /Another run is using latemark\.db/);
    assert.equal(space.show('health')[0].state, 'running');

    assert.equal((await run.stop(signal)).status, 0);
    const [health] = await stored(space, 'health');
    assert.equal(health.state, 'stopped');
    assert.ok(health.open_windows > 0, 'nothing is finalised');
  }
  space.ok(fromPipe, { input: jsonLines(space.events.slice(2000)) });
  await assertSameRows(space, 'latemark.db', 'calm.db', ['source', 'position']);
});

test('a file that grows, even in mid-line, gives the rows of the whole file', async (t) => {
  const space = withCalmRun(t, 3000);
  const whole = readFileSync(join(space.dir, 'events.jsonl'));
  space.write('events.jsonl', whole.subarray(0, 100_003));
  assert.match(space.ok([...RUN, '--keep-open']).stderr, /has no end yet/);
  appendFileSync(join(space.dir, 'events.jsonl'), whole.subarray(100_003));
  space.ok([...RUN, '--keep-open']);
  assert.match(space.ok([...RUN, '--keep-open']).stdout, /Nothing changed/);
  space.ok(RUN);
  await assertSameRows(space, 'latemark.db', 'calm.db');

  assert.match(space.ok(RUN).stdout, /Nothing changed/);
  appendFileSync(join(space.dir, 'events.jsonl'), jsonLines(space.events.slice(0, 1)));
  const refused = space.run(RUN);
  assert.equal(refused.status, 2);
  for (const fix of ['--keep-open', 'repair --input', '--fresh']) {
    assert.ok(refused.stderr.includes(fix), fix);
  }
});

test('a full disk stops the run with a clear message, and it resumes', async (t) => {
  const space = withCalmRun(t, 8000);
  const counts = [];
  for (const kilobytes of [4, 200, 1200, 1800]) {
    const { status, stderr } = runOnSmallDisk(RUN, { cwd: space.dir, kilobytes });
    assert.equal(status, 1, stderr);
    assert.match(stderr, /latemark: Cannot write to latemark\.db: the disk is full.*Free some/);
    // On the smallest disk the store is never made.
    if (kilobytes > 4) assert.match(stderr, /resumes from it\.\n$/);
    counts.push(await received(space));
  }
  assert.ok(counts.at(-1) > 0, 'the disk filled in mid-run');
  space.ok(RUN);
  await assertSameRows(space, 'latemark.db', 'calm.db');
});

// A large file is read and written on other threads. A pipe is not, so it gives the expected rows.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { generate } from '../../dist/sources/index.js';
import { jsonLines, workspace } from '../support/cli.js';
import { LEAPING_CLOCK, runOnSmallDisk, start, until } from '../support/kill.js';
import { assertSameRows, EVERY_PATH, storedSoFar } from '../support/stored.js';

const EVENTS = 30_000;
const RUN = ['run', 'contract.json', '--input', 'events.jsonl'];

test('a large file survives a full disk, kill -9 and SIGINT', async (t) => {
  const space = workspace(t);
  const events = [...generate({ stream: 'checkout', events: EVENTS, seed: 5 })];
  const input = jsonLines(events.map((event) => ({ ...event, note: 'x'.repeat(500) })));
  assert.ok(input.length > 2 ** 24, 'large enough for threads');
  space.write('contract.json', EVERY_PATH);
  space.write('events.jsonl', input);
  space.ok(['run', 'contract.json', '--input', '-', '--store', 'calm.db'], { input });
  const received = async () => (await storedSoFar(space, 'health'))[0]?.received ?? 0;

  const full = runOnSmallDisk(RUN, { cwd: space.dir, kilobytes: 2000 });
  assert.equal(full.status, 1, full.stderr);
  assert.match(
    full.stderr,
    /latemark: Cannot write to latemark\.db: the disk is full.*resumes from it\.\n$/,
  );

  for (const signal of ['SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGINT']) {
    const before = await received();
    const run = start(RUN, { cwd: space.dir, ...LEAPING_CLOCK });
    t.after(() => run.child.kill('SIGKILL'));
    await until('a checkpoint', async () => run.hasEnded || (await received()) > before);
    const ended = await run.stop(signal);
    assert.equal(ended.signal ?? ended.status, signal === 'SIGKILL' ? signal : 0, ended.stderr);
    if (signal === 'SIGKILL') assert.ok((await received()) < EVENTS, 'killed in mid-run');
  }
  space.ok(RUN);
  await assertSameRows(space, 'latemark.db', 'calm.db', ['source', 'position']);
  space.ok(['audit']);
});

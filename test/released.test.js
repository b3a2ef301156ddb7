import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { LocalStore } from '../dist/index.js';
import { publicInterface } from './support/interface.js';
import {
  assertHolds,
  assertShows,
  PRINTED,
  released,
  releasedWorkspace,
  RESUME,
} from './support/released.js';

test('every released command, flag, export, contract key and route is offered', async () => {
  const offered = new Set(await publicInterface());
  const names = released('interface.txt').toString().trim().split('\n');
  assert.deepEqual(
    names.filter((name) => !offered.has(name)),
    [],
  );
});

test('a released store is read as it was, without being written', (t) => {
  const space = releasedWorkspace(t);
  assertShows(space, PRINTED.stored);
  const audit = JSON.parse(space.ok(['audit', '--no-record', '--format', 'json']).stdout);
  assertHolds(audit.consumers, PRINTED.audit.consumers);
  assert.match(space.ok(['repair', '--consumer', 'totals', '--dry-run']).stdout, /would write/);
});

test('a released store resumes and is repaired as the release would have done it', async (t) => {
  const space = releasedWorkspace(t);
  space.ok(RESUME);
  const repair = space.ok(['repair', '--consumer', 'totals', '--format', 'json']);
  assertHolds(JSON.parse(repair.stdout), PRINTED.repair, ['repair_id']);
  assertShows(space, PRINTED.finished, { isRepairedAgain: true });
  space.ok(['audit', '--input', 'first.csv', 'growing.jsonl']);

  const store = new LocalStore(join(space.dir, 'latemark.db'));
  t.after(() => store.close());
  for (const [view, columns] of Object.entries(PRINTED.views)) {
    const list = columns.map((column) => `"${column}"`).join();
    assert.ok(store.database.prepare(`SELECT ${list} FROM ${view}`).get(), view);
  }
});

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { workspace } from '../support/cli.js';
import { crashingAt, seeded, start } from '../support/kill.js';
import { assertRetail, retailReceipts, withRetail } from '../support/retail.js';
import { assertSameRows, storedSoFar } from '../support/stored.js';
import { startBigQuery } from './servers/bigquery.js';

function assertNothingMissing({ ok }, ...flags) {
  const { consumers } = JSON.parse(ok(['audit', '--format', 'json', ...flags]).stdout);
  assert.deepEqual(
    consumers.map((one) => one.reconciliation_error),
    [0, 0, 0],
  );
}

test('retail billing is right after eight kills and a repair', async (t) => {
  const space = workspace(t);
  const receipts = retailReceipts(9000);
  const run = withRetail(space, receipts);
  space.ok([...run, '--store', 'calm.db']);
  const random = seeded(8);
  const progress = new Set();
  for (let kill = 0; kill < 8; kill++) {
    const point = `${3 + Math.floor(random() * 3)}:${Math.floor(random() * 40)}`;
    const { signal, stderr } = await start(run, { cwd: space.dir, ...crashingAt(point) }).ended;
    assert.equal(signal, 'SIGKILL', stderr);
    progress.add((await storedSoFar(space, 'health'))[0]?.received);
  }
  assert.ok(progress.size >= 4, `the kills fell at only ${[...progress]}`);
  assert.match(space.ok(run).stderr, /takings: the totals lack [\d,]+ amendments/);
  await assertSameRows(space, 'latemark.db', 'calm.db');
  space.ok(['audit']);
  space.ok(['repair']);
  assertRetail(space.show('results'), receipts);
  assertNothingMissing(space, '--input', 'receipts.jsonl', '--contract', 'contract.yaml');
});

test('retail billing is right in BigQuery, repaired there', async (t) => {
  const server = await startBigQuery();
  t.after(() => server.stop());
  const space = workspace(t, server.env);
  const there = ['--bigquery', await server.createDataset()];
  const receipts = retailReceipts(80);
  space.ok([...withRetail(space, receipts), ...there]);
  const reasons = space.show('late', ...there).map(({ reason }) => reason);
  assert.deepEqual(new Set(reasons), new Set(['amendment', 'too_late']));
  space.ok(['repair', ...there]);
  assertRetail(space.show('results', ...there), receipts);
  assertNothingMissing(space, ...there);
});

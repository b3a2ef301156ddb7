import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertShows, PRINTED, released, releasedWorkspace, RESUME } from '../support/released.js';
import { startBigQuery } from './servers/bigquery.js';

/** Creates the release's tables and views with its own statements, and inserts its rows. */
async function restoreDataset(server) {
  const { name, statements, rows } = JSON.parse(released('dataset.json.gz'));
  const [project, dataset] = name.split('.');
  const post = async (path, body) => {
    const reply = await fetch(`${server.endpoint}/bigquery/v2/projects/${project}/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const { error, errors = [], insertErrors = [] } = await reply.json();
    assert.deepEqual([error, ...errors, ...insertErrors], [undefined]);
  };
  await server.createDataset(dataset);
  for (const query of statements) await post('queries', { query, useLegacySql: false });
  for (const [table, some] of Object.entries(rows).filter(([, { length }]) => length > 0)) {
    const body = { rows: some.map((json) => ({ json })) };
    await post(`datasets/${dataset}/tables/${table}/insertAll`, body);
  }
  return name;
}

test('a released dataset is read, resumed and repaired', async (t) => {
  const server = await startBigQuery();
  t.after(server.stop);
  const flags = ['--bigquery', await restoreDataset(server)];
  const space = releasedWorkspace(t, server.env);
  assertShows(space, PRINTED.inDataset, { flags });
  space.ok(['audit', '--no-record', ...flags]);

  space.ok([...RESUME, ...flags]);
  space.ok(['repair', '--consumer', 'totals', ...flags]);
  assertShows(space, PRINTED.finished, { flags, isRepairedAgain: true });
  space.ok(['audit', '--input', 'first.csv', 'growing.jsonl', ...flags]);
});

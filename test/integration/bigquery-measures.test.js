import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parse } from 'csv-parse/sync';
import { jsonLines, workspace } from '../support/cli.js';
import { pick } from '../support/run.js';
import { startBigQuery } from './servers/bigquery.js';

const CONTRACT = `
events: {time: t, id: id, revision: r, deleted: s == 'void'}
consumers:
  c:
    key: k
    window: 1h
    rolling: [3h]
    measures: {opening: first(x), closing: last(x), low: p1(x), high: p99(x), users: distinct(x), given: count(x)}
`;
const HUGE = `${'9'.repeat(29)}.999999999`;
const EVENTS = [
  { id: 'a=b', r: 1, t: '1969-12-31T22:10:00Z', x: `-${HUGE}` },
  { id: 'é', r: 1, t: '1969-12-31T22:10:00Z', x: '5' },
  { id: 'é', r: 2, t: '1969-12-31T22:10:00Z', x: '-0.000000001' },
  { id: 'gone', r: 1, t: '1969-12-31T23:59:59Z', x: '7' },
  { id: 'gone', r: 2, t: '1969-12-31T23:59:59Z', s: 'void' },
  { id: 'z', r: 1, t: '1970-01-01T00:00:00Z', x: HUGE },
].map((event) => ({ ...event, k: 'a' }));

test('extreme values before 1970 are measured and amended in BigQuery as they are locally', async (t) => {
  const server = await startBigQuery();
  t.after(() => server.stop());
  const space = workspace(t, server.env);
  space.write('contract.yaml', CONTRACT);
  space.write('events.jsonl', jsonLines(EVENTS));
  const stores = [
    ['--store', 'alone.db'],
    ['--bigquery', await server.createDataset()],
  ];
  const [local, remote] = stores.map((flags) => {
    space.ok(['run', 'contract.yaml', '--input', 'events.jsonl', ...flags]);
    space.ok(['repair', ...flags]);
    space.ok(['audit', '--input', 'events.jsonl', ...flags]);
    // CSV keeps every digit.
    return ['results', 'rolling'].map((report) => {
      const { stdout } = space.ok(['show', report, '--format', 'csv', ...flags]);
      const rows = parse(stdout, { columns: true });
      return pick(rows, 'opening', 'closing', 'low', 'high', 'users', 'given');
    });
  });
  assert.deepEqual(remote, local);
  const [results, rolling] = remote;
  const most = '999'.padEnd(29, '0');
  assert.deepEqual(results, [
    [`-${HUGE}`, '-0.000000001', `-${most}`, '-0.000000001', '2', '2'],
    ['', '', '', '', '0', '0'],
    [HUGE, HUGE, most, most, '1', '1'],
  ]);
  assert.deepEqual(rolling[2], [`-${HUGE}`, HUGE, '', '', '', '3']);
});

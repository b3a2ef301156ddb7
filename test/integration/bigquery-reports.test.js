import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { LocalStore, parseContract } from '../../dist/index.js';
import { BigQueryStore, parseDataset, schemaOf, typeOf } from '../../dist/store/index.js';
import { routesOf } from '../../dist/dashboard/routes.js';
import { serveJson } from '../support/bigquery.js';
import { jsonLines } from '../support/cli.js';
import { start } from '../support/kill.js';
import { forwardTo } from './faulty-proxy.js';
import { startBigQuery } from './servers/bigquery.js';
import { analyze } from './servers/zetasql.js';

// The measures are named after reserved words, and after aliases that a view might use.
const CONTRACT = `
events: {time: t, id: id, partition: gate, sequence: id, timeFormat: seconds}
consumers:
  totals:
    key: k
    window: 10s
    allowedLateness: 5s
    measures: {rows: count, ranked: sum(x), select: mean(x), parts: min(x), t: max(x), netSum: sum(x)}
  deltas: {key: k, window: 10s, allowedLateness: 5s, sink: additive, measures: {changes: sum(x)}}
  silent: {key: k, absence: 8s, allowedLateness: 5s}
`;
/** Event 4 revises the first window, and event 6 is too late for it. */
const EVENTS = [1, 2, 12, 3, 30, 4, 31].map((t, at) => ({
  id: at + 1,
  t,
  k: "it's",
  gate: 'g',
  x: `${at + 1}.1`,
}));
const IDS_AND_CLOCKS =
  /(^|_)(lineage|run|repair|audit|input)_id$|(written|visible|emitted)_at|^cursor$/;

const dir = mkdtempSync(join(tmpdir(), 'latemark-'));
let server, recorder, dataset;
before(async () => {
  writeFileSync(join(dir, 'contract.yaml'), CONTRACT);
  writeFileSync(join(dir, 'events.jsonl'), `${jsonLines(EVENTS)}not json\n`);
  server = await startBigQuery();
  recorder = await serveJson((request) => forwardTo(server.endpoint, request));
  dataset = await server.createDataset();
  await on('bigquery', 'run', 'contract.yaml', '--input', 'events.jsonl');
});
after(async () => {
  recorder.close();
  await server.stop();
  rmSync(dir, { recursive: true });
});

async function on(store, ...args) {
  const flags = store === 'local' ? [] : ['--bigquery', dataset];
  const env = { BIGQUERY_EMULATOR_HOST: recorder.endpoint };
  const { status, stdout, stderr } = await start([...args, ...flags], { cwd: dir, env }).ended;
  assert.equal(status, 0, `${args.join(' ')} on ${store}\n${stdout}${stderr}`);
  return stdout;
}

/** A command's JSON, which must be the same from both stores. */
async function onBoth(...args) {
  const answers = ['local', 'bigquery'].map(async (store) =>
    JSON.parse(await on(store, ...args, '--format', 'json'), (name, value) =>
      IDS_AND_CLOCKS.test(name) || name === 'story' ? undefined : value,
    ),
  );
  const [local, remote] = await Promise.all(answers);
  assert.deepEqual(remote, local, args.join(' '));
  return remote;
}

test('the dashboard reads the same from both stores', async (t) => {
  const local = new LocalStore(join(dir, 'latemark.db'));
  t.after(() => local.close());
  const remote = new BigQueryStore(parseDataset(dataset, recorder.endpoint));
  const [here, there] = [local, remote].map((store) =>
    routesOf({ label: '', store: async () => store, isMetered: true, refreshMs: 1 }),
  );
  for (const address of [
    'overview?',
    'results?consumer=totals&measure=select',
    'results?consumer=deltas&before=20000',
    "window?consumer=totals&measure=ranked&start=0&key=it's",
    'health?consumer=deltas',
    "late?consumer=deltas&search=it's",
    'rejected?consumer=deltas&search=json',
    'alerts?consumer=silent&search=it',
  ]) {
    const [path, search] = address.split('?');
    const read = (routes) => routes.get(`/api/${path}`)(new URLSearchParams(search));
    assert.deepEqual(await read(there), await read(here), address);
  }
});

test('audit, explain and repair give on BigQuery what they give locally', async () => {
  assert.equal((await onBoth('audit')).ok, true);
  const deltas = ['--consumer', 'deltas'];
  assert.equal((await onBoth('explain', ...deltas, '--id', '6')).found, true);
  await onBoth('repair', ...deltas);
  await onBoth('repair', '--consumer', 'totals');
  await onBoth('explain', ...deltas, '--key', "it's", '--at', '1970-01-01T00:00:05Z');

  const { rows } = await onBoth('show', 'results', '--to', '1970-01-01T00:00:10Z');
  assert.deepEqual(
    rows.map((row) => [row.status, row.ranked ?? row.changes, row.unrepaired]),
    Array(2).fill(['corrected', 13.4, 0]),
  );
  const corrections = await onBoth('show', 'corrections', ...deltas);
  assert.deepEqual(
    corrections.rows.map(({ cause }) => cause),
    ['late_event', 'repair'],
  );
  assert.equal((await onBoth('audit')).ok, true);
});

test("Google's analyzer accepts every statement that was sent, and the views have their types", () => {
  const sent = new Map();
  for (const { body } of recorder.requests.filter(({ body }) => body?.query)) {
    const types = (body.queryParameters ?? []).map((one) => [one.name, one.parameterType.type]);
    sent.set(body.query, { sql: body.query, params: Object.fromEntries(types) });
  }
  const statements = [...sent.values()];
  const [control, ...results] = analyze([{ sql: 'SELECT 1 AS partition' }, ...statements]);
  assert.match(control.error, /Syntax error/);
  const failures = results.flatMap(({ error }, at) => (error ? [error, statements[at].sql] : []));
  assert.deepEqual(failures, []);

  for (const { name, columns } of schemaOf(parseContract(CONTRACT)).views) {
    const at = statements.findIndex(({ sql }) => sql.includes(`VIEW \`${dataset}.${name}\``));
    const types = Object.entries(columns).map(([column, spec]) => [column, typeOf(spec)]);
    assert.deepEqual(results[at].columns, Object.fromEntries(types), name);
  }
});

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { showRows } from '../../dist/index.js';
import { BigQueryStore, parseDataset, schemaOf, selectAll } from '../../dist/store/index.js';
import { workspace } from '../support/cli.js';
import { COLUMNS, expectedRows, MEASURES, whole, written } from '../support/rolling.js';
import { contractOf, pick } from '../support/run.js';
import { startBigQuery } from './servers/bigquery.js';

let server;
before(async () => (server = await startBigQuery()));
after(() => server.stop());

// The emulator divides in floating point.
const EXACT = COLUMNS.filter((name) => name !== 'average');
const exactOf = (rows) => rows.map((row) => row.toSpliced(COLUMNS.indexOf('average'), 1));

const EVENTS = [-700, -30, -3, -2, 0, 1, 26, 27, 900].map((hours, at) => ({
  t: Date.parse('2026-03-29T01:00Z') + hours * 3_600_000,
  k: at % 3 ? 'a' : "b'",
  units: at === 4 ? null : whole(at * 7 - 20) + 1n,
}));

async function ran(space, dataset, consumers, events, ...flags) {
  const contract = { events: { time: 't' }, consumers };
  const input = space.write(`${events[0].t}.jsonl`, written(events));
  space.ok([
    'run',
    space.write('c.json', contract),
    '--input',
    input,
    '--bigquery',
    dataset,
    ...flags,
  ]);
  const store = await BigQueryStore.open(parseDataset(dataset, server.endpoint));
  return { store, contract: contractOf(contract) };
}

test('the view and show rolling give the rows of the events themselves', async (t) => {
  const shared = { key: 'k', measures: MEASURES, timeZone: 'Europe/Berlin' };
  const consumers = {
    hourly: { ...shared, window: '2h', rolling: ['6h', '1d'] },
    monthly: { ...shared, window: '1mo', offset: '4h', rolling: ['3mo'] },
  };
  const dataset = await server.createDataset();
  const { store, contract } = await ran(workspace(t, server.env), dataset, consumers, EVENTS);
  for (const consumer of contract.consumers) {
    const expected = exactOf(expectedRows(consumer, EVENTS));
    const shown = await showRows(store, 'rolling', { consumer: consumer.name });
    assert.deepEqual(pick(shown, ...EXACT), expected);
    const view = schemaOf(contract).views.find(({ name }) => name === `rolling_${consumer.name}`);
    assert.deepEqual(pick(await selectAll(store, view), ...EXACT).sort(), expected.sort());
  }
});

test('a measure added in mid-run is not added up short, and the view goes with its spans', async (t) => {
  const [space, dataset] = [workspace(t, server.env), await server.createDataset()];
  const main = { window: '1h', rolling: ['2h'], measures: { n: 'count' } };
  await ran(space, dataset, { main }, [EVENTS[2]], '--keep-open');
  main.measures.total = 'sum(x)';
  const { store } = await ran(space, dataset, { main }, [EVENTS[3]], '--keep-open');
  await ran(space, dataset, { main }, [EVENTS[6]], '--keep-open');
  assert.deepEqual(pick(await showRows(store, 'rolling'), 'n', 'total', 'status'), [
    [1, null, 'final'],
    [2, null, 'final'],
    [1, '1.000000001', 'final'],
  ]);
  delete main.rolling;
  await ran(space, dataset, { main }, [EVENTS[7]]);
  assert.equal(await store.has({ name: 'rolling_main' }), false);
});

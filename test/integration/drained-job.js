// Run beside a job service, whose address is the argument. Plays one script through the graph that
// Dataflow gets, without and then with a drain's marker, and prints what reached BigQuery.
import { fileURLToPath } from 'node:url';
import { buildPipeline, HORIZON_MS } from '../../dist/pipelines/index.js';
import { runJob } from '../../dist/runners/index.js';
import { bigQuerySink } from '../../dist/sinks/index.js';
import { readTestStream } from '../../dist/sources/index.js';
import {
  ALERT_VERSIONS,
  BigQueryStore,
  markDrain,
  newIdentity,
  panesTable,
  parseDataset,
  schemaOf,
  selectAll,
} from '../../dist/store/index.js';
import { batchOf, contractOf, pick } from '../support/run.js';
import { startBigQuery } from './servers/bigquery.js';

const HOUR_MS = 3_600_000;
const service = {
  endpoint: process.argv[2],
  workerProgram: fileURLToPath(new URL('../../dist/cli/worker.js', import.meta.url)),
};
const contract = contractOf({
  events: { time: 't' },
  watermark: { basis: 'arrival', delay: '4m' },
  consumers: { sales: { key: 'k', window: '1h' }, silent: { key: 'k', absence: '2h' } },
});
const nowMs = Date.now();
const events = [
  { k: 'backlog', t: nowMs - 5 * HOUR_MS },
  { k: 'current', t: nowMs },
];
// The stream's end sends the watermark to the end of time, as a drain does.
const steps = [{ watermarkMs: nowMs - 6 * HOUR_MS }, { batch: batchOf(events).value }];

const bigQuery = await startBigQuery();
Object.assign(process.env, bigQuery.env);
try {
  const dataset = parseDataset(await bigQuery.createDataset());
  const store = new BigQueryStore(dataset);
  await store.ensure(schemaOf(contract));
  const outcomes = {};
  for (const kind of ['unmarked', 'marked']) {
    const identity = newIdentity(contract);
    const { runId } = identity;
    if (kind === 'marked') await markDrain(store, { runId, jobId: 'job', draining: true });
    const pipeline = buildPipeline({
      contract,
      identity,
      read: readTestStream(steps),
      sink: bigQuerySink(dataset),
      profile: {
        kind: 'streaming',
        horizonMs: HORIZON_MS,
        ending: { by: 'drain', markersIn: dataset },
      },
    });
    await runJob(pipeline, service);
    const own = (table) => selectAll(store, table, { equals: { run_id: runId }, orderBy: ['key'] });
    outcomes[kind] = {
      rows: pick(await own(panesTable(contract.consumers[0])), 'key', 'count', 'status'),
      alerts: pick(await own(ALERT_VERSIONS), 'key', 'state'),
    };
  }
  console.log(JSON.stringify(outcomes));
} finally {
  await bigQuery.stop();
}

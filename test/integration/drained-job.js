// Run beside a job service, whose address is the argument. Plays one script through the graph that
// Dataflow gets, without and then with a drain's marker, and prints what reached BigQuery.
import { fileURLToPath } from 'node:url';
import { newIdentity } from '../../dist/store/identity.js';
import { HORIZON_MS } from '../../dist/pipelines/dataflow/support.js';
import { buildPipeline } from '../../dist/pipelines/graph.js';
import { runJob } from '../../dist/runners/portable/run-job.js';
import { ALERT_VERSIONS } from '../../dist/store/alerts.js';
import { parseDataset } from '../../dist/store/bigquery/dataset.js';
import { bigQuerySink } from '../../dist/sinks/bigquery.js';
import { BigQueryStore } from '../../dist/store/bigquery/store.js';
import { markDrain } from '../../dist/store/drain-markers.js';
import { schemaOf } from '../../dist/store/schema.js';
import { selectAll } from '../../dist/store/select.js';
import { panesTable } from '../../dist/store/panes.js';
import { readTestStream } from '../../dist/sources/test-stream.js';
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
      watermark: 'runner',
      horizonMs: HORIZON_MS,
      mayBeDrained: true,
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

import assert from 'node:assert/strict';
import { identityOfNewJob } from '../../dist/pipelines/dataflow/new-job.js';
import { buildPipeline } from '../../dist/pipelines/graph.js';
import { audit } from '../../dist/tools/audit/audit.js';
import { readInput } from '../../dist/runners/direct/input.js';
import { DirectJob } from '../../dist/runners/direct/job.js';
import { catalogRows, readCatalog } from '../../dist/store/catalog.js';
import { markDrain } from '../../dist/store/drain-markers.js';
import { packBlock, unpackBlock } from '../../dist/store/sqlite/ledger-blocks.js';
import { LocalStore } from '../../dist/store/sqlite/store.js';
import { schemaOf } from '../../dist/store/schema.js';
import { HOSTED_SINK } from '../../dist/sinks/write.js';
import { batchOf, contractOf } from './run.js';

/** One consumer, `c`, with windows of 10 ms over events like `{id, t, k, x}`. */
export function smallContract(consumer = {}, { events, ...more } = {}) {
  return {
    events: { time: 't', id: 'id', timeFormat: 'millis', ...events },
    consumers: {
      c: { key: 'k', window: '10ms', measures: { n: 'count', total: 'sum(x)' }, ...consumer },
    },
    ...more,
  };
}

/** Events as the `input` of an audit or a repair. */
export const inputOf = (events) => () => [batchOf(events).value];

export const failedChecks = ({ checks }) =>
  checks.filter((check) => !check.ok).map(({ name }) => name);

/** Audits a store that must pass. Returns the first consumer's summary, with the checks by name. */
export async function audited(store, options) {
  const { checks, consumers } = await audit(store, options);
  assert.deepEqual(
    checks.filter((check) => !check.ok),
    [],
  );
  return {
    ...consumers[0],
    checks: Object.fromEntries(checks.map((check) => [check.name, check])),
  };
}

/** Replaces each block of the local ledger with what `edit` makes of its entries. */
export function editLedger({ database }, edit) {
  const update = database.prepare('UPDATE ledger_blocks SET entries = ?, block = ? WHERE _row = ?');
  for (const stored of database.prepare('SELECT * FROM ledger_blocks').all()) {
    const { entries, block } = packBlock(edit(unpackBlock(stored)));
    update.run(entries, block, stored._row);
  }
}

/**
 * A store whose jobs run the portable graph, as on Dataflow. A job's step is an event, or a number
 * that the watermark moves to; a job whose last step is an event is drained. `settle` lets the
 * minutes pass for which a live job's rows are not trusted to be complete.
 */
export function jobLineage(t, written) {
  t.mock.timers.enable({ apis: ['Date'], now: Date.now() });
  const store = new LocalStore(':memory:', 'create');
  const settle = () => t.mock.timers.tick(180_000);
  const job = (steps) => (settle(), runJob(store, written, steps));
  return { store, job, settle };
}

async function runJob(store, written, steps) {
  const contract = contractOf(written);
  await store.ensure(schemaOf(contract));
  const catalog = await readCatalog(store);
  const identity = identityOfNewJob(catalog, { contract, source: 'test', fresh: false });
  const { runId } = identity;
  const run = { runId, attempt: 1, runner: 'dataflow', source: 'test', contract, identity };
  for (const { table, rows } of catalogRows(catalog, run)) await store.append(table, rows);
  const isDrained = typeof steps.at(-1) !== 'number';
  if (isDrained) await markDrain(store, { runId, jobId: 'job', draining: true });
  const graph = { contract, identity, read: readInput(), sink: HOSTED_SINK, mayBeDrained: true };
  const pipeline = buildPipeline({ ...graph, watermark: 'scripted' });
  const resources = { sink: store.writer, store };
  const job = await DirectJob.start(pipeline, { resources, fastPaths: false });
  job.send({ kind: 'quiet', clockMs: 1000 });
  steps.forEach((step, at) =>
    job.send(
      typeof step === 'number' ? { kind: 'watermark', progressMs: step } : batchOf([step], at + 1),
    ),
  );
  await job.close('end of input');
  store.writer.commit();
}

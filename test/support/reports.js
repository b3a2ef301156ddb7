import assert from 'node:assert/strict';
import { LocalStore } from '../../dist/index.js';
import { markDrain, packBlock, unpackBlock } from '../../dist/store/index.js';
import { audit } from '../../dist/tools/index.js';
import { batchOf, contractOf } from './run.js';
import { startStreamingJob } from './streaming.js';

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
  const job = await startStreamingJob(store, contractOf(written));
  const isDrained = typeof steps.at(-1) !== 'number';
  if (isDrained) await markDrain(store, { runId: job.run.runId, jobId: 'job', draining: true });
  job.clock(1000);
  steps.forEach((step, at) =>
    typeof step === 'number' ? job.watermark(step) : job.send(batchOf([step], at + 1)),
  );
  await job.end();
}

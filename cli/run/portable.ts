import { isWindowed, type Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { plural } from '../../model/text.js';
import { filesInput, runPortably } from '../../pipelines/portable/run.js';
import type { PipelineOptions } from '../../runners/portable/job-client.js';
import { checkReachable } from '../../runners/portable/run-job.js';
import { localSink } from '../../sinks/sqlite.js';
import { sizeOf } from '../../sources/files/batches.js';
import { LocalStore } from '../../store/sqlite/store.js';
import { jobServiceOf } from '../common/job-service.js';
import { datasetOf } from '../common/open-store.js';
import { printLines } from '../common/output.js';
import { readContract } from '../common/read-contract.js';
import { note, warn } from '../common/terminal.js';
import { refuseIfAllRejected } from './all-rejected.js';
import type { RunArgs } from './options.js';
import { summaryLines } from './summary.js';

const ON_DIRECT = 'Leave it out, or use the direct runner.';

/** Flags that a portable runner cannot honour, and the way forward. */
const REFUSED_FLAGS: Record<string, string> = {
  subscription: 'Read Pub/Sub on the direct runner, or on Dataflow with latemark submit.',
  'keep-open': `It finalises every window at the end of the files. ${ON_DIRECT}`,
  abandon: `It resumes nothing. ${ON_DIRECT}`,
  'max-open-windows': `It manages its own state. ${ON_DIRECT}`,
  'max-partitions': `It tracks no partitions. ${ON_DIRECT}`,
  'metrics-port': `It serves its own metrics. ${ON_DIRECT}`,
};

export async function runPortable(args: RunArgs): Promise<void> {
  const contract = readContract(args.contract);
  refuseFlags(args);
  const input = await filesInput({ contract, paths: args.input!, changedFiles: args.changedFiles });
  const service = jobServiceOf(args);
  // Before the store has a run, which the next attempt would need --fresh to get past.
  await checkReachable(service);
  note(batchNotice(contract));
  service.options = { ...batchOptions(args), ...service.options };
  const { store, sink } = await openDestination(args);
  try {
    const fresh = args.fresh !== undefined;
    const { health, counters } = await runPortably({
      contract,
      input,
      store,
      sink,
      service,
      fresh,
    });
    service.log?.(`Beam counters: ${JSON.stringify(counters)}`);
    await printLines(summaryLines(health));
    await refuseIfAllRejected(store, health);
    const rejected = Math.max(...health.map((row) => row.rejected));
    if (rejected > 0)
      warn(`${plural(rejected, 'input')} could not be used. See: latemark show rejected`);
  } finally {
    await store.close();
  }
}

function batchOptions({ parallelism, pipelineOption }: RunArgs): PipelineOptions {
  // Flink stages that feed each other as they run can deadlock on their worker's data channel.
  const options: PipelineOptions = { execution_mode_for_batch: 'BATCH_FORCED' };
  // Keeps the workers from one stage to the next. A streaming job's retry would get the dead one.
  if (pipelineOption?.streaming !== 'true') options.environment_cache_millis = '10000';
  if (parallelism === undefined) return options;
  return {
    ...options,
    parallelism: String(parallelism),
    sdk_worker_parallelism: String(parallelism),
  };
}

async function openDestination(args: RunArgs) {
  const dataset = datasetOf(args);
  if (!dataset) return { store: new LocalStore(args.store, 'create'), sink: localSink(args.store) };
  const { BigQueryStore } = await import('../../store/bigquery/store.js');
  const { bigQuerySink } = await import('../../sinks/bigquery.js');
  const limits = { maxBytesBilled: args['max-bytes-billed'] };
  return {
    store: await BigQueryStore.open(dataset, 'create', limits),
    sink: bigQuerySink(dataset),
  };
}

function refuseFlags(args: RunArgs): void {
  const refusal = (what: string, advice: string) =>
    new UsageError(`A portable runner cannot honour ${what}. ${advice}`);
  for (const [flag, advice] of Object.entries(REFUSED_FLAGS)) {
    if (args[flag]) throw refusal(`--${flag}`, advice);
  }
  if (args.fresh?.length)
    throw refusal('--fresh NAME', 'It resumes nothing: use --fresh with no name.');
  if (!args.input?.length) throw new UsageError('Name the events: --input FILE.');
  const pipe = args.input.find((path) => sizeOf(path) === undefined);
  if (pipe !== undefined) {
    throw refusal(`--input ${pipe}`, 'Its workers cannot read a pipe. Save the events to a file.');
  }
}

/** Names the contract's settings that have nothing to act on in a batch. */
function batchNotice({ consumers }: Contract): string {
  const settings = consumers.flatMap((consumer) => [
    consumer.watermark.delayMs > 0 && 'delay',
    consumer.watermark.idleAfterMs !== undefined && 'idleAfter',
    consumer.allowedLatenessMs > 0 && 'allowedLateness',
    consumer.tooLate !== 'divert' && 'tooLate',
    isWindowed(consumer) && consumer.early !== undefined && 'earlyEvery',
  ]);
  const idle = [...new Set(settings.filter(Boolean))];
  const effect = idle.length > 0 ? ` With no effect here: ${idle.join(', ')}.` : '';
  return `Nothing is late in a bounded file: this runner reads all of it, then gives each window one final row.${effect} To replay arrivals, use the direct runner.`;
}

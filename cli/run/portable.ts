import { byKind, type Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { doubtWarnings } from '../../formats/events/doubts.js';
import { choosingFlag, connectorOf, CONNECTORS } from '../../pipelines/connectors.js';
import { runPortably } from '../../pipelines/portable/run.js';
import type { PipelineOptions } from '../../runners/portable/job-client.js';
import { checkReachable } from '../../runners/portable/run-job.js';
import { bigQuerySink } from '../../sinks/bigquery.js';
import { localSink } from '../../sinks/sqlite.js';
import type { SinkSpec } from '../../sinks/write.js';
import type { Store } from '../../store/store.js';
import { jobServiceOf } from '../common/job-service.js';
import { datasetOf, withStore } from '../common/open-store.js';
import { freshOf } from '../common/options.js';
import { printLines } from '../common/output.js';
import { readContract } from '../common/read-contract.js';
import { note, warn } from '../common/terminal.js';
import { refuseIfAllRejected } from './all-rejected.js';
import type { RunArgs } from './options.js';
import { runSummaryLines } from './summary.js';
import { amendmentsIn, amendmentWarnings, rejectedWarning } from './warnings.js';

const ON_DIRECT = 'Leave it out, or use the direct runner.';

/** Flags that a portable runner cannot honour, and the way forward. */
const REFUSED_FLAGS: Record<string, string> = {
  'keep-open': `It finalises every window at the end of the files. ${ON_DIRECT}`,
  'max-open-windows': `It manages its own state. ${ON_DIRECT}`,
  'max-partitions': `It tracks no partitions. ${ON_DIRECT}`,
  'repair-every': 'Its rows come at the end. Run latemark repair after it.',
  'metrics-port': `It serves its own metrics. ${ON_DIRECT}`,
};

export async function runPortable(args: RunArgs): Promise<void> {
  const contract = readContract(args.contract);
  refuseFlags(args);
  const offered = CONNECTORS.filter((one) => !(choosingFlag(one) in one.refusedWhenPortable));
  const input = await connectorOf(args, offered).portableRead(args, contract);
  const profile = { kind: 'batch', lastProgressMs: input.lastProgressMs! } as const;
  const service = jobServiceOf(args);
  // Before the store has a run, which the next attempt would need --fresh to get past.
  await checkReachable(service);
  note(batchNotice(contract, args));
  service.options = { ...batchOptions(args), ...service.options };
  const job = { contract, input, profile, service, sink: sinkOf(args), fresh: freshOf(args) };
  const runInto = async (store: Store) => {
    const { health, counters } = await runPortably({ ...job, store });
    service.log?.(`Beam counters: ${JSON.stringify(counters)}`);
    await printLines(runSummaryLines(health));
    await refuseIfAllRejected(store, health);
    for (const warning of doubtWarnings(contract, counters, health)) warn(warning);
    for (const warning of rejectedWarning(health)) warn(warning);
    for (const warning of amendmentWarnings(await amendmentsIn(store, contract))) warn(warning);
  };
  await withStore(args, runInto, 'create');
}

function batchOptions({ parallelism, pipelineOption }: RunArgs): PipelineOptions {
  // Flink stages that feed each other as they run can deadlock on their worker's data channel.
  const options: PipelineOptions = { execution_mode_for_batch: 'BATCH_FORCED' };
  // Keeps the workers from one stage to the next. A streaming job's retry would get the dead one.
  if (pipelineOption?.streaming !== 'true') options.environment_cache_millis = '10000';
  if (parallelism) options.parallelism = options.sdk_worker_parallelism = String(parallelism);
  return options;
}

function sinkOf(args: RunArgs): SinkSpec {
  const dataset = datasetOf(args);
  return dataset ? bigQuerySink(dataset) : localSink(args.store);
}

function refuseFlags(args: RunArgs): void {
  const refusal = (what: string, advice: string) =>
    new UsageError(`A portable runner cannot honour ${what}. ${advice}`);
  const refused = [...CONNECTORS.map((one) => one.refusedWhenPortable), REFUSED_FLAGS];
  for (const [flag, advice] of refused.flatMap((flags) => Object.entries(flags))) {
    if (args[flag]) throw refusal(`--${flag}`, advice!);
  }
  if (args.fresh?.length)
    throw refusal('--fresh NAME', 'It resumes nothing: use --fresh with no name.');
}

/** Names the settings that have nothing to act on in a batch. */
function batchNotice({ consumers }: Contract, { sort }: RunArgs): string {
  const settings = consumers.flatMap((consumer) => [
    consumer.watermark.delayMs > 0 && 'delay',
    consumer.watermark.idleAfterMs !== undefined && 'idleAfter',
    consumer.allowedLatenessMs > 0 && 'allowedLateness',
    consumer.tooLate !== 'divert' && 'tooLate',
    byKind(consumer, { window: ({ early }) => early && 'earlyEvery', absence: () => undefined }),
  ]);
  const idle = [...new Set([...settings, sort === true && '--sort'].filter(Boolean))];
  const effect = idle.length > 0 ? ` With no effect here: ${idle.join(', ')}.` : '';
  return `Nothing is late in a bounded file: this runner reads all of it, then gives each window one final row.${effect} To replay arrivals, use the direct runner.`;
}

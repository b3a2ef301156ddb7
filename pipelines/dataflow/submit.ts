import { changesText, refusedChanges } from '../../contract/changes.js';
import type { Contract } from '../../contract/contract.js';
import { messageOf, RunError, UsageError } from '../../contract/errors.js';
import { stateOf, type DataflowApi, type DataflowJob } from '../../runners/dataflow/api.js';
import { createJob } from '../../runners/dataflow/job-service.js';
import { pipelineOptionsOf, type JobSettings } from '../../runners/dataflow/options.js';
import { beamPython } from '../../runners/dataflow/python.js';
import { onWorkers } from '../../runners/portable/environment.js';
import type { proto } from '../../runners/sdk.js';
import { bigQuerySink } from '../../sinks/bigquery.js';
import type { PortableRead } from '../../sources/connector.js';
import type { Dataset } from '../../store/bigquery/dataset.js';
import type { BigQueryStore } from '../../store/bigquery/store.js';
import { catalogRows, readCatalog, type Catalog } from '../../store/catalog.js';
import { newId, type RunIdentity } from '../../store/identity.js';
import { schemaOf } from '../../store/schema.js';
import { LINEAGES, RUNS } from '../../store/tables.js';
import { buildPipeline } from '../graph.js';
import type { Fresh } from '../lineage.js';
import { labelsOf, runOf } from './job-labels.js';
import { identityOfNewJob, RUNNER } from './new-job.js';
import { HORIZON_MS } from './support.js';

export interface Submission {
  contract: Contract;
  input: PortableRead;
  dataset: Dataset;
  settings: JobSettings;
  fresh: Fresh;
}

export interface SubmitContext {
  api: DataflowApi;
  store: BigQueryStore;
  /** An interpreter that has Beam. Default: one that is set up on first use. */
  python?: string;
  say: (message: string) => void;
}

const NO_CATALOG: Catalog = { runs: [], consumers: [] };

/** The graph as Dataflow gets it. Building it needs no network. */
export function dataflowPipeline(submission: Submission, identity: RunIdentity): proto.Pipeline {
  const { contract, input, dataset, settings } = submission;
  const ending = { by: 'drain', markersIn: dataset } as const;
  const profile = { kind: 'streaming', horizonMs: HORIZON_MS, ending } as const;
  const sink = bigQuerySink(dataset);
  const pipeline = buildPipeline({ contract, identity, profile, read: input.read, sink });
  return onWorkers(pipeline, { image: settings.image });
}

/** Prepares the destination, then starts or updates the job. Returns the job's and run's ids. */
export async function submitJob(submission: Submission, context: SubmitContext) {
  const { contract, settings } = submission;
  const { api, store, say } = context;
  const source = submission.input.label;
  const active = await api.find(settings.jobName);
  if (active && !settings.update) throw nameTaken(active);
  const catalog = (await store.hasTables()) ? await readCatalog(store) : NO_CATALOG;
  const { identity, attempt } = settings.update
    ? replacementOf(active, submission, catalog, store.label)
    : { identity: identityOfNewJob(catalog, { ...submission, source }), attempt: 1 };
  const run = { runId: identity.runId, attempt, runner: RUNNER, source, contract, identity };
  const pipeline = dataflowPipeline(submission, identity);
  const python = context.python ?? (await beamPython(say));

  const { runs, lineages } = catalogRows(catalog, run);
  await store.ensure(schemaOf(contract));
  await store.append(RUNS, runs);
  const labels = [...settings.labels, ...labelsOf(run)];
  const jobId = await createJob(python, pipeline, pipelineOptionsOf({ ...settings, labels }));
  // Last, since a new lineage hides the old one: a job that Dataflow refused must hide nothing.
  await store.append(LINEAGES, lineages).catch((cause) => {
    throw new RunError(
      `${messageOf(cause)}\nThe job ${jobId} has started, but the views do not show its rows yet. Once it is running, submit again with --update.`,
      { cause },
    );
  });
  return { jobId, runId: run.runId };
}

function nameTaken(job: DataflowJob): UsageError {
  const advice =
    stateOf(job) === 'running'
      ? 'Add --update to replace it, or stop it first with `latemark drain`.'
      : 'Wait for it, then submit again.';
  return new UsageError(`The job ${job.name} (${job.id}) is ${stateOf(job)}. ${advice}`);
}

/** An update carries on the same run, since the panes' indexes carry on too. */
function replacementOf(
  job: DataflowJob | undefined,
  { contract, input, settings }: Submission,
  catalog: Catalog,
  storeLabel: string,
) {
  if (!job) {
    throw new UsageError(
      `No active job is named ${settings.jobName}. Check --job-name and --region, or leave out --update.`,
    );
  }
  if (stateOf(job) !== 'running') throw nameTaken(job);
  const before = runOf(job, catalog, storeLabel);
  if (before.source !== input.label) {
    throw new UsageError(
      `The job reads ${before.source}, and an update cannot change that. Stop it with \`latemark drain\`, then submit with --fresh.`,
    );
  }
  const changed = refusedChanges('update', before.contract, contract, Date.now());
  if (changed.length > 0) {
    throw new UsageError(
      `The running job's state does not fit a change to ${changesText(changed)}. Stop it with \`latemark drain\`, then submit without --update.`,
    );
  }
  const { runId, consumers } = before.identity;
  const all = contract.consumers.map(({ name }) => {
    const identity = Object.hasOwn(consumers, name) ? consumers[name]! : { lineageId: newId() };
    return [name, identity] as const;
  });
  const newest = catalog.runs.findLast((run) => run.runId === runId)!;
  return { identity: { runId, consumers: Object.fromEntries(all) }, attempt: newest.attempt + 1 };
}

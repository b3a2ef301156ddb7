import type { Contract } from '../contract/contract.js';
import { UsageError } from '../contract/errors.js';
import type { RunIdentity } from '../contract/identity.js';
import { readInput } from '../runners/direct/input.js';
import type { Limits } from '../runners/direct/operator.js';
import { DirectRunner } from '../runners/direct/runner.js';
import { catalogRows, readCatalog, type Catalog } from '../sinks/catalog.js';
import { lockStore } from '../sinks/local/lock.js';
import type { LocalStore } from '../sinks/local/store.js';
import { schemaOf } from '../sinks/schema.js';
import type { RowSink } from '../sinks/store.js';
import type { Row } from '../sinks/relation.js';
import { DEAD_LETTERS } from '../sinks/tables.js';
import { HOSTED_SINK } from '../sinks/write.js';
import type { Source } from '../sources/source.js';
import { Checkpointer, savedRunIn, sourceScope } from './checkpointer.js';
import { buildPipeline, scopeOf, type GraphOptions } from './graph.js';
import type { ConsumerHealth, RunState } from './health.js';
import { planStart, type Fresh, type Start } from './resume.js';

export interface RunObserver {
  /** Before anything of the run is written. It may refuse the run by throwing. */
  onStart?(run: {
    contract: Contract;
    identity: RunIdentity;
    isResumed: boolean;
  }): Promise<void> | void;
  /** After each commit. The source is not read until it resolves. */
  onCheckpoint?(health: readonly ConsumerHealth[]): Promise<void> | void;
  /** Set if `onCheckpoint` does not read the store, which may then lag behind it. */
  readonly ignoresStore?: boolean;
  /** After the last commit, even of a run that had nothing to do. */
  onEnd?(): Promise<void> | void;
}

export interface LocalRunOptions extends Partial<Limits> {
  contract: Contract;
  store: LocalStore;
  source: Source;
  fresh?: Fresh;
  /** Leaves windows open at the end of input, for a later run to continue. */
  keepOpen?: boolean;
  /** Stops the run at a checkpoint, finalising nothing. */
  stop?: AbortSignal;
  observers?: readonly RunObserver[];
  /** Default: tracked. */
  watermark?: 'tracked' | 'scripted';
  /** Runs the portable expansion of the graph in place of the direct runner's fast operators. */
  isExpanded?: boolean;
}

export interface RunResult {
  /** `unchanged`: the run had read all of this input before. */
  state: Exclude<RunState, 'running'> | 'unchanged';
  identity: RunIdentity;
  health: ConsumerHealth[];
  /** The dead letter that stopped a consumer with `tooLate: fail`. */
  failure?: Row;
}

/** Runs a contract on the direct runner, resuming the store's run if it has one. */
export async function runLocally(options: LocalRunOptions): Promise<RunResult> {
  const { contract, store, source, fresh = false, keepOpen = false, observers = [] } = options;
  const release = store.isInMemory ? undefined : lockStore(store.label, 'run');
  try {
    await store.ensure(schemaOf({ ...contract, consumers: [] }));
    const catalog = await readCatalog(store);
    const request = { contract, source: source.label, fresh, storeLabel: store.label };
    const start = planStart(request, savedRunIn(store.writer), catalog);
    const { run, isResumed } = start;
    await source.restore(isResumed ? [...store.writer.entries(sourceScope(source))] : []);
    if (run.isFinalised && source.hasNewInput()) {
      throw new UsageError(
        `The run in ${store.label} is finalised, so new input would change final numbers. Use repair --input to add it as corrections, or --fresh to start again; --keep-open leaves a run open for later files.`,
      );
    }
    for (const observer of observers) await observer.onStart?.({ ...run, isResumed });
    const isUnchanged = isResumed && !source.hasNewInput() && (run.isFinalised || keepOpen);
    const result: RunResult = isUnchanged
      ? { state: 'unchanged', identity: run.identity, health: [] }
      : await execute(options, start, catalog);
    for (const observer of observers) await observer.onEnd?.();
    return result;
  } finally {
    release?.();
  }
}

async function execute(
  options: LocalRunOptions,
  start: Start,
  catalog: Catalog,
): Promise<RunResult> {
  const { contract, store, source, observers = [], isExpanded = false } = options;
  const { writer } = store;
  const { identity, attempt } = start.run;
  await store.ensure(schemaOf(contract));
  if (!start.isResumed) writer.dropScopes('');
  for (const name of start.cleared) writer.dropScopes(`${scopeOf(name)}/`);
  const announced = { runId: identity.runId, attempt, runner: 'direct', source: source.label };
  for (const { table, rows } of catalogRows(catalog, { ...announced, contract, identity })) {
    writer.insert(table, rows);
  }

  const failures: Row[] = [];
  const graph: GraphOptions = {
    contract,
    identity,
    read: readInput(),
    sink: HOSTED_SINK,
    watermark: options.watermark ?? 'tracked',
    shiftsByDelay: isExpanded,
  };
  const job = await new DirectRunner({
    state: writer,
    resources: { sink: watchingFailures(writer, contract, failures) },
    fastPaths: !isExpanded,
    maxOpenWindows: options.maxOpenWindows,
    maxPartitions: options.maxPartitions,
  }).start(buildPipeline(graph));
  const checkpointer = new Checkpointer(job, source, writer, start.run);
  const checkpoint = async (state: RunState) => {
    const health = checkpointer.commit(state);
    for (const observer of observers) await observer.onCheckpoint?.(health);
    return health;
  };

  await checkpoint('running');
  const stop = options.stop ?? new AbortController().signal;
  const mustStop = () => stop.aborted || failures.length > 0;
  const feed = async (): Promise<RunResult> => {
    let dueMs = Date.now() + source.checkpointEveryMs;
    for await (const signal of source.signals(stop)) {
      job.send(signal);
      if (mustStop()) break;
      if (Date.now() < dueMs) continue;
      await checkpoint('running');
      dueMs = Date.now() + source.checkpointEveryMs;
    }
    const state = options.keepOpen || mustStop() ? 'stopped' : 'finished';
    await job.close(state === 'finished' ? 'end of input' : 'stop');
    return { state, identity, health: await checkpoint(state), failure: failures[0] };
  };
  return mayWriteBehind(options) ? writer.writingBehind(feed) : feed();
}

function mayWriteBehind({ source, store, observers = [] }: LocalRunOptions): boolean {
  const isUnwatched = observers.every((one) => one.ignoresStore || !one.onCheckpoint);
  return source.isBulk === true && isUnwatched && !store.isInMemory;
}

/** Notes the dead letters of the consumers that must stop at one. */
function watchingFailures(sink: RowSink, { consumers }: Contract, failures: Row[]): RowSink {
  const strict = consumers.filter(({ tooLate }) => tooLate === 'fail').map(({ name }) => name);
  return {
    flush: () => sink.flush(),
    appender(table) {
      const append = sink.appender(table);
      if (table.name !== DEAD_LETTERS.name || strict.length === 0) return append;
      return (row) => {
        if (strict.includes(row.consumer as string)) failures.push(row);
        append(row);
      };
    },
  };
}

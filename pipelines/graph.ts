import { isWindowed, type Consumer, type Contract } from '../contract/contract.js';
import type { ParsedEvent } from '../formats/events/event.js';
import type { InputBatch } from '../formats/input.js';
import { transform, type Transform } from '../runners/graph.js';
import { reshuffled } from '../runners/reshuffle.js';
import { Pipeline, Root, type PCollection, type proto } from '../runners/sdk.js';
import { writeRows, type SinkSpec } from '../sinks/write.js';
import type { RunIdentity } from '../store/identity.js';
import type { Row, Table } from '../store/relation.js';
import { REJECTED } from '../store/tables.js';
import { parse } from '../transforms/parse.js';
import { applyConsumer, type Write } from './consumer.js';

export interface GraphOptions {
  contract: Contract;
  identity: RunIdentity;
  read: Transform<Root, PCollection<InputBatch>>;
  sink: SinkSpec;
  /**
   * Who makes the watermark. `tracked` and `scripted` are the direct runner's: from the events, or
   * from the source's signals. With `runner`, the source's own watermark is the progress.
   */
  watermark: 'tracked' | 'scripted' | 'runner';
  /** Applies each delay by moving timestamps forward. Always so with `watermark: runner`. */
  shiftsByDelay?: boolean;
  /** With `watermark: runner`: the input ends before the watermark moves, so nothing is late. */
  isBounded?: boolean;
  /** See `AdmitOptions`. */
  horizonMs?: number;
  /**
   * With `watermark: runner` and an input that ends: its largest progress, past which a silence is
   * only the end. Without it the source is live, and a timer that is early by the wall clock is a
   * drain's.
   */
  lastProgressMs?: number;
  /** Whether the job can be drained, which must make no window final and raise no alert. */
  mayBeDrained?: boolean;
}

/** The one graph that every runner runs. Steps are named after their consumer. */
export function buildPipeline(options: GraphOptions): proto.Pipeline {
  const { contract, identity, sink } = options;
  const pipeline = new Pipeline();
  const write: Write = (stepName: string, table: Table, rows: PCollection<Row>) => {
    // A pane that is fired again may differ, so each row is made stable before it is written.
    const stable = options.watermark === 'runner' ? reshuffled(`${stepName}Stable`, rows) : rows;
    stable.apply(writeRows({ sink, table }, stepName));
  };
  const { events, rejected } = new Root(pipeline)
    .apply(options.read)
    .apply(parse({ contract, runId: identity.runId }));
  write('WriteRejected', REJECTED, rejected);
  for (const consumer of contract.consumers) {
    const steps = (input: PCollection<ParsedEvent>) =>
      applyConsumer(input, consumer, options, write);
    events.apply(transform(scopeOf(consumer.name), steps));
  }
  return pipeline.getProto();
}

/** The name of the composite that holds a consumer's steps. */
export function scopeOf(consumerName: string): string {
  return `consumer:${consumerName}`;
}

/** The step whose report says how much state a consumer holds. */
export function stateStepOf(consumer: Consumer): string {
  return `${scopeOf(consumer.name)}/${isWindowed(consumer) ? 'Combine' : 'Absence'}`;
}

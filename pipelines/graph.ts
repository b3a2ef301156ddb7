import { byKind, type Consumer } from '../contract/contract.js';
import { transformCodeOf } from '../formats/unpacking/transform.js';
import type { EventBatch } from '../formats/events/event.js';
import type { InputBatch } from '../formats/input.js';
import { transform, type Transform } from '../runners/graph.js';
import { reshuffled } from '../runners/reshuffle.js';
import { Pipeline, Root, type PCollection, type proto } from '../runners/sdk.js';
import { withStableInput } from '../runners/stable-input.js';
import { writeRows, type SinkSpec } from '../sinks/write.js';
import type { Row, Table } from '../store/relation.js';
import { REJECTED } from '../store/tables.js';
import { parse } from '../transforms/parse.js';
import { applyConsumer, type ConsumerGraph, type Write } from './consumer.js';
import type { Profile } from './profile.js';

export interface GraphOptions extends ConsumerGraph {
  read: Transform<Root, PCollection<InputBatch>>;
  sink: SinkSpec;
}

/** The one graph that every runner runs. Steps are named after their consumer. */
export function buildPipeline(options: GraphOptions): proto.Pipeline {
  const { contract, identity, sink, profile } = options;
  const pipeline = new Pipeline();
  const write = writerOf(sink, profile);
  const { events, rejected } = new Root(pipeline).apply(options.read).apply(
    parse({
      contract,
      runId: identity.runId,
      transformCode: transformCodeOf(contract),
      redactsNow: profile.kind !== 'local',
    }),
  );
  write('WriteRejected', REJECTED, rejected);
  for (const consumer of contract.consumers) {
    const steps = (input: PCollection<EventBatch>) =>
      applyConsumer(input, consumer, options, write);
    events.apply(transform(scopeOf(consumer.name), steps));
  }
  return pipeline.getProto();
}

function writerOf(sink: SinkSpec, profile: Profile): Write {
  return (stepName: string, table: Table, rows: PCollection<Row>) => {
    const step = writeRows({ sink, table }, stepName);
    if (profile.kind === 'local') return void rows.apply(step);
    // A pane that is fired again may differ, so each row is made stable before it is written.
    const rewinds = profile.kind === 'streaming' && profile.rewinds;
    reshuffled(`${stepName}Stable`, rows).apply(rewinds ? withStableInput(stepName, step) : step);
  };
}

/** The name of the composite that holds a consumer's steps. */
export function scopeOf(consumerName: string): string {
  return `consumer:${consumerName}`;
}

/** The step whose report says how much state a consumer holds. */
export function stateStepOf(consumer: Consumer): string {
  const step = byKind(consumer, { window: () => 'Combine', absence: () => 'Absence' });
  return `${scopeOf(consumer.name)}/${step}`;
}

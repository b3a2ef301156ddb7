import { defineMap, type DoFnContext } from '../runners/dofn.js';
import type { Row, Table } from '../store/relation.js';
import type { RowSink } from '../store/store.js';

/** Where a graph's rows go. Each kind's module registers how to open it. */
export interface SinkSpec {
  kind: string;
  [setting: string]: unknown;
}

/** The `RowSink` that the direct runner was given as its resource `sink`. */
export const HOSTED_SINK: SinkSpec = { kind: 'hosted' };

type Opener = (spec: SinkSpec, context: DoFnContext<object>) => RowSink;

const openers = new Map<string, Opener>([['hosted', (_, context) => context.resource('sink')]]);

export function registerSink(kind: string, open: Opener): void {
  openers.set(kind, open);
}

/** Writes rows to a table. A bundle finishes only once its rows are durable. */
export const writeRows = defineMap<{ sink: SinkSpec; table: Table }, Row, never>(
  'Write',
  ({ sink: spec, table }, context) => {
    const open = openers.get(spec.kind);
    if (!open) throw new Error(`This process has not loaded the sink ${spec.kind}.`);
    const sink = open(spec, context);
    return { process: sink.appender(table), finishBundle: () => sink.flush() };
  },
);

import { keyedCoder } from './coders.js';
import { defineFlatMap } from './dofn.js';
import { windowIntoGlobal } from './flatten.js';
import { protoOf, transform, type Transform } from './graph.js';
import { groupByKey, withName, type KV, type PCollection } from './sdk.js';
import { afterCount, repeatedly } from './triggers.js';
import { triggerGlobally } from './windows.js';

export const RESHUFFLE_URN = 'beam:transform:reshuffle:v1';
const SHARDS = 64;

const spread = defineFlatMap<null, unknown, KV<string, unknown>>(
  'Spread',
  (_, { emit }) => {
    let shard = Math.floor(Math.random() * SHARDS);
    return { process: (value) => emit.main({ key: String(shard++ % SHARDS), value }) };
  },
  keyedCoder(),
);

const ungroup = defineFlatMap<null, KV<string, Iterable<unknown>>, unknown>(
  'Ungroup',
  (_, { emit }) => ({
    process({ value: values }) {
      for (const value of values) emit.main(value);
    },
  }),
);

/**
 * Beam's Reshuffle of plain data, in the global window. The runner commits the elements here, so a
 * retry below sees the same ones, and it spreads them over its workers.
 */
export function reshuffled<T>(stepName: string, collection: PCollection<T>): PCollection<T> {
  const reshuffle: Transform<PCollection<unknown>, PCollection<unknown>> = transform(
    stepName,
    (input, _, self) => {
      self.spec = { urn: RESHUFFLE_URN, payload: new Uint8Array() };
      // For a runner with no Reshuffle of its own.
      const atOnce = { trigger: repeatedly(afterCount(1)), emptyPanes: false };
      const output = input
        .apply(spread(null))
        .apply(triggerGlobally<KV<string, unknown>>({ ...atOnce, mode: 'discarding' }))
        .apply(withName('Group', groupByKey<string, unknown>()))
        .apply(ungroup(null));
      protoOf(output).windowingStrategyId = protoOf(input).windowingStrategyId;
      return output;
    },
  );
  const input = windowIntoGlobal(`${stepName}Unwindow`, collection) as PCollection<unknown>;
  return input.apply(reshuffle);
}

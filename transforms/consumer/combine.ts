import {
  Combiner,
  type MeasuredEvent,
  type MeasuredRows,
  type Summary,
} from '../../model/measures/combiner.js';
import type { Measure } from '../../model/measures/measures.js';
import { jsonCoder, keyedCoder } from '../../runners/coders.js';
import { expandInPlace, setCoder, transform, type Transform } from '../../runners/graph.js';
import { combinePerKey, requireForSerialization } from '../../runners/sdk.js';
import type { Coder, CombineFn, KV, PCollection } from '../../runners/sdk.js';

/** What is left of an event once it has been counted. */
export type Counted = MeasuredEvent;
export type CountedRows = MeasuredRows;

/** The sum of some of a key and window's events. */
export type Subtotal = { summary: Summary };

type Input = Counted | CountedRows | Subtotal;

class MeasuresFn implements CombineFn<Input, Summary, Summary> {
  /** Made on first use, since functions cannot be sent to a worker. */
  private made: Combiner | undefined;

  constructor(private readonly measures: readonly Measure[]) {}

  createAccumulator(): Summary {
    return this.combiner().create();
  }

  addInput(summary: Summary, input: Input): Summary {
    if ('rows' in input) return this.combiner().addRows(summary, input);
    return 'values' in input
      ? this.combiner().add(summary, input)
      : this.combiner().addSummary(summary, input.summary);
  }

  elementsIn(input: Input): number {
    return 'rows' in input ? input.rows.length : 1;
  }

  mergeAccumulators(summaries: Iterable<Summary>): Summary {
    return this.combiner().merge(summaries);
  }

  restoreAccumulator(saved: Summary): Summary {
    return this.mergeAccumulators([saved]);
  }

  extractOutput({ events, fields }: Summary): Summary {
    return { events, fields: fields.map((members) => ({ ...members })) };
  }

  accumulatorCoder(): Coder<Summary> {
    return jsonCoder();
  }

  private combiner(): Combiner {
    return (this.made ??= new Combiner(this.measures));
  }
}

requireForSerialization('latemark/measures', { MeasuresFn });

/** Beam's CombinePerKey, over all of a consumer's measures. */
export function combineMeasures<T extends Input>(
  measures: readonly Measure[],
): Transform<PCollection<KV<string, T>>, PCollection<KV<string, Summary>>> {
  const combine = combinePerKey(new MeasuresFn(measures));
  return transform('Combine', (...parts) =>
    setCoder(expandInPlace(combine, ...parts), keyedCoder()),
  );
}

import { protoOf, transform } from './graph.js';
import { flatten, globalWindows, P, windowInto, withName, type PCollection } from './sdk.js';

/** Moves a collection to the global window, where no runner can drop its elements as late. */
export function windowIntoGlobal<T>(stepName: string, collection: PCollection<T>): PCollection<T> {
  const { windowingStrategies } = collection.pipeline.getProto().components!;
  const { windowFn } = windowingStrategies[protoOf(collection).windowingStrategyId]!;
  if (windowFn?.urn === 'beam:window_fn:global_windows:v1') return collection;
  return collection.apply(withName(stepName, windowInto<T, never>(globalWindows() as never)));
}

/** Flattens collections whatever their windows. */
export function flattenInGlobalWindow<T>(
  stepName: string,
  collections: PCollection<T>[],
): PCollection<T> {
  const merge = transform(stepName, (inputs: PCollection<T>[]) =>
    P(inputs.map((input, index) => windowIntoGlobal(`Unwindow${index}`, input))).apply(
      flatten<T>(),
    ),
  );
  return P(collections).apply(merge);
}

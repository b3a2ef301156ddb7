import { COUNT } from './count.js';
import type { MeasureKind } from './kind.js';
import { MAX } from './max.js';
import { MEAN } from './mean.js';
import { MIN } from './min.js';
import { SUM } from './sum.js';

/** Every kind of measure, by its name in a contract. */
const KINDS = { count: COUNT, sum: SUM, min: MIN, max: MAX, mean: MEAN };

type Kinds = typeof KINDS;

export type Measure = {
  [Kind in keyof Kinds]: { name: string; kind: Kind } & (Kinds[Kind]['input'] extends 'none'
    ? { field?: undefined }
    : { field: string });
}[keyof Kinds];

export const MEASURE_KINDS: Record<Measure['kind'], MeasureKind> = KINDS;

export function kindsWhere(test: (kind: MeasureKind) => boolean): string[] {
  return Object.entries(MEASURE_KINDS).flatMap(([name, kind]) => (test(kind) ? name : []));
}

export function isAdditive({ kind }: Measure): boolean {
  return MEASURE_KINDS[kind].isAdditive;
}

/** Each of a measure's columns, with its type. */
export function measureColumns({ name, kind }: Measure) {
  const columns = Object.entries(MEASURE_KINDS[kind].columns);
  return columns.map(([suffix, type]) => ({ name: name + suffix, type }));
}

/** The columns that seem, by their names, to be the parts of another. */
export function partColumnsAmong(names: readonly string[]): string[] {
  return Object.values(MEASURE_KINDS).flatMap(({ columns }) => {
    const partsOf = (name: string) =>
      Object.keys(columns)
        .slice(1)
        .map((suffix) => name + suffix);
    return names
      .map(partsOf)
      .filter((parts) => parts.every((part) => names.includes(part)))
      .flat();
  });
}

/** The distinct fields that some measures read, in the order of an event's `values`. */
export function measuredFields(measures: readonly Measure[]): string[] {
  return [...new Set(measures.flatMap((measure) => measure.field ?? []))];
}

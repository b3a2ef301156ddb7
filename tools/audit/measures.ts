// The audit does its own arithmetic, so that it can disagree with the pipeline.
import type { Measure } from '../../model/measures/measures.js';

/** Every figure is in billionths. */
export const UNIT = 1_000_000_000n;

/** The values of one field that were not empty. */
export interface FieldValues {
  count: number;
  sum: bigint;
  min: bigint;
  max: bigint;
}

interface Column {
  of(values: FieldValues | undefined, events: number): bigint | null;
  /** Of two runs' figures. Absent where they cannot be merged. */
  merge?: (a: bigint, b: bigint) => bigint;
}

const plus = (a: bigint, b: bigint) => a + b;
const TOTAL: Column = { of: (values) => values?.sum ?? null, merge: plus };

/** For each kind of measure, its columns by their suffix. */
const AUDITED: Record<Measure['kind'], Record<string, Column>> = {
  count: { '': { of: (_, events) => BigInt(events) * UNIT, merge: plus } },
  sum: { '': TOTAL },
  min: { '': { of: (values) => values?.min ?? null, merge: (a, b) => (a < b ? a : b) } },
  max: { '': { of: (values) => values?.max ?? null, merge: (a, b) => (a > b ? a : b) } },
  mean: {
    '': { of: (values) => (values ? roundedQuotient(values.sum, BigInt(values.count)) : null) },
    _sum: TOTAL,
    _count: { of: (values) => BigInt(values?.count ?? 0) * UNIT, merge: plus },
  },
};

/** `events_counted`, and the columns of these measures. */
export function auditedColumns(measures: readonly Measure[]) {
  const all: Measure[] = [{ name: 'events_counted', kind: 'count' }, ...measures];
  return all.flatMap(({ name, kind, field }) =>
    Object.entries(AUDITED[kind]).map(([suffix, rule]) => ({ name: name + suffix, field, rule })),
  );
}

function roundedQuotient(sum: bigint, count: bigint): bigint {
  const tenths = (sum * 10n) / count;
  return (tenths + (sum < 0n ? -5n : 5n)) / 10n;
}

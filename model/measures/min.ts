import type { Decimal } from '../decimal.js';
import type { MeasureKind } from './kind.js';

type Least = { min: Decimal | null };

function add(into: Least, value: Decimal | null): void {
  if (value !== null && (into.min === null || value < into.min)) into.min = value;
}

export const MIN = {
  input: 'number',
  columns: { '': 'NUMERIC' },
  isAdditive: false,
  merges: true,
  aggregation: { create: () => ({ min: null }), add, merge: (into, from) => add(into, from.min) },
  write: ({ min }) => [min],
  sql: (dialect, rows) => [dialect.aggregate('min', rows.unlessEmpty)],
} satisfies MeasureKind<Least>;

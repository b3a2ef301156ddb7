import type { Decimal } from '../decimal.js';
import type { MeasureKind } from './kind.js';

type Greatest = { max: Decimal | null };

function add(into: Greatest, value: Decimal | null): void {
  if (value !== null && (into.max === null || value > into.max)) into.max = value;
}

export const MAX = {
  input: 'number',
  columns: { '': 'NUMERIC' },
  isAdditive: false,
  merges: true,
  aggregation: { create: () => ({ max: null }), add, merge: (into, from) => add(into, from.max) },
  write: ({ max }) => [max],
  sql: (dialect, rows) => [dialect.aggregate('max', rows.unlessEmpty)],
} satisfies MeasureKind<Greatest>;

import type { MeasureKind } from './kind.js';

export const COUNT = {
  input: 'none',
  columns: { '': 'INT64' },
  isAdditive: true,
  merges: true,
  write: (_, events) => [events],
  sql: (_, rows) => [`SUM(${rows.column()})`],
} satisfies MeasureKind;

import type { MeasureKind } from './kind.js';

type Present = { present: number };

/** `count(field)`. */
export const COUNT_OF = {
  input: 'presence',
  spelling: 'count',
  columns: { '': 'INT64' },
  isAdditive: true,
  merges: true,
  aggregation: {
    create: () => ({ present: 0 }),
    add: (into, value) => void (into.present += Number(value > 0)),
    merge: (into, from) => void (into.present += from.present),
  },
  write: ({ present }) => [present],
  sql: (_, rows) => [`SUM(${rows.column()})`],
} satisfies MeasureKind<Present>;

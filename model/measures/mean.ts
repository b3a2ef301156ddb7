import { divideDecimal } from '../decimal.js';
import type { MeasureKind } from './kind.js';
import { SUM, totalOf, type Total } from './sum.js';

export const MEAN = {
  input: 'number',
  columns: { '': 'NUMERIC', _sum: 'NUMERIC', _count: 'INT64' },
  isAdditive: false,
  merges: true,
  aggregation: SUM.aggregation,
  write(total, events) {
    const mean = total.count > 0 ? divideDecimal(totalOf(total), total.count) : null;
    return [mean, ...SUM.write(total, events), total.count];
  },
  // Weighted by the rows' counts, never a mean of means.
  sql(dialect, rows) {
    const sum = dialect.aggregate('sum', rows.column('_sum'));
    const count = `SUM(${rows.column('_count')})`;
    const mean = dialect.mean(sum, count);
    return [
      `CASE WHEN COUNT(${rows.column('_count')}) = 1 THEN MAX(${rows.column()}) ELSE ${mean} END`,
      sum,
      count,
    ];
  },
} satisfies MeasureKind<Total>;

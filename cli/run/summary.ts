import { FATES } from '../../model/fates.js';
import type { HealthRow } from '../../transforms/consumer/counters.js';
import { tableLines } from '../common/table.js';

export type Counts = Pick<HealthRow, 'consumer' | 'received' | (typeof FATES)[number]>;

/** One line for each consumer, as the sum that it is. */
export function runSummaryLines(rows: readonly Counts[]): string[] {
  const terms = ['received', ...FATES] as const;
  const header = terms.map((term, index) => `${['', '= '][index] ?? '+ '}${term}`);
  return tableLines(
    ['consumer', ...header],
    rows.map((row) => [row.consumer, ...terms.map((term) => row[term].toLocaleString('en-US'))]),
    (column) => column > 0,
  );
}

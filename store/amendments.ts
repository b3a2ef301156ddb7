import { LATE_EVENT_FACTS } from './late-views.js';
import { collect, selectQuery } from './select.js';
import type { Store } from './store.js';

/** How many of a consumer's diverted events are amendments, and how many of those await a repair. */
export async function countAmendments(store: Store, consumer: string, writtenFromMs?: number) {
  const { sql, params } = selectQuery(store.dialect, LATE_EVENT_FACTS, {
    equals: { consumer, reason: 'amendment' },
    ranges: { written_at: { fromMs: writtenFromMs } },
  });
  const [counts] = await collect(
    store.query<{ diverted: number; waiting: number }>({
      sql: `SELECT COUNT(*) AS diverted, COUNT(CASE WHEN NOT repaired THEN 1 END) AS waiting FROM (${sql}) AS _amendments`,
      params,
      columns: { diverted: 'INT64', waiting: 'INT64' },
    }),
  );
  return counts!;
}

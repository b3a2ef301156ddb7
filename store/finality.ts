import type { WindowConsumer } from '../contract/contract.js';
import { literal, type Dialect } from './dialect.js';
import { panesTable } from './panes.js';
import { isVisible } from './result-views.js';
import { HEALTH } from './views.js';

/**
 * One row, in milliseconds. Windows that end by `answered_through` have ended. Those that end by
 * `final_through` have their final rows in the store, so one with no row is a true zero.
 *
 * A final row proves nothing about other windows, whose rows may land after it. A health sample
 * lands after the rows that it covers, so only that counts. A live job on Dataflow or Flink reports
 * no watermark and never finishes, so its `final_through` is null.
 *
 * `windows` bounds the rows that are read, which can only make either time earlier.
 */
export function finality(sql: Dialect, consumer: WindowConsumer, windows = 'TRUE'): string {
  const [watermarkMs, endMs] = [sql.millis('watermark'), sql.millis('window_end')];
  return `SELECT MAX(_answered) AS answered_through,
  CASE WHEN MAX(_state) = 'finished' THEN MAX(_final_at_end) ELSE MAX(_expired) END AS final_through
FROM (
  SELECT ${watermarkMs} AS _answered, ${watermarkMs} - ${consumer.allowedLatenessMs} AS _expired,
    ${watermarkMs} - ${consumer.allowedLatenessMs} AS _final_at_end, state AS _state
  FROM ${sql.relation(HEALTH.name)} WHERE consumer = ${literal(consumer.name)}
  UNION ALL SELECT MAX(${endMs}), NULL, MAX(${endMs}), NULL
  FROM ${sql.relation(panesTable(consumer).name)}
  WHERE ${isVisible(sql)} AND status NOT IN ('provisional', 'partial') AND ${windows}
) AS _evidence`;
}

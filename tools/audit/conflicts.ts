import type { WindowConsumer } from '../../contract/contract.js';
import { measureColumnsOf, panesTable } from '../../store/panes.js';
import { selectQuery } from '../../store/select.js';
import type { Store } from '../../store/store.js';
import { columnList, inFinishedRepair } from '../../store/views.js';
import type { WindowRange } from '../history/lineage.js';
import { selectionOf } from '../history/tables.js';
import type { Place } from './findings.js';

/** Versions that were written twice with different contents. The views show only the first. */
export function conflictingVersions(
  store: Store,
  consumer: WindowConsumer,
  lineageId: string,
  range: WindowRange,
) {
  const sql = store.dialect;
  const rows = selectQuery(
    sql,
    panesTable(consumer),
    selectionOf(range, { lineage_id: lineageId }),
  );
  const identity = columnList(sql, ['window_start', 'key', 'run_id', 'version']);
  const contents = [
    'timing',
    'events_counted',
    ...Object.keys(measureColumnsOf(consumer.measures)),
  ];
  const differs = contents.map((name) => `MIN(${sql.name(name)}) <> MAX(${sql.name(name)})`);
  return store.query<Place & { version: number }>({
    sql: `SELECT window_start, MAX(window_end) AS window_end, ${sql.name('key')}, version
FROM (${rows.sql}) AS written WHERE repair_id IS NULL OR ${inFinishedRepair(sql)}
GROUP BY ${identity} HAVING ${differs.join(' OR ')}`,
    params: rows.params,
    columns: {
      window_start: 'TIMESTAMP',
      window_end: 'TIMESTAMP',
      key: 'STRING',
      version: 'INT64',
    },
  });
}

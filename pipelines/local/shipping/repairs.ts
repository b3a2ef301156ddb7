import { REFUSED_ROWS, type Refusal } from '../../../store/bigquery/refused.js';
import type { BigQueryStore } from '../../../store/bigquery/store.js';
import type { Row } from '../../../store/relation.js';
import { selectAll } from '../../../store/select.js';
import type { Store } from '../../../store/store.js';
import { REPAIRS } from '../../../store/tables.js';

/**
 * Sends the rows that make local repairs visible. Where the dataset has a repair that the store
 * lacks, both may have used one version, so the local one stays hidden and is kept as refused.
 */
export async function sendRepairs(
  rows: Row[],
  local: Store,
  remote: BigQueryStore,
): Promise<Refusal[]> {
  if (rows.length === 0) return [];
  const own = new Set((await selectAll(local, REPAIRS)).map(({ repair_id }) => repair_id));
  const there = await selectAll(remote, REPAIRS);
  const conflicts = rows.filter(
    ({ repair_id, lineage_id }) =>
      there.every((other) => other.repair_id !== repair_id) &&
      there.some((other) => other.lineage_id === lineage_id && !own.has(other.repair_id)),
  );
  const refusals = conflicts.map((row) => ({
    table_name: REPAIRS.name,
    insert_id: String(row.repair_id),
    reason: 'conflict',
    message: `${row.consumer} has been repaired in the dataset itself, which a repair of the local store knows nothing of. Repeat it with repair --bigquery ${remote.label}`,
    row_json: JSON.stringify(row),
  }));
  await remote.copy(REFUSED_ROWS, refusals);
  const safe = rows.filter((row) => !conflicts.includes(row));
  return [...refusals, ...(await remote.copy(REPAIRS, safe))];
}

import { PANE_COLUMNS, RESULT_COLUMNS } from '../../store/panes.js';
import { pick } from '../../store/relation.js';
import { versionsView } from '../../store/result-views.js';
import { textParam, timeParam } from '../../store/select.js';
import type { KeyValue, Version, WindowDetail } from './answers.js';
import { measured, resultsWhere, valueColumn, withTextValue } from './results.js';
import { queryRows, type ConsumerScope } from './scope.js';

const MAX_KEYS = 200;
const MAX_VERSIONS = 200;
const KEY_COLUMNS = ['key', 'status', 'version', 'unrepaired'] as const;
const VERSION_COLUMNS = ['run_id', 'version', 'timing', 'status', 'emitted_at'] as const;

export interface WindowRequest {
  start: number;
  measure?: string;
  /** Absent: the key with the largest value. */
  key?: string;
}

/** A window's largest keys, and the newest versions of one of them. */
export async function readWindow(
  scope: ConsumerScope,
  request: WindowRequest,
): Promise<WindowDetail> {
  const keys = await keysOf(scope, { ...request, key: undefined });
  const chosen =
    keys.find(({ key }) => request.key === undefined || key === request.key) ??
    (keys.length === MAX_KEYS ? (await keysOf(scope, request))[0] : undefined);
  if (!chosen) return { keys };
  const versions = await versionsOf(scope, { ...request, key: chosen.key });
  return { keys, chosen: { ...chosen, versions } };
}

async function keysOf(scope: ConsumerScope, request: WindowRequest): Promise<KeyValue[]> {
  const [consumer, measure] = measured(scope, request.measure);
  const sql = scope.store.dialect;
  const [key, value] = [sql.name('key'), sql.name(measure.name)];
  const rows = await queryRows<KeyValue>(scope.store, {
    sql: `SELECT r.${key}, r.${value} AS value, r.status, r.version, r.unrepaired
FROM ${resultsWhere(sql, consumer, 'window_start = @start', request.key)} AS r
ORDER BY CAST(r.${value} AS NUMERIC) DESC, r.${key} LIMIT ${MAX_KEYS}`,
    params: paramsOf(request),
    columns: { ...pick(RESULT_COLUMNS, KEY_COLUMNS), ...valueColumn(measure) },
  });
  return rows.map(withTextValue);
}

async function versionsOf(scope: ConsumerScope, request: WindowRequest): Promise<Version[]> {
  const [consumer, measure] = measured(scope, request.measure);
  const sql = scope.store.dialect;
  const rows = await queryRows<Version>(scope.store, {
    sql: `SELECT v.run_id, v.version, v.timing, v.status, v.emitted_at,
  v.${sql.name(measure.name)} AS value
FROM ${sql.relation(versionsView(consumer).name)} AS v
WHERE v.window_start = @start AND v.${sql.name('key')} = @chosen
ORDER BY v.run_id DESC, v.version DESC LIMIT ${MAX_VERSIONS}`,
    params: paramsOf(request),
    columns: { ...pick(PANE_COLUMNS, VERSION_COLUMNS), ...valueColumn(measure) },
  });
  return rows.map(withTextValue).reverse();
}

function paramsOf({ start, key }: WindowRequest) {
  return { start: timeParam(start), ...(key !== undefined && { chosen: textParam(key) }) };
}

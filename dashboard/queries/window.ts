import { versionsView } from '../../store/result-views.js';
import type { KeyValue, Version, WindowDetail } from './answers.js';
import { measured, resultsWhere, valueColumn, withTextValue } from './results.js';
import { rowsOf, textParam, timeParam, type Reading } from './scope.js';

const MAX_KEYS = 200;
const MAX_VERSIONS = 200;

export interface WindowRequest {
  start: number;
  measure?: string;
  /** Absent: the key with the largest value. */
  key?: string;
}

/** A window's largest keys, and the newest versions of one of them. */
export async function readWindow(reading: Reading, request: WindowRequest): Promise<WindowDetail> {
  const keys = await keysOf(reading, { ...request, key: undefined });
  const chosen =
    keys.find(({ key }) => request.key === undefined || key === request.key) ??
    (keys.length === MAX_KEYS ? (await keysOf(reading, request))[0] : undefined);
  if (!chosen) return { keys };
  const versions = await versionsOf(reading, { ...request, key: chosen.key });
  return { keys, chosen: { ...chosen, versions } };
}

async function keysOf(reading: Reading, request: WindowRequest): Promise<KeyValue[]> {
  const [consumer, measure] = measured(reading, request.measure);
  const sql = reading.store.dialect;
  const [key, value] = [sql.name('key'), sql.name(measure.name)];
  const rows = await rowsOf<KeyValue>(reading.store, {
    sql: `SELECT r.${key}, r.${value} AS value, r.status, r.version, r.unrepaired
FROM ${resultsWhere(sql, consumer, 'window_start = @start', request.key)} AS r
ORDER BY CAST(r.${value} AS NUMERIC) DESC, r.${key} LIMIT ${MAX_KEYS}`,
    params: paramsOf(request),
    columns: {
      key: 'STRING',
      ...valueColumn(measure),
      status: 'STRING',
      version: 'INT64',
      unrepaired: 'INT64',
    },
  });
  return rows.map(withTextValue);
}

async function versionsOf(reading: Reading, request: WindowRequest): Promise<Version[]> {
  const [consumer, measure] = measured(reading, request.measure);
  const sql = reading.store.dialect;
  const rows = await rowsOf<Version>(reading.store, {
    sql: `SELECT v.run_id, v.version, v.timing, v.status, v.emitted_at,
  v.${sql.name(measure.name)} AS value
FROM ${sql.relation(versionsView(consumer).name)} AS v
WHERE v.window_start = @start AND v.${sql.name('key')} = @chosen
ORDER BY v.run_id DESC, v.version DESC LIMIT ${MAX_VERSIONS}`,
    params: paramsOf(request),
    columns: {
      run_id: 'STRING',
      version: 'INT64',
      timing: 'STRING',
      status: 'STRING',
      emitted_at: 'TIMESTAMP?',
      ...valueColumn(measure),
    },
  });
  return rows.map(withTextValue).reverse();
}

function paramsOf({ start, key }: WindowRequest) {
  return { start: timeParam(start), ...(key !== undefined && { chosen: textParam(key) }) };
}

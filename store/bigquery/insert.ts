import { RunError } from '../../contract/errors.js';
import type { Row, Table } from '../relation.js';
import type { Api } from './api.js';
import { Backoff } from './backoff.js';
import { BYTES_PER_REQUEST, encodeRows, intoBatches, requestBody } from './batches.js';
import type { EncodedRow } from './batches.js';
import { isRetryable, isRetryableReason, ServiceError } from './errors.js';
import { LONGEST_KEPT_ROW, REFUSED_ROWS, type Refusal } from './refused.js';

const PARALLEL_REQUESTS = 4;
/** Streaming can take minutes to learn of a new table or column. */
const SETTLING_MS = 10 * 60_000;

interface InsertReply {
  insertErrors?: { index: number; errors?: Partial<Refusal>[] }[];
}

type RefusedRow = Refusal & { row: EncodedRow };

/**
 * Streams rows into a table. When it resolves, each row is in that table or, with the reason, in
 * `refused_rows`; it returns those refusals.
 */
export async function insertRows(api: Api, table: Table, rows: readonly Row[]): Promise<Refusal[]> {
  const batches = intoBatches(encodeRows(table, rows));
  const refused: RefusedRow[] = [];
  const sendBatches = async () => {
    for (const batch of batches) refused.push(...(await sendBatch(api, table, batch)));
  };
  await Promise.all(Array.from({ length: PARALLEL_REQUESTS }, sendBatches));
  if (refused.length > 0) await keepRefused(api, table, refused);
  return refused.map(({ reason, message }) => ({ reason, message }));
}

async function keepRefused(api: Api, table: Table, refused: RefusedRow[]): Promise<void> {
  if (table.name === REFUSED_ROWS.name) {
    throw new RunError(`BigQuery refused a row of ${table.name} itself: ${refused[0]!.message}`);
  }
  const rows = refused.map(({ row, reason, message }) => ({
    table_name: table.name,
    insert_id: row.insertId,
    reason,
    message,
    row_json: row.json.slice(0, LONGEST_KEPT_ROW),
  }));
  await insertRows(api, REFUSED_ROWS, rows);
}

async function sendBatch(api: Api, table: Table, batch: EncodedRow[]): Promise<RefusedRow[]> {
  const [first] = batch;
  if (first && first.bytes > BYTES_PER_REQUEST) {
    const message = `The row has ${first.bytes} bytes, more than one request can hold.`;
    return [{ row: first, reason: 'tooLarge', message }];
  }
  const path = api.datasetPath('tables', table.name, 'insertAll');
  const backoff = new Backoff(api.retry);
  const refused: RefusedRow[] = [];
  for (let waiting = batch; ;) {
    let reply: InsertReply;
    try {
      reply = await api.sendOnce({ method: 'POST', path, body: requestBody(waiting) });
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      if (error.status === 404) await backoff.after(error, SETTLING_MS);
      // Streaming quotas are rates, so they pass too.
      else if (isRetryable(error) || error.reason === 'quotaExceeded') await backoff.after(error);
      else throw error;
      continue;
    }
    const failed = failuresOf(reply, waiting);
    const again = failed.filter((one) => isRetryableReason(one.reason) || lacksColumn(one));
    refused.push(...failed.filter((one) => !again.includes(one)));
    const cause = again.find(lacksColumn) ?? again[0];
    if (!cause) return refused;
    const error = new ServiceError(`${table.name}: ${cause.message}`, 400, cause.reason);
    await backoff.after(error, lacksColumn(cause) ? SETTLING_MS : Infinity);
    waiting = again.map(({ row }) => row);
  }
}

function failuresOf({ insertErrors = [] }: InsertReply, sent: EncodedRow[]): RefusedRow[] {
  return insertErrors.map(({ index, errors = [] }) => {
    const worst = errors.find(({ reason }) => !isRetryableReason(reason)) ?? errors[0];
    const reason = worst?.reason ?? 'stopped';
    return { row: sent[index]!, reason, message: worst?.message?.slice(0, 1000) || reason };
  });
}

/** The table is at fault, not the row. */
function lacksColumn({ message }: Refusal): boolean {
  return message.startsWith('no such field');
}

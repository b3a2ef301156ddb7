import { randomUUID } from 'node:crypto';
import { typeOf, type Columns, type Row } from '../relation.js';
import type { Query } from '../store.js';
import type { Api } from './api.js';
import { ServiceError } from './errors.js';
import { fromWire, toWire } from './values.js';

const PAGING = { maxResults: 10_000, timeoutMs: 20_000 };

interface QueryReply {
  jobComplete: boolean;
  jobReference: { jobId: string; location?: string };
  schema?: { fields?: { name: string }[] };
  rows?: { f: { v: string | null }[] }[];
  pageToken?: string;
  errors?: { reason?: string; message: string }[];
}

/** Runs a query or a DDL statement, waits for it, and streams its result in pages. */
export async function* runQuery(
  api: Api,
  query: Query,
  maxBytesBilled?: number,
): AsyncGenerator<Row[]> {
  const body = JSON.stringify({
    ...PAGING,
    query: query.sql,
    useLegacySql: false,
    requestId: randomUUID(),
    maximumBytesBilled: maxBytesBilled?.toFixed(),
    formatOptions: { useInt64Timestamp: true },
    ...parametersOf(query),
  });
  let reply = await api.send<QueryReply>({ method: 'POST', path: 'queries', body });
  const job = reply.jobReference;
  for (;;) {
    // Beside a result, `errors` holds only warnings.
    const failure = reply.schema?.fields?.length ? undefined : reply.errors?.[0];
    if (failure) throw new ServiceError(failure.message, 400, failure.reason);
    if (reply.rows?.length) yield decodeRows(reply, query.columns);
    if (reply.jobComplete && !reply.pageToken) return;
    const page = { ...PAGING, location: job.location, pageToken: reply.pageToken };
    const search = { ...page, 'formatOptions.useInt64Timestamp': true };
    reply = await api.send<QueryReply>({ method: 'GET', path: `queries/${job.jobId}`, search });
  }
}

function parametersOf({ params = {} }: Query) {
  const queryParameters = Object.entries(params).map(([name, { type, value }]) => ({
    name,
    parameterType: { type },
    parameterValue: { value: value === null ? null : String(toWire(type, value)) },
  }));
  return queryParameters.length > 0 ? { parameterMode: 'NAMED', queryParameters } : {};
}

function decodeRows({ schema, rows = [] }: QueryReply, columns: Columns): Row[] {
  // GoogleSQL's names ignore letter case, so a server may answer in another.
  const spellings = new Map(Object.keys(columns).map((name) => [name.toLowerCase(), name]));
  const fields = (schema?.fields ?? []).map((field) => {
    const name = spellings.get(field.name.toLowerCase()) ?? field.name;
    return { name, type: typeOf(columns[name] ?? 'STRING') };
  });
  return rows.map(({ f: cells }) => {
    const row: Row = {};
    fields.forEach(({ name, type }, index) => (row[name] = fromWire(type, cells[index]!.v)));
    return row;
  });
}

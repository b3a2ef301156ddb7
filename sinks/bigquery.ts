import type { Counter } from '../runners/dofn.js';
import { Api } from '../store/bigquery/api.js';
import type { Dataset } from '../store/bigquery/dataset.js';
import { explain } from '../store/bigquery/errors.js';
import { insertRows } from '../store/bigquery/insert.js';
import type { Row, Table } from '../store/relation.js';
import type { RowSink } from '../store/store.js';
import { registerSink, type SinkSpec } from './write.js';

/** After this the bundle fails, and the runner tries it again. */
const PATIENCE_MS = 5 * 60_000;

/** A worker's steps share one client, and so one access token. */
const apis = new Map<string, Api>();

/** Makes a graph's workers write straight to a dataset whose tables exist. */
export function bigQuerySink(dataset: Dataset): SinkSpec {
  return { kind: 'bigquery', dataset };
}

/** Holds a bundle's rows until it finishes. */
class BigQuerySink implements RowSink {
  private readonly buffers: { table: Table; rows: Row[] }[] = [];

  constructor(
    private readonly api: Api,
    private readonly written: Counter,
    private readonly refused: Counter,
  ) {}

  appender(table: Table): (row: Row) => void {
    const rows: Row[] = [];
    this.buffers.push({ table, rows });
    return (row) => void rows.push(row);
  }

  async flush(): Promise<void> {
    for (const buffer of this.buffers) {
      const rows = buffer.rows.splice(0);
      const refusals = await insertRows(this.api, buffer.table, rows).catch((error) => {
        throw explain(error, this.api.dataset);
      });
      this.written.value += rows.length - refusals.length;
      this.refused.value += refusals.length;
    }
  }
}

registerSink('bigquery', (spec, context) => {
  const key = JSON.stringify(spec.dataset);
  if (!apis.has(key)) apis.set(key, new Api(spec.dataset as Dataset, { patienceMs: PATIENCE_MS }));
  const [written, refused] = [context.counter('rows_written'), context.counter('rows_refused')];
  return new BigQuerySink(apis.get(key)!, written, refused);
});

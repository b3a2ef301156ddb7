import { Api } from '../store/bigquery/api.js';
import type { Dataset } from '../store/bigquery/dataset.js';
import { explainBigQueryError } from '../store/bigquery/errors.js';
import { insertRows } from '../store/bigquery/insert.js';
import type { Row } from '../store/relation.js';
import { registerSink, type SinkSpec } from './write.js';

/** After this the bundle fails, and the runner tries it again. */
const PATIENCE_MS = 5 * 60_000;

/** A worker's steps share one client, and so one access token. */
const apis = new Map<string, Api>();

/** Makes a graph's workers write straight to a dataset whose tables exist. */
export function bigQuerySink(dataset: Dataset): SinkSpec {
  return { kind: 'bigquery', dataset };
}

// A bundle's rows wait until it finishes.
registerSink('bigquery', (spec, table, context) => {
  const key = JSON.stringify(spec.dataset);
  const api = apis.get(key) ?? new Api(spec.dataset as Dataset, { patienceMs: PATIENCE_MS });
  apis.set(key, api);
  const [written, refused] = [context.counter('rows_written'), context.counter('rows_refused')];
  const waiting: Row[] = [];
  return {
    process: (row) => void waiting.push(row),
    async finishBundle() {
      const rows = waiting.splice(0);
      const refusals = await insertRows(api, table, rows).catch((error) => {
        throw explainBigQueryError(error, api.dataset);
      });
      written.value += rows.length - refusals.length;
      refused.value += refusals.length;
    },
  };
});

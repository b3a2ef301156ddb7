import type { Contract } from '../../contract/contract.js';
import { BigQueryShipper, type ShipperOptions } from '../../pipelines/local/shipping/shipper.js';
import { destinationOf } from '../../store/sqlite/outbox.js';
import { datasetOf } from '../common/open-store.js';
import type { StoreArgs } from '../common/options.js';
import { warn } from '../common/terminal.js';

/** What sends a run's rows to BigQuery, if the flags name a dataset. */
export function shipperFor(
  args: StoreArgs,
  { retention }: Contract,
  run: Pick<ShipperOptions, 'store' | 'fresh' | 'stop'>,
): BigQueryShipper | undefined {
  const dataset = datasetOf(args);
  const maxBytesBilled = args['max-bytes-billed'];
  if (dataset) return new BigQueryShipper({ ...run, dataset, maxBytesBilled, warn });
  const destination = destinationOf(run.store);
  if (destination === undefined) return undefined;
  const hasRetention = (retention.ledgerMs ?? retention.payloadsMs) !== undefined;
  warn(
    `${run.store.label} was sending its rows to BigQuery. New ones wait for a run with --bigquery ${destination}${hasRetention ? ', and retention spares them until then' : ''}.`,
  );
  return undefined;
}

import { parseDataset, type Dataset } from '../../store/bigquery/dataset.js';
import type { Access, Store } from '../../store/store.js';
import type { StoreArgs } from './options.js';

/** The dataset that the flags name, if any. */
export function datasetOf(args: StoreArgs): Dataset | undefined {
  if (args.bigquery === undefined) return undefined;
  return parseDataset(args.bigquery, args['bigquery-endpoint']);
}

export async function openStore(args: StoreArgs, access: Access = 'read'): Promise<Store> {
  const dataset = datasetOf(args);
  if (dataset) {
    const { BigQueryStore } = await import('../../store/bigquery/store.js');
    return BigQueryStore.open(dataset, access, { maxBytesBilled: args['max-bytes-billed'] });
  }
  const { LocalStore } = await import('../../store/sqlite/store.js');
  return new LocalStore(args.store, access);
}

/** Opens the store that the flags name, for as long as `use` takes. */
export async function withStore<T>(
  args: StoreArgs,
  use: (store: Store) => Promise<T>,
  access: Access = 'read',
): Promise<T> {
  const store = await openStore(args, access);
  try {
    return await use(store);
  } finally {
    await store.close();
  }
}

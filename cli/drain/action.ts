import { drainJob } from '../../pipelines/dataflow/drain-job.js';
import { consoleUrl, DataflowApi } from '../../runners/dataflow/api.js';
import { parseDataset } from '../../store/bigquery/dataset.js';
import { BigQueryStore } from '../../store/bigquery/store.js';
import { printLines } from '../common/output.js';
import { stopSignal } from '../common/stop-signal.js';
import { inert, note } from '../common/terminal.js';
import type { DrainArgs } from './options.js';

export async function action(args: DrainArgs): Promise<void> {
  const location = { project: args.project, region: args.region, endpoint: args.dataflowEndpoint };
  const dataset = parseDataset(args.bigquery, args.bigqueryEndpoint);
  const { id, name } = await drainJob({
    api: new DataflowApi(location),
    store: await BigQueryStore.open(dataset, 'write', { maxBytesBilled: args.maxBytesBilled }),
    job: args.job,
    say: note,
    stop: stopSignal('Calling the drain off, unless Dataflow has been asked.'),
  });
  await printLines([`Draining ${name} (${id}).`, consoleUrl(location, id)].map(inert));
}

import type { Argv } from 'yargs';
import { bigQueryOptions } from '../common/bigquery-options.js';
import { dataflowOptions, noneEmpty, required } from '../common/dataflow-options.js';
import { defineCommand } from '../common/options.js';

const options = {
  ...dataflowOptions,
  job: required("The job's id or name"),
  ...bigQueryOptions,
  bigquery: required('The PROJECT.DATASET that the job writes to'),
} as const;

const builder = (yargs: Argv) =>
  yargs
    .options(options)
    .check(noneEmpty(options))
    .example(
      '$0 drain --project shop --region us-central1 --job latemark-receipts --bigquery shop.metrics',
      '',
    );

export const drainCommand = defineCommand({
  command: 'drain',
  describe: 'Stop a Dataflow job, and mark the windows that it cuts off as partial',
  builder,
  handler: async (args) => (await import('./action.js')).drain(args),
});

export type DrainArgs = Awaited<ReturnType<ReturnType<typeof builder>['parseAsync']>>;

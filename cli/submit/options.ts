import type { Argv } from 'yargs';
import { bigQueryOptions } from '../common/bigquery-options.js';
import { dataflowOptions, noneEmpty, required, text } from '../common/dataflow-options.js';
import { defineCommand, wholeNumber } from '../common/options.js';

const count = (flag: string, describe: string) =>
  ({ type: 'number', requiresArg: true, coerce: wholeNumber(flag), describe }) as const;
const repeated = (describe: string) => ({ ...text(describe), array: true, nargs: 1 }) as const;

const workerOptions = {
  'service-account': text("The workers' account"),
  network: text('The VPC network'),
  subnetwork: text('regions/REGION/subnetworks/NAME, or its URL'),
  'public-ips': { type: 'boolean', describe: '--no-public-ips gives workers none' },
  workers: count('workers', 'Workers at the start'),
  'max-workers': count('max-workers', 'The limit for autoscaling'),
  'machine-type': text("The workers' machine type"),
  'worker-zone': text("The workers' zone"),
  'kms-key': text("The Cloud KMS key for the job's state"),
  'staging-location': text('Where the graph is staged. Default: --temp-location'),
  label: repeated('KEY=VALUE; may be repeated'),
  experiment: repeated('A Dataflow experiment; may be repeated'),
  'service-option': repeated('A Dataflow service option; may be repeated'),
} as const;

const options = {
  ...dataflowOptions,
  subscription: required('The Pub/Sub subscription to read'),
  bigquery: required('PROJECT.DATASET to write to'),
  'bigquery-endpoint': bigQueryOptions['bigquery-endpoint'],
  image: required('The worker image, built from deploy/Dockerfile'),
  'temp-location': required("gs://BUCKET/FOLDER for Dataflow's files"),
  'job-name': text("Default: latemark- and the subscription's name"),
  'timestamp-attribute': text('The message attribute that the watermark follows'),
  'accept-runner-watermark': {
    type: 'boolean',
    describe: "Let Dataflow's estimate stand in for partitions and idleness",
  },
  update: { type: 'boolean', describe: 'Replace the running job, and keep its open windows' },
  fresh: {
    type: 'string',
    array: true,
    describe: 'Start a new lineage: for these consumers, or for all. Deletes nothing',
  },
  'dry-run': { type: 'boolean', describe: 'Check and print the pipeline, offline' },
  format: { choices: ['table', 'json'] as const, default: 'table', describe: 'How to print' },
  python: text('An interpreter with apache-beam[gcp]. Default: one set up on first use'),
  ...workerOptions,
} as const;

const builder = (yargs: Argv) =>
  yargs
    .positional('contract', { type: 'string', demandOption: true, describe: 'A YAML or JSON file' })
    .options(options)
    .check(noneEmpty(options))
    .group(Object.keys(workerOptions), 'Passed to Dataflow:')
    .example(
      '$0 submit contract.yaml --project shop --region us-central1 --subscription receipts --bigquery shop.metrics --image REPOSITORY/worker:1 --temp-location gs://shop/temp',
      '',
    );

export const submitCommand = defineCommand({
  command: 'submit <contract>',
  describe: 'Start or update a job on Google Cloud Dataflow',
  builder,
  handler: async (args) => (await import('./action.js')).submit(args),
});

export type SubmitArgs = Awaited<ReturnType<ReturnType<typeof builder>['parseAsync']>>;

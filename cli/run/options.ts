import type { Argv } from 'yargs';
import { changedFilesOption, defineCommand, storeOptions, wholeNumber } from '../common/options.js';
import { liveOptions } from '../common/pubsub-options.js';
import { checkRunner, runnerOptions } from '../common/runner-options.js';

const builder = (yargs: Argv) =>
  yargs
    .positional('contract', { type: 'string', demandOption: true, describe: 'A YAML or JSON file' })
    .options({
      input: { type: 'string', array: true, describe: 'Files of events, in order; - is stdin' },
      ...storeOptions,
      ...liveOptions,
      'keep-open': { type: 'boolean', describe: 'Leave windows open for later input' },
      abandon: {
        type: 'boolean',
        describe: 'Give up the unread rest of files that the run knows and --input does not name',
      },
      ...changedFilesOption,
      fresh: {
        type: 'string',
        array: true,
        describe: 'Start a new lineage: for these consumers, or for all. Deletes nothing',
      },
      'max-open-windows': {
        type: 'number',
        coerce: wholeNumber('max-open-windows'),
        describe: 'Stop when a consumer holds more keys times windows',
        defaultDescription: '5000000',
      },
      'max-partitions': {
        type: 'number',
        coerce: wholeNumber('max-partitions'),
        describe: 'Stop when the input has more partitions',
        defaultDescription: '100000',
      },
      ...runnerOptions,
      parallelism: {
        type: 'number',
        coerce: wholeNumber('parallelism'),
        describe: "A portable runner's parallel tasks, each with a worker process",
      },
    })
    .check(checkRunner)
    .example('$0 run contract.yaml --input monday.jsonl tuesday.csv.gz', '');

export const runCommand = defineCommand({
  command: 'run <contract>',
  describe: 'Run a contract over events',
  builder,
  handler: async (args) =>
    args.runner === 'portable'
      ? (await import('./portable.js')).runPortable(args)
      : (await import('./direct.js')).runDirect(args),
});

export type RunArgs = Awaited<ReturnType<ReturnType<typeof builder>['parseAsync']>>;

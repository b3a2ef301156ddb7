import { listFlag, textFlag } from '../../formats/flags.js';
import { changedFilesOption, sortOption } from '../../sources/files/connector.js';
import { bigQueryWriterOptions } from '../common/bigquery-options.js';
import { defineCommand, formatOption, rangeOptions, sinceLastOption } from '../common/options.js';
import { storeOptions, type ArgsOf } from '../common/options.js';

export const repairCommand = defineCommand({
  command: 'repair',
  describe: 'Fold missing events into new corrected versions',
  builder: (yargs) =>
    yargs
      .options({
        ...storeOptions,
        ...bigQueryWriterOptions,
        consumer: textFlag('Only this consumer. Default: all that have numbers'),
        rejected: { type: 'boolean', describe: 'Also take rejected input that now parses' },
        input: { ...listFlag('Also take the events of these files'), requiresArg: true },
        ...changedFilesOption,
        ...sortOption,
        contract: textFlag('A mended contract, for reading --rejected and --input'),
        'dry-run': { type: 'boolean', describe: 'Show the differences and write nothing' },
        ...rangeOptions,
        ...sinceLastOption('rejected', 'input'),
        ...formatOption,
      })
      .check(
        ({ contract, rejected, input }) =>
          contract === undefined ||
          rejected ||
          input !== undefined ||
          '--contract needs --rejected or --input: diverted events are already parsed.',
      )
      .example('$0 repair --dry-run', '')
      .example('$0 repair --consumer billing --input history.csv', ''),
});

export type RepairArgs = ArgsOf<typeof repairCommand>;

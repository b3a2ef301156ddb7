import {
  changedFilesOption,
  defineCommand,
  formatOption,
  rangeOptions,
  requiredConsumer,
  storeOptions,
} from '../common/options.js';

export const repairCommand = defineCommand({
  command: 'repair',
  describe: 'Fold missing events into new corrected versions',
  builder: (yargs) =>
    yargs
      .options({
        ...storeOptions,
        ...requiredConsumer('The consumer to repair'),
        rejected: { type: 'boolean', describe: 'Also take rejected input that now parses' },
        input: {
          type: 'string',
          array: true,
          requiresArg: true,
          describe: 'Also take the events of these files',
        },
        ...changedFilesOption,
        contract: {
          type: 'string',
          requiresArg: true,
          describe: 'A mended contract, for reading --rejected and --input',
        },
        'dry-run': { type: 'boolean', describe: 'Show the differences and write nothing' },
        ...rangeOptions,
        ...formatOption,
      })
      .check(
        ({ contract, rejected, input }) =>
          contract === undefined ||
          rejected ||
          input !== undefined ||
          '--contract needs --rejected or --input: diverted events are already parsed.',
      )
      .example('$0 repair --consumer billing --dry-run', '')
      .example('$0 repair --consumer billing --input history.csv', ''),
  async handler(args) {
    const { repair } = await import('../../tools/repair/repair.js');
    const { RunError } = await import('../../contract/errors.js');
    const { inputFlag } = await import('../common/input-flag.js');
    const { withStore } = await import('../common/open-store.js');
    const { readContract } = await import('../common/read-contract.js');
    const { printRepair, refusalText } = await import('./print.js');
    const { rangeOf } = await import('../common/time-flags.js');
    const { consumer, rejected, dryRun } = args;
    const contract = args.contract === undefined ? undefined : readContract(args.contract);
    const options = {
      consumer,
      rejected,
      dryRun,
      contract,
      input: inputFlag(args),
      ...rangeOf(args),
    };
    const report = await withStore(
      args,
      (store) => repair(store, options),
      dryRun ? 'read' : 'write',
    );
    await printRepair(report, args.format);
    if (!report.ok) throw new RunError(refusalText(report));
  },
});

import { UsageError } from '../../contract/errors.js';
import { defineCommand, formatOption, rangeOptions, storeOptions } from '../common/options.js';
import { checkOptions, requireHealth } from './health-check.js';

const REPORTS = [
  'results',
  'panes',
  'late',
  'rejected',
  'alerts',
  'alert-versions',
  'corrections',
  'ledger',
  'partitions',
  'health',
] as const;

export const showCommand = defineCommand({
  command: 'show <what>',
  describe: 'Print what a store holds',
  builder: (yargs) =>
    yargs
      .positional('what', { choices: REPORTS, demandOption: true })
      .options({
        ...storeOptions,
        consumer: { type: 'string', requiresArg: true, describe: 'Only this consumer' },
        key: { type: 'string', describe: 'Only this key' },
        after: {
          type: 'string',
          describe: 'For corrections: resume after the row with this cursor',
        },
        ...rangeOptions,
        ...formatOption,
        ...checkOptions,
      })
      .check(
        ({ what, after }) =>
          after === undefined || what === 'corrections' || '--after goes with show corrections.',
      )
      .example('$0 show results --consumer billing --format csv', ''),
  async handler(args) {
    if (args.check && args.what !== 'health')
      throw new UsageError('--check goes with show health.');
    const { show } = await import('../../tools/show/show.js');
    const { hintAtKey } = await import('../common/key-hint.js');
    const { withStore } = await import('../common/open-store.js');
    const { printRows } = await import('../common/output.js');
    const { rangeOf } = await import('../common/time-flags.js');
    const filter = { consumer: args.consumer, key: args.key, after: args.after, ...rangeOf(args) };
    await withStore(args, async (store) => {
      await hintAtKey(store, args);
      await printRows(await show(store, args.what, filter), args.format);
      if (args.check) await requireHealth(store, args);
    });
  },
});

import {
  changedFilesOption,
  defineCommand,
  formatOption,
  rangeOptions,
  storeOptions,
} from '../common/options.js';

export const auditCommand = defineCommand({
  command: 'audit',
  describe: 'Recompute every window in batch, and check every published row',
  builder: (yargs) =>
    yargs
      .options({
        ...storeOptions,
        consumer: { type: 'string', requiresArg: true, describe: 'Only this consumer' },
        input: {
          type: 'string',
          array: true,
          requiresArg: true,
          describe: 'The files that the run read, to check or replace the ledger',
        },
        ...changedFilesOption,
        key: { type: 'string', describe: "List this key's windows, in place of the sum over keys" },
        record: {
          type: 'boolean',
          default: true,
          describe: 'Store the result for show health (--no-record: write nothing)',
        },
        ...rangeOptions,
        ...formatOption,
      })
      .example('$0 audit --consumer billing', ''),
  async handler(args) {
    const { audit, recordAudit } = await import('../../tools/audit/audit.js');
    const { messageOf, RunError } = await import('../../contract/errors.js');
    const { failureText, printAudit } = await import('./print.js');
    const { inputFlag } = await import('../common/input-flag.js');
    const { hintAtKey } = await import('../common/key-hint.js');
    const { withStore } = await import('../common/open-store.js');
    const { warn } = await import('../common/terminal.js');
    const { rangeOf } = await import('../common/time-flags.js');
    const options = {
      consumer: args.consumer,
      key: args.key,
      input: inputFlag(args),
      ...rangeOf(args),
    };
    const report = await withStore(args, async (store) => {
      await hintAtKey(store, args);
      return audit(store, options);
    });
    if (args.record && args.from === undefined && args.to === undefined) {
      await withStore(args, (store) => recordAudit(store, report), 'write').catch((error) =>
        warn(`The result is not stored for show health. ${messageOf(error)}`),
      );
    }
    await printAudit(report, args.format);
    const failed = report.checks.find((check) => !check.ok);
    if (failed)
      throw new RunError(`The audit failed at ${failed.name}: ${failureText(failed.failures[0]!)}`);
  },
});

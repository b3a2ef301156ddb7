import { messageOf, RunError } from '../../contract/errors.js';
import { audit, recordAudit } from '../../tools/audit/audit.js';
import { inputFlag } from '../common/input-flag.js';
import { hintAtKey } from '../common/key-hint.js';
import { withStore } from '../common/open-store.js';
import { warn } from '../common/terminal.js';
import { rangeOf } from '../common/time-flags.js';
import type { AuditArgs } from './options.js';
import { failureText, printAudit } from './print.js';

export async function action(args: AuditArgs): Promise<void> {
  const { consumer, key } = args;
  const options = { consumer, key, input: inputFlag(args), ...rangeOf(args) };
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
}

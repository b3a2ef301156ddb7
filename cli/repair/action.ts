import { RunError } from '../../contract/errors.js';
import { repairAll } from '../../tools/repair/all.js';
import { repair } from '../../tools/repair/repair.js';
import { inputFlag } from '../common/input-flag.js';
import { withStore } from '../common/open-store.js';
import { readContract } from '../common/read-contract.js';
import { warn } from '../common/terminal.js';
import { rangeOf } from '../common/time-flags.js';
import type { RepairArgs } from './options.js';
import { printRepair, printRepairs, problemsOf, refusalText } from './print.js';

export async function action(args: RepairArgs): Promise<void> {
  const { consumer, rejected, dryRun, sinceLast } = args;
  const contract = args.contract === undefined ? undefined : readContract(args.contract);
  const sources = { rejected, contract, input: inputFlag(args), ...rangeOf(args) };
  const options = { dryRun, sinceLast, warn, ...sources };
  const access = dryRun ? 'read' : 'write';
  if (consumer === undefined) {
    const all = await withStore(args, (store) => repairAll(store, options), access);
    await printRepairs(all, args.format);
    if (!all.ok) throw new RunError(problemsOf(all).join('\n'));
    return;
  }
  const report = await withStore(args, (store) => repair(store, { consumer, ...options }), access);
  await printRepair(report, args.format);
  if (!report.ok) throw new RunError(refusalText(report));
}

// One repair of `run --repair-every`. Its argument is the store.
import { messageOf } from '../../contract/errors.js';
import { LocalStore } from '../../store/sqlite/store.js';
import { repairAll } from '../../tools/repair/all.js';
import { note, warn } from '../common/terminal.js';
import { problemsOf, repairSummaryLines } from '../repair/print.js';
import { REFUSED_WINDOWS } from './repair-timer.js';

// Ctrl-C reaches this process too, and the run waits for it. It ends with the run.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => {});
process.once('disconnect', () => process.exit(1)).channel?.unref();

let store: LocalStore | undefined;
try {
  store = new LocalStore(process.argv[2]!, 'write');
  const report = await repairAll(store, { sinceLast: true, warn });
  for (const one of report.consumers) {
    if (one.changes.length > 0) note(`Repair: ${repairSummaryLines(one)[0]}`);
  }
  for (const problem of problemsOf(report)) warn(problem);
  if (!report.ok) process.exitCode = report.failed.length > 0 ? 1 : REFUSED_WINDOWS;
} catch (error) {
  warn(`Cannot repair: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  await store?.close();
}

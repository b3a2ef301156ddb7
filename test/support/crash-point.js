// Preloaded into a run with `node --import`. CRASH_POINT=C:S sends it SIGKILL at the S-th SQLite
// write after its C-th commit, or at the next commit if that comes first.
import { DirectTransactions } from '../../dist/sinks/local/transaction.js';

let [commits, writes] = process.env.CRASH_POINT.split(':').map(Number);

// A clock that leaps makes a checkpoint fall due after every batch, on a machine of any speed.
let nowMs = Date.now();
Date.now = () => (nowMs += 1001);

const { execute } = DirectTransactions.prototype;
DirectTransactions.prototype.execute = function (sql, values) {
  const isCommit = sql === 'COMMIT';
  if (commits === 0 && (isCommit || writes-- === 0)) process.kill(process.pid, 'SIGKILL');
  if (isCommit) commits--;
  return execute.call(this, sql, values);
};

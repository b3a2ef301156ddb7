// Preloaded into a run with `node --import`. CRASH_POINT=C:S sends it SIGKILL at the S-th SQLite
// write after its C-th commit, or at the next commit if that comes first.
import { connect } from '../../dist/sinks/local/sqlite.js';

let [commits, writes] = process.env.CRASH_POINT.split(':').map(Number);

// A clock that leaps makes a checkpoint fall due after every batch, on a machine of any speed.
let nowMs = Date.now();
Date.now = () => (nowMs += 1001);

const statement = Object.getPrototypeOf(connect(':memory:').prepare('SELECT 1'));
const { run } = statement;
statement.run = function (...values) {
  const isCommit = this.sourceSQL === 'COMMIT';
  if (commits === 0 && (isCommit || writes-- === 0)) process.kill(process.pid, 'SIGKILL');
  if (isCommit) commits--;
  return run.apply(this, values);
};

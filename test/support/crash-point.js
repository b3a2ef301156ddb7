// Preloaded into a run with `node --import`. CRASH_POINT=C:S sends it SIGKILL at the S-th SQLite
// write after its C-th commit, or at the next commit if that comes first.
import { LocalStore } from '../../dist/index.js';
import { DirectTransactions } from '../../dist/store/index.js';

let [commits, writes] = process.env.CRASH_POINT.split(':').map(Number);

// A clock that leaps makes a checkpoint fall due after every batch, on a machine of any speed.
let nowMs = Date.now();
Date.now = () => (nowMs += 1001);

function beforeWrite(isCommit) {
  if (commits === 0 && (isCommit || writes-- === 0)) process.kill(process.pid, 'SIGKILL');
  if (isCommit) commits--;
}

const { execute } = DirectTransactions.prototype;
DirectTransactions.prototype.execute = function (sql, values) {
  beforeWrite(sql === 'COMMIT');
  return execute.call(this, sql, values);
};

// The tables are made in a transaction of the driver's.
const { ensure } = LocalStore.prototype;
LocalStore.prototype.ensure = function (schema) {
  const { database } = this;
  const { transaction } = database;
  database.transaction = (work) => transaction.call(database, () => (work(), beforeWrite(true)));
  return ensure.call(this, schema).finally(() => (database.transaction = transaction));
};

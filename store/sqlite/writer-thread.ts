// The entry point of the thread that `WriteBehind` starts.
import { parentPort, workerData } from 'node:worker_threads';
import { LimitError, messageOf } from '../../contract/errors.js';
import { openDatabase } from './database.js';
import { disconnect } from './sqlite.js';
import { DirectTransactions } from './transaction.js';
import type { Call, WriterData, WriterFailure } from './write-behind.js';

const { path, port, backlog } = workerData as WriterData;
const database = openDatabase(path, 'write');
const transactions = new DirectTransactions(database, path);
let hasFailed = false;

port.on('message', (calls: Call[] | null) => {
  if (calls === null) {
    disconnect(database);
    return port.unref();
  }
  try {
    // After a failure, a commit would keep half of a checkpoint.
    if (!hasFailed) for (const [method, text, values] of calls) transactions[method](text, values);
  } catch (error) {
    hasFailed = true;
    port.postMessage({
      message: messageOf(error),
      isLimit: error instanceof LimitError,
    } satisfies WriterFailure);
  }
  Atomics.sub(backlog, 0, 1);
  Atomics.notify(backlog, 0);
});
parentPort!.postMessage('ready');

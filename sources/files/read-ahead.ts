import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { RunError, UsageError } from '../../contract/errors.js';
import { bytesOf } from './batches.js';
import { unpackBatch, type ReaderData, type ReaderMessage } from './reader-messages.js';
import { scannedBatches, type FileToScan, type ScannedBatch } from './scanned.js';

type Warn = (message: string) => void;

/** Less is done before a new thread has warmed up. */
const THREAD_FROM_BYTES = 16 * 1024 * 1024;
/** Enough to keep the thread busy through a checkpoint. */
const BATCHES_AHEAD = 64;
/** Waking the thread, and turning the event loop for signals and metrics, each cost a system call. */
const BATCHES_PER_TURN = 16;

export function isWorthAThread(bytes: number): boolean {
  return bytes >= THREAD_FROM_BYTES && availableParallelism() > 1;
}

/** A regular file's batches, scanned: on another core where that pays. */
export function scanFile(file: FileToScan, size: number, warn?: Warn) {
  return isWorthAThread(size)
    ? readAhead(file, warn)
    : scannedBatches(bytesOf(file.path), file, warn);
}

/** `scannedBatches`, run by a thread that stays a bounded way ahead of the caller. */
export async function* readAhead(file: FileToScan, warn?: Warn): AsyncGenerator<ScannedBatch> {
  const { port1: port, port2 } = new MessageChannel();
  const room = new Int32Array(new SharedArrayBuffer(4)).fill(BATCHES_AHEAD);
  const thread = new Worker(new URL('./reader-thread.js', import.meta.url), {
    workerData: { file, port: port2, room } satisfies ReaderData,
    transferList: [port2],
    // The flags that started this process may not suit a thread, as with `--input-type`.
    execArgv: [],
  });
  const crash = new AbortController();
  thread.on('error', (error) => crash.abort(error));
  // One at a time: a listener would unpack all that wait, to be copied by every garbage collection.
  const next = async () => {
    const ready = receiveMessageOnPort(port);
    if (ready) return ready.message as ReaderMessage;
    const arrival = once(port, 'message', { signal: crash.signal });
    return (await arrival.catch(() => crash.signal.throwIfAborted()))![0] as ReaderMessage;
  };
  try {
    let taken = 0;
    for (let message = await next(); message.kind !== 'end'; message = await next()) {
      if (message.kind === 'error') {
        throw new (message.exitCode === 2 ? UsageError : RunError)(message.message);
      }
      if (message.kind === 'warning') {
        warn?.(message.message);
        continue;
      }
      yield unpackBatch(message.batch);
      if (++taken % BATCHES_PER_TURN > 0) continue;
      Atomics.add(room, 0, BATCHES_PER_TURN);
      Atomics.notify(room, 0);
      await setImmediate();
    }
  } finally {
    port.close();
    await thread.terminate();
  }
}

import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { RunError, UsageError } from '../../contract/errors.js';
import { Projection } from '../../formats/events/projection.js';
import { transformCodeOf } from '../../formats/unpacking/transform.js';
import { HELPER_LIMITS } from '../../runners/heap.js';
import { bytesOf } from './batches.js';
import { unpackBatch, type ReaderData, type ReaderMessage } from './reader-messages.js';
import { scannedBatches, type FileToScan, type ScannedBatch } from './scanned.js';
import { batchIn, newSlot } from './shared-batches.js';

type Warn = (message: string) => void;

/** Less is done before a new thread has warmed up. */
const THREAD_FROM_BYTES = 16 * 1024 * 1024;
/** Enough to keep the thread busy through a checkpoint. */
const BATCHES_AHEAD = 6;

export function isWorthAThread(bytes: number): boolean {
  return bytes >= THREAD_FROM_BYTES && availableParallelism() > 1;
}

/** A regular file's batches, scanned: on another core where that pays. */
export function scanFile(file: FileToScan, size: number, warn?: Warn) {
  return isWorthAThread(size)
    ? readAhead(file, warn)
    : scannedBatches(bytesOf(file.path), file, warn);
}

/** `scannedBatches`, run by a thread a little ahead. A batch is good until the next is asked for. */
export async function* readAhead(file: FileToScan, warn?: Warn): AsyncGenerator<ScannedBatch> {
  const { port1: port, port2 } = new MessageChannel();
  const fields = new Projection(file.contract).slots;
  const slots = Array.from({ length: BATCHES_AHEAD }, () => newSlot(fields));
  const transformCode = transformCodeOf(file.contract);
  const room = new Int32Array(new SharedArrayBuffer(4)).fill(BATCHES_AHEAD);
  const thread = new Worker(new URL('./reader-thread.js', import.meta.url), {
    workerData: { file, transformCode, port: port2, slots, room } satisfies ReaderData,
    transferList: [port2],
    // The flags that started this process may not suit a thread, as with `--input-type`.
    execArgv: [],
    resourceLimits: HELPER_LIMITS,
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
      const slot = slots[taken++ % slots.length]!;
      yield message.kind === 'slot' ? batchIn(slot, message.contents) : unpackBatch(message.batch);
      Atomics.add(room, 0, 1);
      Atomics.notify(room, 0);
      // Signals and metrics need a turn of the event loop.
      await setImmediate();
    }
  } finally {
    port.close();
    await thread.terminate();
  }
}

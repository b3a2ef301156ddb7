// The entry point of the thread that `readAhead` starts.
import { closeSync, openSync, readSync } from 'node:fs';
import { Readable } from 'node:stream';
import { workerData } from 'node:worker_threads';
import { LatemarkError } from '../../contract/errors.js';
import { CHUNK_BYTES } from '../../formats/bytes.js';
import { cannotRead } from './batches.js';
import { packBatch, type ReaderData, type ReaderMessage } from './reader-messages.js';
import { scannedBatches } from './scanned.js';

const { file, port, room } = workerData as ReaderData;
const send = (message: ReaderMessage) => port.postMessage(message);

/** Blocking reads: this thread has nothing else to do, and a stream would need a third core. */
function* chunksOf(path: string): Generator<Buffer> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    for (;;) {
      const chunk = Buffer.allocUnsafeSlow(CHUNK_BYTES);
      const length = readSync(descriptor, chunk);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  } catch (error) {
    throw cannotRead(path, error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

try {
  const bytes = Readable.from(chunksOf(file.path));
  const warn = (message: string) => send({ kind: 'warning', message });
  for await (const batch of scannedBatches(bytes, file, warn)) {
    send({ kind: 'batch', batch: packBatch(batch) });
    if (Atomics.sub(room, 0, 1) === 1) Atomics.wait(room, 0, 0);
  }
  send({ kind: 'end' });
} catch (error) {
  if (!(error instanceof LatemarkError)) throw error;
  send({ kind: 'error', message: error.message, exitCode: error.exitCode });
}

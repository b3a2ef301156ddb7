// The entry point of the thread that `readAhead` starts.
import { closeSync, openSync, readSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { LatemarkError } from '../../contract/errors.js';
import { CHUNK_BYTES, type Bytes } from '../../formats/bytes.js';
import { offerTransform } from '../../formats/unpacking/transform.js';
import { cannotRead } from './batches.js';
import { packBatch, type ReaderData, type ReaderMessage } from './reader-messages.js';
import { scannedBatches, type ScannedBatch } from './scanned.js';
import { append, fits, type SlotContents } from './shared-batches.js';

const { file, transformCode, port, slots, room } = workerData as ReaderData;
const send = (message: ReaderMessage) => port.postMessage(message);
let sent = 0;
let held: SlotContents | undefined;

/** Blocking reads: this thread has nothing else to do, and a stream would need a third core. */
// eslint-disable-next-line @typescript-eslint/require-await
async function* chunksOf(path: string): Bytes {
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

/** Returns once the next slot is free. */
function sendBatch(message: ReaderMessage): void {
  send(message);
  sent++;
  Atomics.sub(room, 0, 1);
  while (Atomics.load(room, 0) === 0) Atomics.wait(room, 0, 0);
}

function flush(): void {
  if (held) sendBatch({ kind: 'slot', contents: held });
  held = undefined;
}

function add(batch: ScannedBatch): void {
  if (!fits(batch, held)) flush();
  if (fits(batch)) held = append(slots[sent % slots.length]!, batch, held);
  else sendBatch({ kind: 'batch', batch: packBatch(batch) });
  // A stream's first batch says whether its clock is ahead, so it is the same as with no thread.
  if (batch.start.records === 0) flush();
}

try {
  if (transformCode !== undefined) offerTransform(transformCode);
  const warn = (message: string) => send({ kind: 'warning', message });
  for await (const batch of scannedBatches(chunksOf(file.path), file, warn)) add(batch);
  flush();
  send({ kind: 'end' });
} catch (error) {
  if (!(error instanceof LatemarkError)) throw error;
  flush();
  send({ kind: 'error', message: error.message, exitCode: error.exitCode });
}

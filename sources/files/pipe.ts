import type { InputBatch } from '../../formats/input.js';
import type { Signal } from '../../runners/direct/signals.js';
import type { LiveClock } from '../live-clock.js';
import { batchesOf, bytesOf, STDIN, type ReadOptions } from './batches.js';
import { checkedPipe } from './read.js';
import type { FileToScan } from './scanned.js';
import { withPauses } from './waiting.js';

/** A pipe as a live source: time moves on while it is quiet. */
export async function* pipeSignals(
  { path, source, contract }: FileToScan,
  clock: LiveClock,
  stop: AbortSignal,
  warn: ReadOptions['warn'],
): AsyncGenerator<Signal<InputBatch>> {
  const batches = batchesOf(bytesOf(path), source, { contract, warn });
  const stampsArrivals = contract.events.arrival === undefined;
  if (stampsArrivals) yield { kind: 'backlog', holds: 'idleness' };
  try {
    for await (const batch of withPauses(checkedPipe(batches, contract, warn), stop)) {
      const nowMs = Date.now();
      if (!batch) yield { kind: 'quiet', clockMs: clock.at(nowMs) };
      if (!batch?.records.length) continue;
      if (stampsArrivals) for (const record of batch.records) record.arrivalMs = nowMs;
      clock.see(batch);
      // What has left a pipe cannot be read again, so its batch is never cut short.
      yield { kind: 'element', value: batch };
    }
  } finally {
    if (path === STDIN) process.stdin.destroy();
  }
  yield { kind: 'backlog', holds: 'nothing' };
}

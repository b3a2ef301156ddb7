import { setTimeout } from 'node:timers/promises';
import type { Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import type { InputBatch } from '../../formats/input.js';
import { batchesOf, bytesOf, nameOf, sizeOf, type ReadOptions } from './batches.js';
import { Preflight } from './preflight.js';
import type { FileBatch } from './tail.js';

const HOLD_MS = 500;
const MAX_HELD_BATCHES = 256;

/** Reads a regular file only as far as it takes to find every field of the contract. */
export async function checkFile(
  path: string,
  contract: Contract,
  warn?: ReadOptions['warn'],
): Promise<void> {
  const preflight = new Preflight(contract, path, warn);
  for await (const batch of batchesOf(bytesOf(path), path, { contract })) {
    if (preflight.read(batch)) return;
  }
  const lack = preflight.lack();
  if (lack) throw new UsageError(lack);
}

/**
 * Holds a pipe's first records for a moment while they lack a JSON field. If the pipe ends by then
 * it is refused as a file would be. A longer one may yet bring the field, and gets only a warning.
 */
export async function* checkedPipe(
  batches: AsyncGenerator<FileBatch>,
  contract: Contract,
  warn: ReadOptions['warn'],
): AsyncGenerator<FileBatch> {
  let preflight: Preflight | undefined;
  let patience: Promise<undefined> | undefined;
  const held: FileBatch[] = [];
  let next = batches.next();
  for (;;) {
    const result = await (patience ? Promise.race([next, patience]) : next);
    if (!result || held.length >= MAX_HELD_BATCHES) break;
    if (result.done) {
      const lack = preflight?.lack();
      if (lack) throw new UsageError(lack);
      break;
    }
    const batch = result.value;
    preflight ??= new Preflight(contract, batch.source, warn);
    held.push(batch);
    if (preflight.read(batch)) {
      yield* held.splice(0);
      yield* batches;
      return;
    }
    if (batch.records.length > 0) patience ??= setTimeout(HOLD_MS, undefined, { ref: false });
    next = batches.next();
  }
  // A failure of the pending read is thrown below, after the held records.
  next.catch(() => {});
  const lack = preflight?.lack();
  if (lack) warn?.(`so far, ${lack}`);
  yield* held.splice(0);
  const pending = await next;
  if (!pending.done) yield pending.value;
  yield* batches;
}

/** Every record of some files. `readOnce` leaves out those that a run would. */
export async function* readBatches(
  paths: readonly string[],
  contract?: Contract,
  warn?: ReadOptions['warn'],
): AsyncGenerator<InputBatch> {
  for (const path of paths) {
    if (sizeOf(path) !== undefined && contract) await checkFile(path, contract, warn);
  }
  for (const path of paths) {
    const batches = batchesOf(bytesOf(path), nameOf(path), { contract, warn });
    yield* contract && sizeOf(path) === undefined ? checkedPipe(batches, contract, warn) : batches;
  }
}

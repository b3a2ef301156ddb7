import type { Contract } from '../../contract/contract.js';
import type { InputBatch } from '../../formats/input.js';
import { sizeOf } from './batches.js';
import { hashedBatchesOf, sliceOf, type HashedBatch } from './checksums.js';
import { compareFile } from './comparison.js';
import { FileReading, hasWork } from './file-reading.js';
import type { FileContent } from './known-file.js';
import { KnownFiles, type Recognition } from './known-files.js';
import { OrderWatch } from './order-watch.js';
import { readSorted, type ReportBatch } from './read-sorted.js';
import { checkFile, readBatches } from './read.js';
import { mayStillGrow } from './tail.js';

export interface ReadOnce extends Recognition {
  /** Whether the run that the files belong to goes on, so that they may be half-written. */
  isOpen?: boolean;
  /** What that run has read. While it is open, a file is read only as far as the run has. */
  readByRun?: readonly FileContent[];
  /** In order of arrival. The files of a sorted run come in that run's order, with or without it. */
  sort?: boolean;
  /** Told of input that is out of order, where the order matters. */
  warnOfOrder?: (message: string) => void;
}

/** The records of some files as a run would take them: once, however many copies hold them. */
export function readOnce(options: ReadOnce): AsyncGenerator<InputBatch> {
  const { contract, sort, readByRun = [], warnOfOrder } = options;
  const batches = readAsGiven(options);
  if (sort || readByRun.some((file) => file.sorted)) return readSorted(batches, options);
  return warnOfOrder ? watchingOrder(batches, contract, warnOfOrder) : batches;
}

async function* watchingOrder(
  batches: AsyncIterable<InputBatch>,
  contract: Contract,
  warn: (message: string) => void,
): AsyncGenerator<InputBatch> {
  const order = new OrderWatch(contract);
  for await (const batch of batches) {
    order.see(batch);
    yield batch;
  }
  for (const warning of order.warnings('Add --sort.')) warn(warning);
}

async function* readAsGiven(options: ReadOnce): AsyncGenerator<ReportBatch> {
  const { contract, paths, warn, isOpen = false } = options;
  const isPipe = (path: string) => sizeOf(path) === undefined;
  for (const path of paths) if (!isPipe(path)) await checkFile(path, contract, warn);
  const files = new KnownFiles(options);
  for (const path of new Set(paths)) {
    if (isPipe(path)) {
      yield* readBatches([path], contract, warn);
      continue;
    }
    const bookmark = await files.bookmark(path);
    if (!hasWork(bookmark)) {
      if (bookmark.file) warn?.(`${path} is skipped: it was read as ${bookmark.file.sources[0]}.`);
      continue;
    }
    const { limit, file } = await asReadByRun(path, options);
    if (limit <= bookmark.skip) continue;
    const batches = hashedBatchesOf(path, { contract, warn });
    const waits = isOpen && limit === Infinity && mayStillGrow(path);
    const reading = new FileReading(files, bookmark, () => waits);
    for await (const { from, ...batch } of reading.of(upTo(limit, batches))) {
      yield file && from !== undefined ? { ...batch, ofRun: { file, from } } : batch;
    }
  }
}

/** How many of a file's records to take, and what the run knows of it. */
async function asReadByRun(path: string, { contract, readByRun = [], isOpen, warn }: ReadOnce) {
  const { matches, records } = await compareFile(path, contract, readByRun);
  const { kind, shared, file } = matches[0] ?? {};
  if (kind === 'older' || kind === 'shorter') return { limit: records, file };
  if (kind === 'changed') return { limit: Infinity };
  if (kind !== 'continues' || !isOpen) return { limit: Infinity, file };
  if (records > shared!.records) {
    warn?.(`${path} is left out after record ${shared!.records}, where the run has got to.`);
  }
  return { limit: shared!.records, file };
}

async function* upTo(count: number, batches: AsyncIterable<HashedBatch>) {
  for await (const batch of batches) {
    yield sliceOf(batch, 0, count);
    if (batch.end.records >= count) return;
  }
}

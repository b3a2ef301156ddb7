import type { InputBatch } from '../../formats/input.js';
import { sizeOf } from './batches.js';
import { hashedBatchesOf, sliceOf, type HashedBatch } from './checksums.js';
import { compareFile } from './comparison.js';
import { FileReading, hasWork } from './file-reading.js';
import type { FileContent } from './known-file.js';
import { KnownFiles, type Recognition } from './known-files.js';
import { checkFile, readBatches } from './read.js';
import { mayStillGrow } from './tail.js';

export interface ReadOnce extends Recognition {
  /** Whether the run that the files belong to goes on, so that they may be half-written. */
  isOpen?: boolean;
  /** What that run has read. While it is open, a file is read only as far as the run has. */
  readByRun?: readonly FileContent[];
}

/** The records of some files as a run would take them: once, however many copies hold them. */
export async function* readOnce(options: ReadOnce): AsyncGenerator<InputBatch> {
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
    const limit = await limitOf(path, options);
    if (limit <= bookmark.skip) continue;
    const batches = hashedBatchesOf(path, { contract, warn });
    const waits = isOpen && limit === Infinity && mayStillGrow(path);
    yield* new FileReading(files, bookmark, () => waits).of(upTo(limit, batches));
  }
}

async function limitOf(path: string, { contract, readByRun = [], isOpen, warn }: ReadOnce) {
  const { matches, records } = await compareFile(path, contract, readByRun);
  const { kind, shared } = matches[0] ?? {};
  if (kind === 'older' || kind === 'shorter') return records;
  if (kind !== 'continues' || !isOpen) return Infinity;
  if (records > shared!.records) {
    warn?.(`${path} is left out after record ${shared!.records}, where the run has got to.`);
  }
  return shared!.records;
}

async function* upTo(count: number, batches: AsyncIterable<HashedBatch>) {
  for await (const batch of batches) {
    yield sliceOf(batch, 0, count);
    if (batch.end.records >= count) return;
  }
}

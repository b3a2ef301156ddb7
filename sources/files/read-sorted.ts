import type { Contract } from '../../contract/contract.js';
import type { InputBatch } from '../../formats/input.js';
import type { FileContent } from './known-file.js';
import { EARLIEST_MS, SortKeys } from './sort-keys.js';
import { lastPassOf, rememberedPass, stopAfter } from './sorted-parts.js';
import { RecordSorter, type Place } from './sorter.js';

export interface ReportBatch extends InputBatch {
  /** Set if a run has read its file: what it knows of it, and how many records precede these. */
  ofRun?: { file: FileContent; from: number };
}

interface Sorting {
  contract: Contract;
  readByRun?: readonly FileContent[];
  isOpen?: boolean;
}

/** Some files' records in order of arrival. Those that a run has read come in the run's order. */
export async function* readSorted(
  batches: AsyncIterable<ReportBatch>,
  { contract, readByRun = [], isOpen = false }: Sorting,
): AsyncGenerator<InputBatch> {
  const keys = new SortKeys(contract);
  const lastPass = lastPassOf(readByRun);
  const placeInRun = (file: FileContent, sortMs: number, record: number): Place | undefined => {
    const part = file.sorted?.find(({ from, to }) => from <= record && record < to);
    // A run that has begun to sort goes on doing so, so what it read as given came first.
    if (!part) return { pass: -1, sortMs: 0, record };
    const stop = stopAfter(part, sortMs, record);
    if (!stop && part.owed > 0 && isOpen) return undefined;
    const pass = (stop ?? part.stops.at(-1))?.pass ?? lastPass;
    return { pass: rememberedPass(pass, lastPass), sortMs, record };
  };
  const sorter = new RecordSorter();
  try {
    let last = { source: '', keyMs: EARLIEST_MS };
    for await (const { ofRun, ...batch } of batches) {
      if (batch.records.length === 0) continue;
      const keysMs = keys.of(batch, batch.source === last.source ? last.keyMs : EARLIEST_MS);
      last = { source: batch.source, keyMs: keysMs.at(-1)! };
      sorter.add(batch, undefined, (row) =>
        ofRun
          ? placeInRun(ofRun.file, keysMs[row]!, ofRun.from + row)
          : { pass: lastPass, sortMs: keysMs[row]!, record: 0 },
      );
    }
    for await (const { batch } of sorter.sorted()) yield batch;
  } finally {
    sorter.close();
  }
}

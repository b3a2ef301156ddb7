import { crc32 } from 'node:zlib';
import type { Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import type { InputBatch } from '../../formats/input.js';
import { PackedRecords } from '../../formats/packed-records.js';
import { sliceOf, type HashedBatch } from './checksums.js';
import type { KnownFile } from './known-file.js';
import type { Bookmark, KnownFiles } from './known-files.js';
import { EARLIEST_MS, SortKeys } from './sort-keys.js';
import { lastPassOf, owedParts, stopAfter, tidied, type SortedPart } from './sorted-parts.js';
import { RecordSorter } from './sorter.js';

/** A part, as far as this pass has read it. */
interface Gathered {
  file: KnownFile;
  part: SortedPart;
  next: number;
  lastMs: number;
  crc: number;
}

/** The parts of its file that the run still owes, and that a path holds. */
export function owedAt({ file, skip, isBehind }: Bookmark): SortedPart[] {
  return owedParts(file ?? {}).filter(({ to }) => !isBehind || to <= skip);
}

/**
 * Gathers one command's input, and hands it on in order. A file's records count as read once they
 * are gathered, and its parts say which are still owed. So any checkpoint may fall in between, and
 * the next command finds those records in the file again, whatever else it is given.
 */
export class SortedPass {
  private readonly sorter = new RecordSorter<Gathered>();
  private readonly gathered = new Map<SortedPart, Gathered>();
  private readonly keys: SortKeys;
  private readonly pass: number;
  private handedOn = 0;

  constructor(
    private readonly files: KnownFiles,
    contract: Contract,
  ) {
    this.keys = new SortKeys(contract);
    this.pass = lastPassOf(files.all) + 1;
  }

  /** The share of what was gathered that has been handed on. */
  get progress(): number {
    return this.handedOn / Math.max(this.sorter.size, 1);
  }

  /** Takes records that the run has just read, after the first `from` of their file. */
  gather(file: KnownFile, from: number, batch: InputBatch): void {
    const gathered = this.continued(file, from, batch) ?? this.begin(file, from, batch);
    this.add(gathered, batch);
    const { part, next, crc } = gathered;
    Object.assign(part, { to: next, crc, owed: next - part.from });
    this.files.unsaved.add(file);
  }

  /** Takes what earlier passes gathered and did not hand on. The run may stop at each `quiet`. */
  async *gatherOwed(bookmark: Bookmark, read: () => AsyncIterable<HashedBatch>) {
    const parts = owedAt(bookmark).filter((part) => !this.gathered.has(part));
    if (parts.length === 0) return;
    const all = parts.map((part) => this.track(bookmark.file!, part));
    for await (const batch of read()) {
      for (const gathered of all) {
        const { from, to, source, onlyFor } = gathered.part;
        const own = sliceOf(batch, from, to);
        if (own.records.length > 0) this.add(gathered, { ...own, source, onlyFor });
      }
      if (parts.every(({ to }) => to <= batch.end.records)) break;
      yield { kind: 'quiet' } as const;
    }
    if (all.every(({ part, next, crc }) => next === part.to && crc === part.crc)) return;
    throw new UsageError(
      `The run was stopped part of the way through ${bookmark.path}, sorted, and its times or lines now read differently, so what was counted cannot be told from the rest. Undo the change to the file or to the contract's times until the run has caught up, or start again with --fresh.`,
    );
  }

  /** At each batch, the known files say how far that has got. */
  async *batches(maxRecords?: number): AsyncGenerator<InputBatch> {
    for await (const { batch, shares } of this.sorter.sorted(maxRecords)) {
      for (const [{ file, part }, { count, last }] of shares) {
        if (part.stops.at(-1)?.pass === this.pass) part.stops.pop();
        part.stops.push({ pass: this.pass, ...last });
        part.owed -= count;
        if (part.owed === 0) file.sorted = tidied(file.sorted!, this.pass);
        this.files.unsaved.add(file);
      }
      this.handedOn += batch.records.length;
      yield batch;
    }
  }

  close(): void {
    this.sorter.close();
  }

  /** The part that these records follow, if none of it has been handed on. */
  private continued(file: KnownFile, from: number, { source, onlyFor }: InputBatch) {
    const part = file.sorted?.findLast((one) => one.onlyFor === onlyFor);
    const goesOn = part?.to === from && part.source === source && part.stops.length === 0;
    return goesOn ? this.gathered.get(part) : undefined;
  }

  private begin(file: KnownFile, from: number, { source, onlyFor }: InputBatch): Gathered {
    const part: SortedPart = { from, to: from, source, onlyFor, crc: 0, owed: 0, stops: [] };
    (file.sorted ??= []).push(part);
    return this.track(file, part);
  }

  private track(file: KnownFile, part: SortedPart): Gathered {
    const gathered = { file, part, next: part.from, lastMs: EARLIEST_MS, crc: 0 };
    this.gathered.set(part, gathered);
    return gathered;
  }

  private add(gathered: Gathered, batch: InputBatch): void {
    const { part, next: first } = gathered;
    const keysMs = this.keys.of(batch, gathered.lastMs);
    this.sorter.add(batch, gathered, (row) => {
      const [sortMs, record] = [keysMs[row]!, first + row];
      return stopAfter(part, sortMs, record) ? undefined : { pass: this.pass, sortMs, record };
    });
    const { positions } = PackedRecords.of(batch.records).columns;
    const pairs = new Float64Array(2 * keysMs.length);
    keysMs.forEach((keyMs, row) => {
      pairs[2 * row] = keyMs;
      pairs[2 * row + 1] = positions[row] as number;
    });
    gathered.crc = crc32(pairs, gathered.crc);
    gathered.next += keysMs.length;
    gathered.lastMs = keysMs.at(-1)!;
  }
}

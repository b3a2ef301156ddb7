import { RunError } from '../../contract/errors.js';
import { JSON_LAYOUT, MAX_KEY_BYTES } from '../../formats/input.js';
import type { InputBatch, InputRecord } from '../../formats/input.js';
import { detached } from '../../model/text.js';
import { checksumIn, digestOf, sliceOf, type Checksum, type HashedBatch } from './checksums.js';
import { advance, beginningOf, isFinishedBy, progressOf, remember } from './known-file.js';
import type { KnownFile, Tail } from './known-file.js';
import type { Bookmark, KnownFiles } from './known-files.js';
import { hasTime, isWellFormed } from './tail.js';

export interface ReadBatch extends InputBatch {
  /** How many records of the file precede these. Absent for a rejection that is no part of them. */
  from?: number;
}

/** Whether a file has anything for the run to do, from its bookmark on. */
export function hasWork({ file, skip, hasMore, tail, isEdited }: Bookmark): boolean {
  if (hasMore || isEdited || file?.missed.some(({ from }) => from < skip)) return true;
  return tail !== undefined && (!file || isNewTail(tail, file));
}

/** Whether an unfinished record is neither a rejected fragment, nor a shorter copy of the known one. */
export function isNewTail({ records, layout }: HashedBatch, known: KnownFile): boolean {
  const { tail, lastPosition } = known;
  const { length, digest } = beginningOf(records.at(0)!);
  if (!tail) return true;
  if (length !== tail.length) return length > tail.length;
  const isRejected = !tail.isWaiting && (records.at(-1)!.position as number) <= lastPosition;
  return !isRejected || digest !== tail.digest || isWellFormed(records.at(0)!, layout);
}

/** Hands on what is new in a file. At each batch, the known file says how far that has got. */
export class FileReading {
  private hasAdvanced = false;
  readonly file: KnownFile;

  constructor(
    private readonly files: KnownFiles,
    private readonly bookmark: Bookmark,
    /** Whether an unfinished last record waits for the rest. */
    private readonly waits: (tail: HashedBatch) => boolean,
  ) {
    this.file = bookmark.file ?? files.meet(bookmark.path);
  }

  async *of(batches: AsyncIterable<HashedBatch>): AsyncGenerator<ReadBatch> {
    const { path, first, skip, isBehind } = this.bookmark;
    let count = 0;
    for await (const batch of batches) {
      if (count < skip && batch.end.records >= skip) this.arrive(checksumIn(batch, skip));
      if (count < skip) yield* this.missedIn(batch);
      count = batch.end.records;
      if (count < skip) continue;
      if (isBehind) return;
      const rest = count === skip ? undefined : sliceOf(batch, skip);
      if (!rest?.records.length) continue;
      const waits =
        rest.ending === 'unfinished' &&
        (this.waits(rest) || (await this.files.cutCopies.isFinishedLater(path, first!, rest)));
      yield* this.take(rest, waits);
    }
    if (count < skip) throw replaced(path);
  }

  /** The records that were read before may have changed in ways that the bookmark allows. */
  private arrive(own: Checksum): void {
    const { path, first, crc = own.crc, isBehind, isEdited } = this.bookmark;
    const { file } = this;
    if (own.crc !== crc) throw replaced(path);
    if (isBehind || own.crc === file.marks.at(-1)!.crc) return;
    file.head = digestOf(first!);
    this.files.unsaved.add(file);
    // After an edit, no earlier checksum is known to hold.
    if (isEdited) Object.assign(file, { marks: file.marks.slice(0, 1), footer: 0 });
    remember(file, own);
  }

  private *missedIn(batch: HashedBatch): Generator<ReadBatch> {
    const { file, files, bookmark } = this;
    for (const range of file.missed) {
      const part = sliceOf(batch, range.from, Math.min(range.to, bookmark.skip));
      if (part.records.length === 0) continue;
      range.from = part.end.records;
      file.missed = file.missed.filter(({ from, to }) => from < to);
      files.unsaved.add(file);
      const from = part.start.records;
      yield { ...part, source: file.sources.at(-1)!, onlyFor: range.consumer, from };
    }
  }

  private *take(batch: HashedBatch, waits: boolean): Generator<ReadBatch> {
    const { file, files } = this;
    const { path } = this.bookmark;
    const isUnfinished = batch.ending === 'unfinished';
    if (isUnfinished && !isNewTail(batch, file)) return;
    if (file.tail?.isWaiting && !isFinishedBy(file.tail, batch.records.at(0)!)) {
      yield giveUp(files, file, path, `${path} went on without finishing this record.`);
    }
    files.unsaved.add(file);
    if (waits) {
      file.tail = this.tailOf(batch, true);
      return files.options.warn?.(
        `the last record of ${path} has no end yet, and waits for the rest. If the file is complete, end it with a line break, or leave it out of the next run.`,
      );
    }
    // A fragment that no repair could count is not progress: should it be finished, it is read again.
    if (isUnfinished && ![...batch.records].some((record) => isWellFormed(record, batch.layout))) {
      file.tail = this.tailOf(batch, false);
      yield placed(files, file, path, { ...batch, records: Array.from(batch.records, asFragment) });
    } else {
      if (progressOf(file) === 0) file.head = digestOf(batch.records.at(0)!);
      advance(file, batch, !this.hasAdvanced);
      this.hasAdvanced = true;
      this.noteFooter(batch);
      file.tail = undefined;
      yield { ...placed(files, file, path, batch), from: batch.start.records };
    }
  }

  private noteFooter({ records, layout }: HashedBatch): void {
    const { contract } = this.files.options;
    let at = records.length - 1;
    while (at >= 0 && !hasTime(records.at(at)!, layout, contract)) at--;
    this.file.footer = records.length - 1 - at + (at < 0 ? (this.file.footer ?? 0) : 0);
  }

  private tailOf({ layout, records: [record] }: HashedBatch, isWaiting: boolean): Tail {
    const { position, text } = record!;
    const isKept = isWaiting && this.files.options.contract.events.redact.length === 0;
    return {
      position: position as number,
      ...beginningOf(record!),
      layout,
      text: isKept ? detached(text.slice(0, MAX_KEY_BYTES).toWellFormed()) : '',
      isWaiting,
    };
  }
}

/** Its stored payload may parse, though its bytes did not, and a repair must not count it. */
function asFragment(record: InputRecord): InputRecord {
  if (record.rejection?.reason !== 'unreadable') return record;
  return { ...record, rejection: { ...record.rejection, reason: 'incomplete' } };
}

/** A rejected row for input that is known of and will not come: a file's waiting record, or its rest. */
export function giveUp(files: KnownFiles, file: KnownFile, path: string, message: string) {
  const tail = file.tail?.isWaiting ? file.tail : undefined;
  const { position = file.lastPosition + 1, text = '', layout = JSON_LAYOUT } = tail ?? {};
  if (tail) file.tail = { ...tail, text: '', isWaiting: false };
  const records = [{ position, text, rejection: { reason: 'incomplete', message } as const }];
  files.unsaved.add(file);
  return placed(files, file, path, { source: '', layout, records });
}

/** A source and a position name one input, so a file that repeats a position takes a new name. */
function placed(files: KnownFiles, file: KnownFile, path: string, batch: InputBatch): InputBatch {
  if ((batch.records.at(0)!.position as number) <= file.lastPosition) files.rename(file, path);
  file.lastPosition = batch.records.at(-1)!.position as number;
  return { ...batch, source: file.sources.at(-1)! };
}

function replaced(path: string): RunError {
  return new RunError(`${path} was replaced while it was being read. Run the command again.`);
}

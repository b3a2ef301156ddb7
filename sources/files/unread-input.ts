import { resolve } from 'node:path';
import { UsageError } from '../../contract/errors.js';
import type { InputBatch, InputRecord } from '../../formats/input.js';
import { plural } from '../../model/text.js';
import { isFile } from './batches.js';
import { compareFile } from './comparison.js';
import { giveUp, isNewTail } from './file-reading.js';
import { beginningOf, isFinishedBy, type Beginning, type KnownFile } from './known-file.js';
import type { Bookmark, KnownFiles } from './known-files.js';
import { movePlace, stateWhereLastSeen } from './last-seen.js';
import { owedParts } from './sorted-parts.js';
import { owedAt } from './sorted-pass.js';

/** A file that a command named, and has not begun to read. */
export interface QueuedFile {
  path: string;
  first: Beginning;
  /** That command sorts, which a resume must know even if nothing has been read. */
  isSorted?: boolean;
}

/** Keeps account of the input that a run knows of and has not read, so that none is forgotten. */
export class UnreadInput {
  /** Unnamed files that stand as they were when their last record began to wait: it is whole. */
  readonly settled: string[] = [];
  private readonly lost: { file: KnownFile; message: string; isAbandoned?: true }[] = [];

  constructor(
    private readonly files: KnownFiles,
    public queue: QueuedFile[],
  ) {}

  get hasWork(): boolean {
    return this.settled.length + this.lost.length > 0;
  }

  /** Returns the names of the files with unread input that this command will not bring. */
  async plan(named: Bookmark[], abandons: boolean): Promise<string[]> {
    const { files } = this;
    const inHand = new Set(named.filter(takesItsFileOn).map(({ file }) => file));
    const met = new Set(named.filter(({ isBehind }) => !isBehind).map(({ file }) => file));
    const atHand = new Set(named.flatMap(owedAt));
    const unread: KnownFile[] = [];
    for (const file of files.all) {
      const there = inHand.has(file) ? 'named' : await stateWhereLastSeen(file, files);
      // A run can stop between a file's last record and its end, and the file can then be renamed.
      const isLost = there === 'absent' && file.hasUnread && !met.has(file);
      const isOwed = owedParts(file).some((part) => !atHand.has(part));
      if (there === 'grown' || isLost || isOwed) unread.push(file);
      else if (there !== 'named') this.planTail(file, there === 'waiting');
      this.setUnread(file, unread.at(-1) === file);
    }
    const forgotten: QueuedFile[] = [];
    for (const queued of this.queue)
      if (!(await this.isAmong(named, queued))) forgotten.push(queued);
    const names = [
      ...unread.map(({ sources }) => sources[0]!),
      ...forgotten.map(({ path }) => path),
    ];
    this.queue = abandons ? [] : forgotten;
    if (abandons) this.abandon([...unread, ...forgotten.map(({ path }) => files.meet(path))]);
    for (const { path, first, file, hasMore, tail } of named) {
      if (!hasMore && !tail) continue;
      if (!file) this.queue.push({ path: resolve(path), first: beginningOf(first!) });
      else if (hasMore || isNewTail(tail!, file)) await this.begin(file, path);
    }
    return abandons ? [] : names;
  }

  /** The rejected rows for what will not come. */
  *rejections(): Generator<InputBatch> {
    for (const { file, message, isAbandoned } of this.lost.splice(0)) {
      Object.assign(file, { hasUnread: false, place: undefined });
      if (isAbandoned) for (const part of owedParts(file)) part.owed = 0;
      yield giveUp(this.files, file, file.sources[0]!, message);
    }
  }

  /** Call once every named file has been read: a waiting record that has no place will not end. */
  *lastRejections(): Generator<InputBatch> {
    for (const file of this.files.all) if (!file.place) this.planTail(file, false);
    yield* this.rejections();
  }

  /** From now on the known file answers for the path. */
  dequeue({ path, first }: Bookmark): void {
    this.queue = this.queue.filter(
      (queued) => queued.path !== resolve(path) || !begins(queued, first),
    );
  }

  async begin(file: KnownFile, path: string): Promise<void> {
    await movePlace(file, path, this.files);
    this.setUnread(file, true);
  }

  /** The path has been read to its end. A longer copy elsewhere still has more. */
  async end(file: KnownFile, path: string): Promise<void> {
    this.setUnread(file, !(await movePlace(file, path, this.files)));
  }

  get unread(): string[] {
    return [...this.files.all].flatMap((file) => (file.hasUnread ? file.sources[0]! : []));
  }

  private abandon(files: KnownFile[]): void {
    for (const file of files) {
      const owed = owedParts(file).reduce((sum, part) => sum + part.owed, 0);
      const sorted = owed > 0 ? ` So were ${plural(owed, 'record')} that waited in a sort.` : '';
      const message = `The file was given up with --abandon, unread from here on.${sorted}`;
      this.setUnread(file, true);
      this.lost.push({ file, message, isAbandoned: true });
    }
  }

  /** A file that begins as it does stands for it only once it has gone: a copy may be older. */
  private async isAmong(named: Bookmark[], queued: QueuedFile): Promise<boolean> {
    const alike = named.filter(({ first }) => begins(queued, first));
    if (alike.length === 0) return false;
    if (!isFile(queued.path) || alike.some(({ path }) => resolve(path) === queued.path))
      return true;
    const there = await compareFile(queued.path, this.files.options.contract, []).catch(
      () => undefined,
    );
    return !begins(queued, there?.first);
  }

  private planTail(file: KnownFile, isThere: boolean): void {
    if (isThere) this.settled.push(file.place!.path);
    else if (file.tail?.isWaiting) {
      const message = `This record had no end when ${file.sources[0]} was last read, and that file has gone. If it was finished elsewhere, name the file again.`;
      this.lost.push({ file, message });
    }
  }

  private setUnread(file: KnownFile, hasUnread: boolean): void {
    if (file.hasUnread !== hasUnread) this.files.unsaved.add(file);
    file.hasUnread = hasUnread;
  }
}

export function unreadText(names: string[]): string {
  const [has, it] = names.length > 1 ? ['have', 'them'] : ['has', 'it'];
  return `${names.join(', ')} ${has} not been read to the end. Name ${it} with --input, or give up the rest with --abandon.`;
}

export function cannotFinalise(names: string[]): UsageError {
  return new UsageError(`The run cannot be finalised: ${unreadText(names)}`);
}

function begins(queued: QueuedFile, first: InputRecord | undefined): boolean {
  return first !== undefined && isFinishedBy(queued.first, first);
}

function takesItsFileOn({ file, isBehind, isEdited, hasMore, tail }: Bookmark): boolean {
  if (!file || isBehind) return false;
  return hasMore || isEdited === true || (tail !== undefined && isNewTail(tail, file));
}

// Whether a command sorts, given how its run has read so far.
import { UsageError } from '../../contract/errors.js';
import { progressOf, type KnownFile } from './known-file.js';
import { owedParts } from './sorted-parts.js';
import type { QueuedFile } from './unread-input.js';

interface Saved {
  known: readonly KnownFile[];
  queue: readonly QueuedFile[];
}

export interface SortChoice {
  isSorted: boolean;
  /** To be said if the command has anything to read. */
  note?: string;
}

/** A run that has sorted goes on doing so. `sort` is the flag, and false for `--no-sort`. */
export function chooseSort(sort: boolean | undefined, { known, queue }: Saved): SortChoice {
  if (known.some(({ sorted }) => sorted) || queue.some(({ isSorted }) => isSorted)) {
    if (sort === false) {
      throw new UsageError(
        'This run has used --sort, and goes on sorting. Leave out --no-sort, or start again with --fresh.',
      );
    }
    const note = sort ? undefined : 'This run has used --sort, so these files are sorted too.';
    return { isSorted: true, note };
  }
  const read = known.filter((file) => progressOf(file) > 0);
  if (!sort || read.length === 0) return { isSorted: sort === true };
  const unfinished = read.find(({ hasUnread }) => hasUnread)?.sources[0] ?? queue[0]?.path;
  if (unfinished !== undefined) {
    throw new UsageError(
      `The run began without --sort, and stopped before the end of ${unfinished}. Its watermark has moved, so sorting the rest would not put it in order. Start again with --sort --fresh, or let it catch up without --sort.`,
    );
  }
  const note =
    'What this run read without --sort stays as it was judged, and only the new input is sorted.';
  return { isSorted: true, note };
}

/** A new consumer gets the records that were read before it, which here would include the owed ones. */
export function refuseNewcomers(names: readonly string[], { known }: Saved): void {
  if (names.length === 0 || known.every((file) => owedParts(file).length === 0)) return;
  throw new UsageError(
    `The run was stopped part of the way through sorted input, where ${names.join(', ')} cannot begin. Let it catch up first, with --keep-open and the consumers as they were, or use --fresh with no name.`,
  );
}

// The known files in a checkpoint.
import type { Contract } from '../../contract/contract.js';
import { jsonOf, putJson, type StateEntry, type StateWriter } from '../../runners/direct/state.js';
import type { FileProgress } from '../source.js';
import { fromFormat1, type Format1File } from './format-1.js';
import { progressOf, type FileContent, type KnownFile } from './known-file.js';
import type { KnownFiles } from './known-files.js';
import type { QueuedFile } from './unread-input.js';

const QUEUE = 'queue';
/** The content that reports were last told of. */
const published = new WeakMap<KnownFile, string>();

export function savedFiles(entries: StateEntry[]): { known: KnownFile[]; queue: QueuedFile[] } {
  const known = entries
    .filter(({ group }) => group !== QUEUE)
    .map(jsonOf<KnownFile | Format1File>)
    .map((file) => ('sources' in file ? file : fromFormat1(file)));
  for (const file of known) published.set(file, contentOf(file));
  const queue = entries.filter(({ group }) => group === QUEUE).flatMap(jsonOf<QueuedFile[]>);
  return { known, queue };
}

/** A consumer that begins now has missed all that was read, and gets it when a file is named again. */
export function noteMissed(
  files: KnownFiles,
  { consumers }: Contract,
  newcomers: readonly string[],
) {
  const goesOn = (name: string) =>
    !newcomers.includes(name) && consumers.some((consumer) => consumer.name === name);
  for (const file of files.all) {
    const to = progressOf(file);
    file.missed = file.missed.filter(({ consumer }) => goesOn(consumer));
    if (to === 0 || newcomers.length === 0) continue;
    file.missed.push(...newcomers.map((consumer) => ({ consumer, from: 0, to })));
    files.unsaved.add(file);
  }
}

/** Returns the files of which more has been read. */
export function saveFiles(
  files: KnownFiles,
  queue: QueuedFile[],
  writer: StateWriter,
): FileProgress[] {
  const changed = [...files.unsaved];
  files.unsaved.clear();
  for (const file of changed) putJson(writer, file.sources[0]!, file);
  writer.put(QUEUE, '', JSON.stringify(queue));
  return changed.flatMap((file) => {
    const { sources, marks } = file;
    const content = contentOf(file);
    if (marks.length === 0 || published.get(file) === content) return [];
    published.set(file, content);
    return { source: sources[0]!, records: marks.at(-1)!.records, content };
  });
}

function contentOf({ head, marks, unendedLength, sorted }: FileContent): string {
  const forAll = sorted?.filter(({ onlyFor }) => onlyFor === undefined);
  return JSON.stringify({ head, marks, unendedLength, sorted: forAll });
}

import type { InputBatch } from '../../formats/input.js';
import { defineMap } from '../../runners/dofn.js';
import { transform, type Transform } from '../../runners/graph.js';
import { reshuffled } from '../../runners/reshuffle.js';
import { impulse, type PCollection, type Root } from '../../runners/sdk.js';
import type { Recognition } from './known-files.js';
import { readOnce } from './read-once.js';

export type Files = Omit<Recognition, 'warn'>;

const readAll = defineMap<Files, Uint8Array, InputBatch>('Files', (files, context) => {
  let isAsked = false;
  return {
    process: () => void (isAsked = true),
    // Only the end of a bundle may wait.
    async finishBundle() {
      if (!isAsked) return;
      isAsked = false;
      for await (const { source, layout, records } of readOnce(files)) {
        context.emit.main({ source, layout, records });
      }
    },
  };
});

/** Files as a bounded collection. One worker reads them, and all of the workers parse them. */
export function readFiles(files: Files): Transform<Root, PCollection<InputBatch>> {
  return transform('Read', (root) =>
    reshuffled('Spread', root.apply(impulse()).apply(readAll(files))),
  );
}

import { listFlag } from '../../formats/flags.js';
import type { Connector } from '../connector.js';

export const changedFilesOption = {
  'changed-files': {
    choices: ['new', 'continue'],
    describe:
      'Read a file that begins like a known one, and then differs, from its start or from where that one ended',
  },
} as const;

export const sortOption = {
  sort: {
    type: 'boolean',
    describe: 'Read all the files in order of arrival; without that field, of event time',
  },
} as const;

const flags = {
  input: listFlag('Files of events, in order; - is stdin'),
  ...sortOption,
  abandon: {
    type: 'boolean',
    describe: 'Give up the unread rest of files that the run knows and --input does not name',
  },
  ...changedFilesOption,
} as const;

export const FILES: Connector<typeof flags> = {
  name: 'files',
  flags,
  usage: '--input FILE',
  refusedWhenPortable: { abandon: 'It resumes nothing. Leave it out, or use the direct runner.' },
  traits: { isOrdered: true, canBeReadAgain: true, hasAddress: false, hasLineNumbers: true },

  async openLocally({ input, sort, abandon, 'changed-files': changedFiles }, contract, terminal) {
    const { FileSource } = await import('./file-source.js');
    return new FileSource(input!, contract, { sort, abandon, changedFiles, ...terminal });
  },

  // A batch runner reads everything before it closes a window, so `--sort` would change nothing.
  async portableRead({ input, 'changed-files': changedFiles }, contract) {
    const { boundedRead } = await import('./bounded-read.js');
    return { label: this.name, ...(await boundedRead({ contract, paths: input!, changedFiles })) };
  },
};

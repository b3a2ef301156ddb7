import { listFlag } from '../../formats/flags.js';
import type { Connector } from '../connector.js';

export const changedFilesOption = {
  'changed-files': {
    choices: ['new', 'continue'],
    describe:
      'Read a file that begins like a known one, and then differs, from its start or from where that one ended',
  },
} as const;

const flags = {
  input: listFlag('Files of events, in order; - is stdin'),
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

  async openLocally({ input, abandon, 'changed-files': changedFiles }, contract, { warn }) {
    const { FileSource } = await import('./file-source.js');
    return new FileSource(input!, contract, { abandon, changedFiles, warn });
  },

  async portableRead({ input, 'changed-files': changedFiles }, contract) {
    const { boundedRead } = await import('./bounded-read.js');
    return { label: this.name, ...(await boundedRead({ contract, paths: input!, changedFiles })) };
  },
};

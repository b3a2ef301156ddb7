import { UsageError } from '../../contract/errors.js';
import type { ChangedFiles } from '../../sources/files/known-files.js';
import { sizeOf } from '../../sources/files/batches.js';
import { readOnce } from '../../sources/files/read-once.js';
import type { ReportInput } from '../../tools/history/input.js';
import { warn } from './terminal.js';

/** A report's `--input`. The contract that reads it is in the store, so it is known only later. */
export function inputFlag(args: {
  input?: readonly string[];
  changedFiles?: ChangedFiles;
  sort?: boolean;
}): ReportInput | undefined {
  const { input: paths, changedFiles, sort } = args;
  if (!paths && sort) throw new UsageError('--sort needs --input.');
  if (!paths) return undefined;
  let reads = 0;
  return (contract, run) => {
    if (reads++ > 0 && paths.some((path) => sizeOf(path) === undefined)) {
      throw new UsageError(
        'Stdin or a pipe can be read only once. Name one --consumer, or give a file.',
      );
    }
    return readOnce({ contract, paths, changedFiles, sort, ...run, warn });
  };
}

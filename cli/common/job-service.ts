import { fileURLToPath } from 'node:url';
import type { JobService } from '../../runners/portable/run-job.js';
import type { RunnerArgs } from './runner-options.js';
import { stopSignal } from './stop-signal.js';
import { note } from './terminal.js';

/** The job service that the flags name, with our own program for its workers. */
export function jobServiceOf(args: RunnerArgs & { verbose?: unknown }): JobService {
  return {
    endpoint: args['job-endpoint']!,
    workerProgram: fileURLToPath(new URL('../worker.js', import.meta.url)),
    options: args['pipeline-option'],
    stop: stopSignal('Cancelling the job.'),
    log: args.verbose ? (text) => text.split('\n').forEach((line) => note(line)) : undefined,
  };
}

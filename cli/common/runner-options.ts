import type { InferredOptionTypes } from 'yargs';
import { UsageError } from '../../contract/errors.js';
import { textFlag } from '../../formats/flags.js';

function pairs(given: string[]): Record<string, string> {
  return Object.fromEntries(
    given.map((pair) => {
      const [, name, value] = /^([a-z][a-z0-9_]*)=(.*)$/s.exec(pair) ?? [];
      if (name !== undefined) return [name, value!];
      throw new Error('--pipeline-option takes NAME=VALUE, such as number_of_execution_retries=3.');
    }),
  );
}

export const runnerOptions = {
  runner: {
    choices: ['direct', 'portable'],
    default: 'direct',
    describe: 'portable: a Beam job service on this machine, such as Prism or Flink',
  },
  'job-endpoint': textFlag("The job service's HOST:PORT"),
  'pipeline-option': {
    type: 'string',
    array: true,
    nargs: 1,
    coerce: pairs,
    describe: 'NAME=VALUE: a Beam option for the job service. Repeat it for more',
  },
} as const;

export type RunnerArgs = InferredOptionTypes<typeof runnerOptions>;

/** For yargs's `check`. A portable runner's flag is never ignored. */
export function checkRunner(args: Record<string, unknown>): true {
  if (args.runner === 'portable') {
    if (/^\S+:\d+$/.test(String(args['job-endpoint']))) return true;
    throw new UsageError(
      '--runner portable needs --job-endpoint HOST:PORT, such as localhost:8073.',
    );
  }
  const stray = ['job-endpoint', 'pipeline-option', 'parallelism'].find(
    (flag) => args[flag] !== undefined,
  );
  if (stray) throw new UsageError(`--${stray} needs --runner portable.`);
  return true;
}

import type { Argv, CommandModule, InferredOptionTypes } from 'yargs';
import { durationProblem, parseDuration } from '../../model/time/duration.js';
import { bigQueryOptions } from './bigquery-options.js';

/** Lets a command's handler take its argument types from its builder. */
export function defineCommand<Args>(
  module: Omit<CommandModule<object, Args>, 'builder'> & { builder: (yargs: Argv) => Argv<Args> },
): CommandModule<object, Args> {
  return module;
}

/** Exits 2 on a value that is not a whole number of at least `least`. */
export function wholeNumber(flag: string, least = 1) {
  return (value: number) => {
    if (Number.isSafeInteger(value) && value >= least) return value;
    throw new Error(`--${flag} takes a whole number, ${least} or more.`);
  };
}

/** Exits 2 on a value that is not a duration above zero. Gives milliseconds. */
export function duration(flag: string) {
  return (text: string) => {
    const problem = parseDuration(text) === 0 ? 'it must be above 0.' : durationProblem(text);
    if (problem) throw new Error(`--${flag}: ${problem}`);
    return parseDuration(text)!;
  };
}

export const storeOptions = {
  store: { type: 'string', default: 'latemark.db', requiresArg: true, describe: 'The local store' },
  ...bigQueryOptions,
} as const;

export type StoreArgs = InferredOptionTypes<typeof storeOptions>;

export function requiredConsumer(describe: string) {
  return { consumer: { type: 'string', demandOption: true, requiresArg: true, describe } } as const;
}

const FORMATS = ['table', 'jsonl', 'csv', 'json'] as const;
export type Format = (typeof FORMATS)[number];

export const formatOption = {
  format: { choices: FORMATS, default: 'table' as Format, describe: 'How to print' },
} as const;

export const changedFilesOption = {
  'changed-files': {
    choices: ['new', 'continue'],
    describe:
      'Read a file that begins like a known one, and then differs, from its start or from where that one ended',
  },
} as const;

export const rangeOptions = {
  from: { type: 'string', requiresArg: true, describe: 'Windows that start at or after this time' },
  to: { type: 'string', requiresArg: true, describe: 'Windows that start before this time' },
} as const;

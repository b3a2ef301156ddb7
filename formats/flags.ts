// Options for yargs, by the form of their value. One that cannot be read exits 2.
import { durationProblem, parseDuration } from '../model/time/duration.js';

export function textFlag<const More extends object>(describe: string, more = {} as More) {
  return { type: 'string', requiresArg: true, describe, ...more } as const;
}

export function requiredFlag(describe: string) {
  return textFlag(describe, { demandOption: true });
}

export function listFlag(describe: string) {
  return { type: 'string', array: true, describe } as const;
}

export function wholeNumberFlag(flag: string, describe: string, byDefault?: string, least = 1) {
  const coerce = (value: number) => {
    if (Number.isSafeInteger(value) && value >= least) return value;
    throw new Error(`--${flag} takes a whole number, ${least} or more.`);
  };
  return { type: 'number', coerce, describe, defaultDescription: byDefault } as const;
}

/** Above zero. It gives milliseconds. */
export function durationFlag(flag: string, describe: string, defaultDescription: string) {
  const coerce = (text: string) => {
    const problem = parseDuration(text) === 0 ? 'it must be above 0.' : durationProblem(text);
    if (problem) throw new Error(`--${flag}: ${problem}`);
    return parseDuration(text)!;
  };
  return { type: 'string', coerce, describe, defaultDescription } as const;
}

import { RunError } from '../../contract/errors.js';
import { plural } from '../../model/text.js';
import type { Store } from '../../store/store.js';
import { duration } from '../common/options.js';
import { note } from '../common/terminal.js';

function percentage(flag: string, what: string) {
  return {
    type: 'string',
    implies: 'check',
    coerce(text: string) {
      const value = Number.parseFloat(text);
      if (/^[\d.]+%?$/.test(text) && value <= 100) return value;
      throw new Error(`--${flag} takes a percentage from 0 to 100, such as 0.5%.`);
    },
    describe: `--check fails above this percentage of ${what} events`,
    defaultDescription: '1%',
  } as const;
}

export const checkOptions = {
  check: {
    type: 'boolean',
    describe: 'With health: exit 1 if output has stalled or a limit is passed',
  },
  'max-rejected': percentage('max-rejected', 'rejected'),
  'max-too-late': percentage('max-too-late', 'dropped or diverted'),
  over: {
    type: 'string',
    implies: 'check',
    coerce: duration('over'),
    describe: 'The percentages are of this last stretch of the run',
    defaultDescription: '1h',
  },
  'stalled-after': {
    type: 'string',
    implies: 'check',
    coerce: duration('stalled-after'),
    describe: '--check fails when the run or its watermark has stood still for this long',
    defaultDescription: '15m',
  },
} as const;

interface CheckArgs {
  consumer?: string;
  maxRejected?: number;
  maxTooLate?: number;
  over?: number;
  stalledAfter?: number;
}

/** Throws with a line for each problem. */
export async function requireHealth(store: Store, args: CheckArgs): Promise<void> {
  const { checkHealth } = await import('../../tools/show/health-check.js');
  const { maxRejected, maxTooLate, over: overMs, stalledAfter: stalledAfterMs, consumer } = args;
  const problems = await checkHealth(store, {
    maxRejected,
    maxTooLate,
    overMs,
    stalledAfterMs,
    consumer,
  });
  if (problems.length === 0) return note('Healthy.');
  const lines = problems.map(
    (problem) => `  ${problem.consumer}: ${problem.check}: ${problem.message}`,
  );
  throw new RunError([`${plural(problems.length, 'health check')} failed.`, ...lines].join('\n'));
}

import { durationProblem, parseDuration } from '../../model/time/duration.js';
import { defineCommand, formatOption, storeOptions } from '../common/options.js';

const MAX_VALUES = 100;

/** A list with commas. The flag may also be repeated. */
function durations(flag: string) {
  return (given: string | string[]) => {
    const texts = [given].flat().flatMap((list) => list.split(','));
    if (texts.length > MAX_VALUES) throw new Error(`--${flag} takes ${MAX_VALUES} values at most.`);
    return texts.map((text) => {
      const problem = durationProblem(text.trim());
      if (problem !== undefined) throw new Error(`--${flag}: ${problem}`);
      return parseDuration(text.trim())!;
    });
  };
}

function percentage(text: string): number {
  const percent = Number(String(text).replace(/%$/, ''));
  if (percent > 1 && percent <= 100) return percent;
  throw new Error('--target takes a percentage above 1 and up to 100, such as 99.9.');
}

export const tuneCommand = defineCommand({
  command: 'tune [contract]',
  describe: 'Measure how late events are, and choose the delay',
  builder: (yargs) =>
    yargs
      .positional('contract', { type: 'string', describe: "Default: the store's own" })
      .options({
        input: {
          type: 'string',
          array: true,
          describe: "Files of events, in order. Default: the store's ledger",
        },
        ...storeOptions,
        consumer: { type: 'string', requiresArg: true, describe: 'Needed if there are several' },
        delays: {
          type: 'string',
          requiresArg: true,
          coerce: durations('delays'),
          describe: 'Delays to try, as 0,30s,2m',
          defaultDescription: 'chosen from the events',
        },
        latenesses: {
          type: 'string',
          requiresArg: true,
          coerce: durations('latenesses'),
          describe: 'Allowed latenesses to try with each delay',
          defaultDescription: "the consumer's own",
        },
        target: {
          type: 'string',
          requiresArg: true,
          coerce: percentage,
          describe: 'The percentage of events that must not be too late',
          defaultDescription: '99.9',
        },
        from: { type: 'string', requiresArg: true, describe: 'Events at or after this time' },
        to: { type: 'string', requiresArg: true, describe: 'Events before this time' },
        ...formatOption,
      })
      .example('$0 tune contract.yaml --input monday.jsonl --consumer billing', '')
      .example('$0 tune --consumer billing --delays 0,1m,5m --latenesses 0,10m', ''),
  handler: async (args) => (await import('./action.js')).runTune(args),
});

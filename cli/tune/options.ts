import { listFlag, textFlag } from '../../formats/flags.js';
import { durationProblem, parseDuration } from '../../model/time/duration.js';
import { sortOption } from '../../sources/files/connector.js';
import { defineCommand, formatOption, storeOptions, type ArgsOf } from '../common/options.js';

const MAX_VALUES = 100;

/** A list with commas. The flag may also be repeated. */
function durations(flag: string, describe: string, defaultDescription: string) {
  const coerce = (given: string | string[]) => {
    const texts = [given].flat().flatMap((list) => list.split(','));
    if (texts.length > MAX_VALUES) throw new Error(`--${flag} takes ${MAX_VALUES} values at most.`);
    return texts.map((text) => {
      const problem = durationProblem(text.trim());
      if (problem !== undefined) throw new Error(`--${flag}: ${problem}`);
      return parseDuration(text.trim())!;
    });
  };
  return textFlag(describe, { coerce, defaultDescription });
}

function percentage(text: string): number {
  const percent = Number(String(text).replace(/%$/, ''));
  if (percent > 1 && percent <= 100) return percent;
  throw new Error('--target takes a percentage above 1 and up to 100, such as 99.9.');
}

export const tuneCommand = defineCommand({
  command: 'tune [contract]',
  describe: 'Measure how late events are, and choose the delay and the lateness',
  builder: (yargs) =>
    yargs
      .positional('contract', { type: 'string', describe: "Default: the store's own" })
      .options({
        input: listFlag("Files of events, in order. Default: the store's ledger"),
        ...sortOption,
        ...storeOptions,
        consumer: textFlag('Needed if there are several'),
        delays: durations('delays', 'Delays to try, as 0,30s,2m', 'chosen from the events'),
        latenesses: durations(
          'latenesses',
          'Allowed latenesses to try with each delay',
          "the consumer's own and, without --delays, longer ones",
        ),
        target: textFlag('The percentage of events that must not be too late', {
          coerce: percentage,
          defaultDescription: '99.9',
        }),
        from: textFlag('Events at or after this time'),
        to: textFlag('Events before this time'),
        ...formatOption,
      })
      .example('$0 tune contract.yaml --input monday.jsonl --consumer billing', '')
      .example('$0 tune --consumer billing --delays 0,1m,5m --latenesses 0,10m', ''),
});

export type TuneArgs = ArgsOf<typeof tuneCommand>;

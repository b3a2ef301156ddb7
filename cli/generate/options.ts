import { defineCommand, wholeNumber } from '../common/options.js';

export const streamOptions = {
  events: { type: 'number', default: 1000, coerce: wholeNumber('events', 0), describe: 'How many' },
  seed: {
    type: 'number',
    default: 1,
    coerce: wholeNumber('seed', 0),
    describe: 'Fixes the stream',
  },
  disorder: {
    type: 'number',
    default: 1,
    coerce(value: number) {
      if (value >= 0 && value <= 1000) return value;
      throw new Error('--disorder takes a number from 0 to 1000.');
    },
    describe: 'Scales every delay; 0 is in order',
  },
  start: {
    type: 'string',
    describe: 'When the stream starts',
    defaultDescription: '2026-01-05T09:00Z',
  },
} as const;

export const STREAM_NAMES = ['checkout', 'mobile', 'market'] as const;

export const generateCommand = defineCommand({
  command: 'generate [stream]',
  describe: 'Print a seeded stream of late events as JSON Lines',
  builder: (yargs) =>
    yargs
      .positional('stream', { choices: STREAM_NAMES, default: 'checkout' as const })
      .options(streamOptions)
      .example('$0 generate mobile --events 5000 --seed 7 > events.jsonl', ''),
  async handler({ stream, events, seed, disorder, start }) {
    const { generate } = await import('../../sources/generate.js');
    const { printLines } = await import('../common/output.js');
    const { timeFlag } = await import('../common/time-flags.js');
    const lines: string[] = [];
    const options = {
      stream,
      events: events,
      seed: seed,
      disorder,
      startMs: timeFlag('start', start),
    };
    for (const event of generate(options)) {
      if (lines.push(JSON.stringify(event)) >= 1000) await printLines(lines.splice(0));
    }
    await printLines(lines);
  },
});

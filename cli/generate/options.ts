import { defineCommand, type ArgsOf } from '../common/options.js';
import { STREAM_NAMES, streamOptions } from '../common/stream-options.js';

export const generateCommand = defineCommand({
  command: 'generate [stream]',
  describe: 'Print a seeded stream of late events as JSON Lines',
  builder: (yargs) =>
    yargs
      .positional('stream', { choices: STREAM_NAMES, default: 'checkout' as const })
      .options(streamOptions)
      .example('$0 generate mobile --events 5000 --seed 7 > events.jsonl', ''),
});

export type GenerateArgs = ArgsOf<typeof generateCommand>;

import type { Argv } from 'yargs';
import { defineCommand } from '../common/options.js';
import { pubSubOptions } from '../common/pubsub-options.js';
import { STREAM_NAMES, streamOptions } from '../generate/options.js';

const builder = (yargs: Argv) =>
  yargs
    .positional('files', { type: 'string', array: true, describe: 'Files of events, in order' })
    .options({
      topic: { type: 'string', demandOption: true, requiresArg: true, describe: 'Where to send' },
      ...pubSubOptions,
      input: { type: 'string', array: true, describe: 'Files, as `run` takes them; - is stdin' },
      generate: { choices: STREAM_NAMES, describe: 'Send this seeded stream in place of files' },
      ...streamOptions,
      contract: {
        type: 'string',
        requiresArg: true,
        describe: "Check the files' fields against it, and take the pace from its times",
      },
      attribute: { type: 'string', array: true, describe: 'Copy these fields into attributes' },
      pace: {
        type: 'string',
        coerce(text: string) {
          const speed = text === '' ? 1 : Number(text);
          if (speed > 0 && speed < Infinity) return speed;
          throw new Error('--pace takes a speed above 0, such as 1 (as recorded) or 60.');
        },
        describe: 'Keep the recorded pace, or this multiple of it',
      },
      'pace-by': {
        type: 'string',
        requiresArg: true,
        describe: 'The time field that sets the pace',
        defaultDescription: "the contract's arrival, else its time",
      },
    })
    .example('$0 publish events.csv --topic receipts --contract contract.yaml --pace 60', '');

export const publishCommand = defineCommand({
  command: 'publish [files..]',
  describe: 'Send files or a generated stream to a Pub/Sub topic',
  builder,
  handler: async (args) => (await import('./action.js')).publishEvents(args),
});

export type PublishArgs = Awaited<ReturnType<ReturnType<typeof builder>['parseAsync']>>;

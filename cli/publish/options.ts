import { listFlag, requiredFlag, textFlag } from '../../formats/flags.js';
import { pubSubOptions } from '../../sources/pubsub/connector.js';
import { defineCommand, type ArgsOf } from '../common/options.js';
import { STREAM_NAMES, streamOptions } from '../common/stream-options.js';

export const publishCommand = defineCommand({
  command: 'publish [files..]',
  describe: 'Send files or a generated stream to a Pub/Sub topic',
  builder: (yargs) =>
    yargs
      .positional('files', listFlag('Files of events, in order'))
      .options({
        topic: requiredFlag('Where to send'),
        ...pubSubOptions,
        input: listFlag('Files, as `run` takes them; - is stdin'),
        generate: { choices: STREAM_NAMES, describe: 'Send this seeded stream in place of files' },
        ...streamOptions,
        contract: textFlag("Check the files' fields against it, and take the pace from its times"),
        attribute: listFlag('Copy these fields into attributes'),
        pace: {
          type: 'string',
          coerce(text: string) {
            const speed = text === '' ? 1 : Number(text);
            if (speed > 0 && speed < Infinity) return speed;
            throw new Error('--pace takes a speed above 0, such as 1 (as recorded) or 60.');
          },
          describe: 'Keep the recorded pace, or this multiple of it',
        },
        'pace-by': textFlag('The time field that sets the pace', {
          defaultDescription: "the contract's arrival, else its time",
        }),
      })
      .example('$0 publish events.csv --topic receipts --contract contract.yaml --pace 60', ''),
});

export type PublishArgs = ArgsOf<typeof publishCommand>;

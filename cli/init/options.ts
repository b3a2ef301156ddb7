import { textFlag } from '../../formats/flags.js';
import { sortOption } from '../../sources/files/connector.js';
import { defineCommand, type ArgsOf } from '../common/options.js';

export const initCommand = defineCommand({
  command: 'init <sample>',
  describe: 'Propose a contract from a sample file',
  builder: (yargs) =>
    yargs
      .positional('sample', { type: 'string', demandOption: true, describe: 'A file of events' })
      .options({
        time: textFlag("The field for an event's time"),
        arrival: textFlag('The field for its arrival'),
        'time-format': textFlag('As events.timeFormat'),
        ...sortOption,
      })
      .example('$0 init events.csv > contract.yaml', ''),
});

export type InitArgs = ArgsOf<typeof initCommand>;

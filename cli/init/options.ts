import { defineCommand } from '../common/options.js';

export const initCommand = defineCommand({
  command: 'init <sample>',
  describe: 'Propose a contract from a sample file',
  builder: (yargs) =>
    yargs
      .positional('sample', { type: 'string', demandOption: true, describe: 'A file of events' })
      .options({
        time: { type: 'string', requiresArg: true, describe: "The field for an event's time" },
        arrival: { type: 'string', requiresArg: true, describe: 'The field for its arrival' },
        'time-format': { type: 'string', requiresArg: true, describe: 'As events.timeFormat' },
      })
      .example('$0 init events.csv > contract.yaml', ''),
  async handler({ sample, time, arrival, timeFormat }) {
    const { proposeContract } = await import('../../tools/init/propose.js');
    const { readBatches } = await import('../../sources/files/read.js');
    const { warn } = await import('../common/terminal.js');
    const batches = readBatches([sample], undefined, warn);
    const { text, warnings } = await proposeContract(batches, { time, arrival, timeFormat });
    process.stdout.write(text);
    for (const warning of warnings) warn(warning);
  },
});

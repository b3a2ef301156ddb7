import { defineCommand, type ArgsOf } from '../common/options.js';
import { checkRunner, runnerOptions } from '../common/runner-options.js';

export const rehearseCommand = defineCommand({
  command: 'rehearse <scenarios..>',
  describe: 'Run scripted events and watermarks, and compare with the expected rows',
  builder: (yargs) =>
    yargs
      .positional('scenarios', { type: 'string', array: true, demandOption: true })
      .options({ rows: { type: 'boolean', describe: 'Also print the rows that each one wrote' } })
      .options(runnerOptions)
      .check(checkRunner)
      .example('$0 rehearse examples/scenarios/*.yaml', ''),
});

export type RehearseArgs = ArgsOf<typeof rehearseCommand>;

import type { Argv } from 'yargs';
import { defineCommand } from '../common/options.js';
import { checkRunner, runnerOptions } from '../common/runner-options.js';

const builder = (yargs: Argv) =>
  yargs
    .positional('scenarios', { type: 'string', array: true, demandOption: true })
    .options({ rows: { type: 'boolean', describe: 'Also print the rows that each one wrote' } })
    .options(runnerOptions)
    .check(checkRunner)
    .example('$0 rehearse examples/scenarios/*.yaml', '');

export const rehearseCommand = defineCommand({
  command: 'rehearse <scenarios..>',
  describe: 'Run scripted events and watermarks, and compare with the expected rows',
  builder,
  handler: async (args) => (await import('./action.js')).rehearseAll(args),
});

export type RehearseArgs = Awaited<ReturnType<ReturnType<typeof builder>['parseAsync']>>;

import { defineCommand, formatOption } from '../common/options.js';

export const planCommand = defineCommand({
  command: 'plan [contract]',
  describe: "Explain each consumer's late path, sink and state",
  builder: (yargs) =>
    yargs
      .positional('contract', { type: 'string', describe: 'Without one, asks three questions' })
      .options({
        input: {
          type: 'string',
          array: true,
          describe: 'A sample, to estimate memory and storage',
        },
        consumer: { type: 'string', requiresArg: true, describe: 'Only this consumer' },
        ...formatOption,
      })
      .example('$0 plan contract.yaml --input monday.jsonl', '')
      .example('$0 plan', ''),
  handler: async (args) => (await import('./action.js')).runPlan(args),
});

import { listFlag, textFlag } from '../../formats/flags.js';
import { sortOption } from '../../sources/files/connector.js';
import { defineCommand, formatOption, type ArgsOf } from '../common/options.js';

export const planCommand = defineCommand({
  command: 'plan [contract]',
  describe: "Explain each consumer's late path, sink and state",
  builder: (yargs) =>
    yargs
      .positional('contract', { type: 'string', describe: 'Without one, asks three questions' })
      .options({
        input: listFlag('A sample, to estimate memory, storage and the cost of BigQuery'),
        ...sortOption,
        consumer: textFlag('Only this consumer'),
        ...formatOption,
      })
      .example('$0 plan contract.yaml --input monday.jsonl', '')
      .example('$0 plan', ''),
});

export type PlanArgs = ArgsOf<typeof planCommand>;

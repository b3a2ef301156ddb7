import { bigQueryOptions } from '../common/bigquery-options.js';
import { defineCommand } from '../common/options.js';

export const ddlCommand = defineCommand({
  command: 'ddl <contract>',
  describe: "Print the SQL that creates a contract's tables and views",
  builder: (yargs) =>
    yargs
      .positional('contract', {
        type: 'string',
        demandOption: true,
        describe: 'A YAML or JSON file',
      })
      .options({
        bigquery: bigQueryOptions.bigquery,
        dialect: {
          choices: ['bigquery', 'sqlite'] as const,
          describe: 'Whose SQL. Nothing is run, and nothing is contacted',
          defaultDescription: 'bigquery with --bigquery, else sqlite',
        },
      })
      .example('$0 ddl contract.yaml --bigquery my-project.metrics', ''),
  handler: async (args) => (await import('./action.js')).printDdl(args),
});

import { bigQueryOptions } from '../common/bigquery-options.js';
import { CONTRACT_FILE, defineCommand, type ArgsOf } from '../common/options.js';

export const ddlCommand = defineCommand({
  command: 'ddl <contract>',
  describe: "Print the SQL that creates a contract's tables and views",
  builder: (yargs) =>
    yargs
      .positional('contract', CONTRACT_FILE)
      .options({
        bigquery: bigQueryOptions.bigquery,
        dialect: {
          choices: ['bigquery', 'sqlite'] as const,
          describe: 'Whose SQL. Nothing is run, and nothing is contacted',
          defaultDescription: 'bigquery with --bigquery, else sqlite',
        },
      })
      .example('$0 ddl contract.yaml --bigquery my-project.metrics', ''),
});

export type DdlArgs = ArgsOf<typeof ddlCommand>;

import { durationFlag } from '../../formats/flags.js';
import { defineCommand, storeOptions, type ArgsOf } from '../common/options.js';

function portNumber(port: number): number {
  if (Number.isInteger(port) && port >= 0 && port <= 65535) return port;
  throw new Error('--port takes a whole number from 0 to 65535.');
}

export const dashboardCommand = defineCommand({
  command: 'dashboard',
  describe: 'Serve a web page of results, health and late events, with a tuning lab',
  builder: (yargs) =>
    yargs
      .options({
        ...storeOptions,
        port: {
          type: 'number',
          default: 4180,
          requiresArg: true,
          coerce: portNumber,
          describe: 'The port on 127.0.0.1; 0 takes a free one',
        },
        refresh: {
          ...durationFlag(
            'refresh',
            'How often the page updates. BigQuery answers are cached for as long',
            '1s; 5m on BigQuery',
          ),
          requiresArg: true,
        },
      })
      .example('$0 dashboard --store latemark.db --port 8080', ''),
});

export type DashboardArgs = ArgsOf<typeof dashboardCommand>;

import type { Argv } from 'yargs';
import { defineCommand, duration, storeOptions } from '../common/options.js';

function portNumber(port: number): number {
  if (Number.isInteger(port) && port >= 0 && port <= 65535) return port;
  throw new Error('--port takes a whole number from 0 to 65535.');
}

const builder = (yargs: Argv) =>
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
        type: 'string',
        requiresArg: true,
        coerce: duration('refresh'),
        describe: 'How often the page updates. BigQuery answers are cached for as long',
        defaultDescription: '1s; 5m on BigQuery',
      },
    })
    .example('$0 dashboard --store latemark.db --port 8080', '');

export const dashboardCommand = defineCommand({
  command: 'dashboard',
  describe: 'Serve a web page of results, health and late events, with a tuning lab',
  builder,
  handler: async (args) => (await import('./action.js')).serveDashboard(args),
});

export type DashboardArgs = Awaited<ReturnType<ReturnType<typeof builder>['parseAsync']>>;

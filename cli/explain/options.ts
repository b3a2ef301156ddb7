import { defineCommand, requiredConsumer, storeOptions } from '../common/options.js';

export const explainCommand = defineCommand({
  command: 'explain',
  describe: 'Tell the story of one event, or of one number',
  builder: (yargs) =>
    yargs
      .options({
        ...storeOptions,
        ...requiredConsumer('Whose event or number'),
        id: {
          type: 'string',
          requiresArg: true,
          conflicts: ['key', 'at'],
          describe: "The event's id",
        },
        key: {
          type: 'string',
          describe: "The number's key; leave it out if the consumer has none",
        },
        at: { type: 'string', requiresArg: true, describe: "Any time inside the number's window" },
        format: {
          choices: ['table', 'json'] as const,
          default: 'table' as const,
          describe: 'Sentences, or one JSON object',
        },
      })
      .check(
        ({ id, at }) =>
          id !== undefined ||
          at !== undefined ||
          'Name an event with --id, or a number with --key and --at.',
      )
      .example('$0 explain --consumer billing --id r-1042', '')
      .example('$0 explain --consumer billing --key north --at 2026-03-01T09:30Z', ''),
  async handler(args) {
    const { explainEvent } = await import('../../tools/explain/event.js');
    const { explainNumber } = await import('../../tools/explain/number.js');
    const { hintAtKey } = await import('../common/key-hint.js');
    const { withStore } = await import('../common/open-store.js');
    const { printLines } = await import('../common/output.js');
    const { printReport } = await import('../common/report-json.js');
    const { inert } = await import('../common/terminal.js');
    const { timeFlag } = await import('../common/time-flags.js');
    const { consumer, id, key = '' } = args;
    const atMs = timeFlag('at', args.at);
    const explanation = await withStore<{ found: boolean; story: string[] }>(
      args,
      async (store) => {
        if (atMs === undefined) return explainEvent(store, { consumer, id: id! });
        await hintAtKey(store, { consumer, key });
        return explainNumber(store, { consumer, key, atMs });
      },
    );
    await (args.format === 'json'
      ? printReport(explanation)
      : printLines(explanation.story.map(inert)));
    if (!explanation.found) process.exitCode = 1;
  },
});

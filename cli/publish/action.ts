import type { Contract } from '../../contract/contract.js';
import { RunError, UsageError } from '../../contract/errors.js';
import { plural } from '../../model/text.js';
import { readBatches } from '../../sources/files/read.js';
import { Publisher } from '../../sources/pubsub/publisher.js';
import { generatedBatches, publish } from '../../tools/publish/publish.js';
import { printLines } from '../common/output.js';
import { readContract } from '../common/read-contract.js';
import { note, warn } from '../common/terminal.js';
import { timeFlag } from '../common/time-flags.js';
import type { PublishArgs } from './options.js';

export async function action(args: PublishArgs): Promise<void> {
  const { generate: stream, events, seed, disorder, project, pubsubEndpoint: endpoint } = args;
  const paths = [...(args.files ?? []), ...(args.input ?? [])];
  const hasFiles = paths.length > 0;
  if (hasFiles === (stream !== undefined)) {
    throw new UsageError('Name the events: either files, or --generate STREAM.');
  }
  const contract = args.contract === undefined ? undefined : readContract(args.contract);
  const startMs = timeFlag('start', args.start);
  const batches = stream
    ? generatedBatches({ stream, events, seed, disorder, startMs })
    : readBatches(paths, contract, warn);
  const { attribute: attributes = [] } = args;
  const options = { contract, attributes, pace: paceOf(args, contract), warn };
  const publisher = await Publisher.open({ name: args.topic, project, endpoint });
  const summary = () =>
    `Published ${plural(publisher.published, 'message')} to ${publisher.connection.path}.`;
  const skipped = await publish(batches, publisher, options)
    .catch((error: unknown) => {
      if (publisher.published > 0) note(summary());
      throw error;
    })
    .finally(() => publisher.close());
  await printLines([summary()]);
  if (skipped > 0) throw new RunError(`${plural(skipped, 'record')} could not be sent.`);
}

function paceOf({ pace, paceBy, generate }: PublishArgs, contract?: Contract) {
  if (pace === undefined && paceBy === undefined) return undefined;
  const field =
    paceBy ?? (generate ? 'arrival_time' : (contract?.events.arrival ?? contract?.events.time));
  if (field !== undefined) return { field, speed: pace ?? 1 };
  throw new UsageError('--pace needs a time field: add --pace-by FIELD, or --contract.');
}

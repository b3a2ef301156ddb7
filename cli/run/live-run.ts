import type { Contract } from '../../contract/contract.js';
import { formatDuration } from '../../model/time/duration.js';
import { note, warn } from '../common/terminal.js';
import type { RunArgs } from './options.js';

export async function openSubscription(name: string, contract: Contract, args: RunArgs) {
  const { PubSubSource } = await import('../../sources/pubsub/source.js');
  const { DEFAULT_BACKLOG_WAIT_MS } = await import('../../sources/pubsub/catch-up.js');
  const { backlogWait: backlogWaitMs = DEFAULT_BACKLOG_WAIT_MS } = args;
  const source = await PubSubSource.open(contract, {
    name,
    project: args.project,
    endpoint: args.pubsubEndpoint,
    maxOutstanding: args.maxOutstanding,
    redeliveryHorizonMs: args.redeliveryHorizon,
    maxRememberedIds: args.maxRememberedIds,
    backlogWaitMs,
    warn,
  });
  note(
    `Watermarks wait for ${formatDuration(backlogWaitMs)} after the start and after any backlog (--backlog-wait).`,
  );
  return source;
}

/** An observer if the flags ask for one. It does not keep the process alive. */
export async function metricsObservers({ metricsPort, metricsHost }: RunArgs) {
  if (metricsPort === undefined) return [];
  const { MetricsEndpoint } = await import('../../pipelines/local/metrics.js');
  const endpoint = await MetricsEndpoint.listen(metricsPort, metricsHost);
  note(`Metrics are at ${endpoint.url}`);
  return [endpoint];
}

import { hasResults, withResults, type WindowConsumer } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { parseContract } from '../../contract/parse.js';
import { generate, type StreamName } from '../../sources/generate.js';
import { eventOfEntry } from '../../tools/tune/ledger-feed.js';
import type { TuneEvent } from '../../tools/tune/replay.js';
import { findRange } from '../queries/range.js';
import { hasSmallLedger, SMALL_LEDGER_EVENTS, type ConsumerScope } from '../queries/scope.js';

const GENERATED_EVENTS = 5000;

const GENERATED_RULES: Record<StreamName, object> = {
  checkout: { window: '5m', delay: '1m', allowedLateness: '5m' },
  mobile: { window: '15m', delay: '5m', allowedLateness: '30m' },
  market: { window: '10s', delay: '2s', allowedLateness: '15s' },
};

/** Events in order of arrival, and the consumer whose rules the sliders start from. */
export interface LabSample {
  consumer: WindowConsumer;
  events: TuneEvent[];
  isWhole: boolean;
}

export function generatedSample(stream: StreamName): LabSample {
  const written = {
    events: { time: 'event_time' },
    consumers: { [stream]: GENERATED_RULES[stream] },
  };
  const [consumer] = parseContract(JSON.stringify(written)).consumers.filter(hasResults);
  const events = [...generate({ stream, events: GENERATED_EVENTS, seed: 1 })].map((event) => ({
    timeMs: Date.parse(event.event_time),
    arrivalMs: Date.parse(event.arrival_time),
    partition: event.partition,
    key: event.key,
    id: event.id,
  }));
  return { consumer: consumer!, events, isWhole: true };
}

/** The whole of a small local ledger; otherwise, events of the newest windows. */
export async function ledgerSample(scope: ConsumerScope): Promise<LabSample> {
  const { store, lineageId } = scope;
  const absence = `${scope.consumer.name} has no windows. Tune it with latemark tune.`;
  const consumer = withResults(scope.consumer, { absence });
  const isWhole = await hasSmallLedger(scope);
  const range = isWhole ? undefined : await findRange(scope, consumer, {});
  const events: TuneEvent[] = [];
  const filter = { consumer: consumer.name, lineageId, fromMs: range?.firstMs };
  for await (const entries of isWhole || range ? store.ledger(filter) : []) {
    for (const entry of entries) {
      const event = eventOfEntry(entry);
      if (event && events.length < SMALL_LEDGER_EVENTS) events.push(event);
    }
    if (events.length === SMALL_LEDGER_EVENTS) break;
  }
  if (!events.some(({ key }) => key !== null)) {
    throw new UsageError(
      `The ledger has no events of ${consumer.name} to replay. It needs "ledger: true" in the contract. Choose a generated stream meanwhile.`,
    );
  }
  return { consumer, events, isWhole };
}

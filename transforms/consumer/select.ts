import type { ParsedEvent } from '../../formats/events/event.js';
import { isKeyed, Projection, type KeyedEvent } from '../../formats/events/projection.js';
import { jsonCoder } from '../../runners/coders.js';
import { defineDoFn } from '../../runners/dofn.js';
import { rejectedRow, type RejectedRow } from '../parse.js';
import { countersOf, type ConsumerConfig, type HealthRow } from './counters.js';

/** An input that a consumer does not try to count. */
export interface Skipped {
  outcome: 'filtered' | 'rejected';
  parsed: ParsedEvent;
  clockMs: number;
}

interface Outputs {
  events: KeyedEvent;
  skipped: Skipped;
  rejected: RejectedRow;
  health: HealthRow;
}

export const select = defineDoFn<ConsumerConfig, ParsedEvent, Outputs>(
  'Select',
  { events: jsonCoder(), skipped: jsonCoder(), rejected: jsonCoder(), health: jsonCoder() },
  (config, context) => {
    const { contract, consumer, runId } = config;
    const { events, skipped, rejected } = context.emit;
    const choose = new Projection(contract).selector(consumer);
    const { counters, finishBundle } = countersOf(config, context, ['received']);
    const origin = { runId, redact: contract.events.redact, consumer: consumer.name };
    return {
      finishBundle,
      process(parsed) {
        counters.received.value++;
        const chosen = choose(parsed);
        if (isKeyed(chosen)) return events(chosen);
        const outcome = chosen === 'filtered' ? chosen : 'rejected';
        if (chosen !== 'filtered' && !parsed.rejection)
          rejected(rejectedRow(parsed, chosen, origin));
        skipped({ outcome, parsed, clockMs: context.clockMs() });
      },
    };
  },
);

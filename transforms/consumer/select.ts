import type { EventBatch } from '../../formats/events/event.js';
import { Selector, type Selection } from '../../formats/events/selector.js';
import { columnsCoder, jsonCoder } from '../../runners/coders.js';
import { defineDoFn } from '../../runners/dofn.js';
import { rejectedRows, type RejectedRow } from '../parse.js';
import { countersOf, type ConsumerConfig, type HealthRow } from './counters.js';

interface Outputs {
  selections: Selection;
  rejected: RejectedRow;
  health: HealthRow;
}

/** Reads a consumer's keys and values, and makes a row of each input that it alone rejects. */
export const select = defineDoFn<ConsumerConfig, EventBatch, Outputs>(
  'Select',
  { selections: columnsCoder(), rejected: jsonCoder(), health: jsonCoder() },
  (config, context) => {
    const { contract, consumer, runId } = config;
    const selector = new Selector(contract, consumer);
    const { counters, finishBundle } = countersOf(config, context, ['received']);
    const origin = { runId, redaction: contract.events, consumer: consumer.name };
    return {
      finishBundle,
      process(batch) {
        counters.received.value += batch.length;
        const selection = selector.select(batch);
        const own = [...selection.rejections].filter(([row]) => !batch.rejections.has(row));
        for (const row of rejectedRows(batch, own, origin)) context.emit.rejected(row);
        context.emit.selections(selection);
      },
    };
  },
);

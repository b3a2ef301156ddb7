import { fieldsOf, measuredFields, type Consumer, type Contract } from '../../contract/contract.js';
import { joinedText, type ParsedEvent } from '../../formats/events/event.js';
import { ambiguity, measureValue } from '../../formats/events/numbers.js';
import { keyTooLong } from '../../formats/events/parser.js';
import { exceedsBytes, MAX_KEY_BYTES, type Rejection } from '../../formats/input.js';
import type { Decimal } from '../../model/decimal.js';
import { jsonCoder } from '../../runners/coders.js';
import { defineDoFn } from '../../runners/dofn.js';
import type { Admissible } from '../admit/verdict.js';
import { rejectedRow, type RejectedRow } from '../parse.js';
import { tallyOf, type ConsumerConfig, type HealthRow } from './counters.js';

/** An event as one consumer sees it. */
export interface KeyedEvent extends Admissible {
  /** The values of `measuredFields(consumer)`; null where one is empty. */
  values: (Decimal | null)[];
  parsed: ParsedEvent;
}

/** An input that a consumer does not try to count. */
export interface Skipped {
  outcome: 'filtered' | 'rejected';
  parsed: ParsedEvent;
  clockMs: number;
}

/** Spreadsheets write TRUE and pandas True; macOS may write an accent as a separate character. */
function spellings(value: string): string[] {
  if (value === 'true') return [value, 'True', 'TRUE'];
  if (value === 'false') return [value, 'False', 'FALSE'];
  return [value, value.normalize('NFC'), value.normalize('NFD')];
}

/** Applies a consumer's filter, key and measured fields to an event that has no rejection. */
export function selector(contract: Contract, consumer: Consumer) {
  const names = fieldsOf(contract);
  const keyAt = consumer.key.map((name) => names.indexOf(name));
  const measured = measuredFields(consumer).map((name) => ({ name, at: names.indexOf(name) }));
  const filters = consumer.where.map(({ field, values }) => ({
    at: names.indexOf(field),
    values: new Set(values.flatMap(spellings)),
  }));
  return (parsed: ParsedEvent): KeyedEvent | Rejection | 'filtered' => {
    const { fields, layout } = parsed;
    for (const { at, values } of filters) if (!values.has(fields[at] ?? '')) return 'filtered';
    const key = joinedText(fields, keyAt);
    if (exceedsBytes(key, MAX_KEY_BYTES)) return keyTooLong('key');
    // A JSON number always has a point.
    const mark = layout.format === 'csv' ? (contract.events.decimal ?? layout.decimal) : undefined;
    const isInDoubt = layout.format === 'csv' && layout.delimiter === ';' && mark === undefined;
    const values = new Array<Decimal | null>(measured.length);
    for (let index = 0; index < measured.length; index++) {
      const { name, at } = measured[index]!;
      const value =
        (isInDoubt && ambiguity(name, fields[at])) || measureValue(name, fields[at], mark);
      if (typeof value === 'object' && value !== null) return value;
      values[index] = value;
    }
    return { key, timeMs: parsed.timeMs!, id: parsed.id, values, parsed };
  };
}

interface Selected {
  events: KeyedEvent;
  skipped: Skipped;
  rejected: RejectedRow;
  health: HealthRow;
}

export const select = defineDoFn<ConsumerConfig, ParsedEvent, Selected>(
  'Select',
  { events: jsonCoder(), skipped: jsonCoder(), rejected: jsonCoder(), health: jsonCoder() },
  (config, context) => {
    const { contract, consumer, runId } = config;
    const { events, skipped, rejected } = context.emit;
    const choose = selector(contract, consumer);
    const { counters, finishBundle } = tallyOf(config, context, ['received']);
    const origin = { runId, redact: contract.events.redact, consumer: consumer.name };
    return {
      finishBundle,
      process(parsed) {
        counters.received.value++;
        const chosen = parsed.rejection ?? choose(parsed);
        if (chosen !== 'filtered' && 'key' in chosen) return events(chosen);
        const outcome = chosen === 'filtered' ? chosen : 'rejected';
        if (chosen !== 'filtered' && !parsed.rejection)
          rejected(rejectedRow(parsed, chosen, origin));
        skipped({ outcome, parsed, clockMs: context.clockMs() });
      },
    };
  },
);

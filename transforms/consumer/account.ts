import { fieldsOf, measuredFields } from '../../contract/contract.js';
import { jsonPayload } from '../../formats/events/payload.js';
import { formatDecimal } from '../../model/decimal.js';
import { FATES, type Fate } from '../../model/fates.js';
import { detached } from '../../model/text.js';
import { jsonCoder } from '../../runners/coders.js';
import { defineDoFn, defineMap } from '../../runners/dofn.js';
import type { NewRow } from '../../store/relation.js';
import { inputId, type DEAD_LETTERS, type LEDGER } from '../../store/tables.js';
import type { Verdict } from '../admit/verdict.js';
import { originOf, tallyOf, type ConsumerConfig, type HealthRow } from './counters.js';
import { positionText } from './position-text.js';
import type { KeyedEvent, Skipped } from './select.js';

export type Outcome = Verdict<KeyedEvent> | Skipped;
type LedgerEntry = NewRow<typeof LEDGER>;

const COUNTED = [...FATES, 'behind_watermark', 'late_accepted', 'empty_measures'] as const;

/** Gives every input its fate: counts it, and writes its ledger entry. */
export const account = defineDoFn<
  ConsumerConfig,
  Outcome,
  { ledger: LedgerEntry; health: HealthRow }
>('Account', { ledger: jsonCoder(), health: jsonCoder() }, (config, context) => {
  const { counters, finishBundle } = tallyOf(config, context, COUNTED);
  const tooLateFate = config.consumer.tooLate === 'drop' ? 'dropped' : 'diverted';
  const entryOf = config.contract.ledger ? entryMaker(config) : undefined;
  const memory = { ordinal: 0 };
  return {
    memory,
    finishBundle,
    process(outcome) {
      const fate = outcome.outcome === 'too_late' ? tooLateFate : outcome.outcome;
      (fate === 'counted' ? counters.counted : counters[fate]).value++;
      if ('event' in outcome) {
        const { event, route, watermarkMs } = outcome;
        if (watermarkMs !== null && event.timeMs < watermarkMs) counters.behind_watermark.value++;
        if (fate === 'counted') {
          if (route === 'revision_window') counters.late_accepted.value++;
          for (const value of event.values) if (value === null) counters.empty_measures.value++;
        }
      }
      memory.ordinal++;
      if (entryOf) {
        context.emit.ledger(entryOf(outcome, fate, config.isDirect ? memory.ordinal : null));
      }
    },
  };
});

/** Keeps a too-late event whole. */
export const toDeadLetter = defineMap<
  ConsumerConfig,
  Verdict<KeyedEvent>,
  NewRow<typeof DEAD_LETTERS>
>('DeadLetter', (config, { emit }) => {
  const entryOf = entryMaker(config);
  return {
    process(verdict) {
      const { parsed } = verdict.event;
      const letter = {
        input_id: inputId(config.runId, parsed.source, parsed.position),
        payload: detached(jsonPayload(parsed, config.contract.events.redact)),
      };
      emit.main(Object.assign(entryOf(verdict, 'diverted', null), letter));
    },
  };
});

/** The `measure_values` column: `{"amount":"12.5"}`. */
export function valuesWriter(fields: readonly string[]) {
  const openers = fields.map((name, index) => `${index ? ',' : '{'}${JSON.stringify(name)}:`);
  const quoting = openers.map((opener) => `${opener}"`);
  return (values: KeyedEvent['values']): string | null => {
    let text = '';
    for (let index = 0; index < openers.length; index++) {
      const value = values[index] ?? null;
      text +=
        value === null ? `${openers[index]}null` : `${quoting[index]}${formatDecimal(value)}"`;
    }
    return text === '' ? null : `${text}}`;
  };
}

function entryMaker(config: ConsumerConfig) {
  const { consumer, lineage_id, run_id } = originOf(config);
  const { events } = config.contract;
  const names = fieldsOf(config.contract);
  const [sequenceAt, parentAt] = [events.sequence, events.parent].map((name) =>
    name === undefined ? -1 : names.indexOf(name),
  ) as [number, number];
  const writeValues = valuesWriter(measuredFields(config.consumer));
  return (outcome: Outcome, fate: Fate, ordinal: number | null): LedgerEntry => {
    const verdict = 'event' in outcome ? outcome : undefined;
    const parsed = 'event' in outcome ? outcome.event.parsed : outcome.parsed;
    return {
      consumer,
      lineage_id,
      run_id,
      ordinal,
      source: parsed.source,
      position: positionText(parsed.position),
      id: parsed.id,
      key: verdict ? verdict.event.key : null,
      event_time: parsed.timeMs,
      arrival_time: parsed.arrivalMs,
      partition: events.partition === undefined ? null : parsed.partition,
      sequence: sequenceAt < 0 ? null : parsed.fields[sequenceAt] || null,
      parent: parentAt < 0 ? null : parsed.fields[parentAt] || null,
      measure_values: verdict ? writeValues(verdict.event.values) : null,
      window_start: verdict ? verdict.window.startMs : null,
      window_end: verdict ? verdict.window.endMs : null,
      clock: Number.isFinite(outcome.clockMs) ? outcome.clockMs : null,
      watermark: verdict ? verdict.watermarkMs : null,
      held_by: verdict && events.partition !== undefined ? verdict.heldBy : null,
      fate,
      route: verdict ? verdict.route : null,
    };
  };
}

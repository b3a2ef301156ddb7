import { valueNamesOf } from '../../contract/values.js';
import { rawInputAt, type RawInput } from '../../formats/events/event.js';
import type { Selection } from '../../formats/events/selector.js';
import {
  anyKeyAt,
  selectedAt,
  type KeyedEvent,
  type ParsedEvent,
} from '../../formats/events/single-events.js';
import { tooLateFateOf, type Fate } from '../../model/fates.js';
import type { Verdict } from '../../model/time/admission.js';
import type { KV } from '../../runners/sdk.js';
import type { LedgerBatch, LedgerEntry } from '../../store/ledger-batch.js';
import { valuesWriter } from '../../store/measure-values.js';
import type { Counted, CountedRows } from '../consumer/combine.js';
import { originOf, type ConsumerConfig } from '../consumer/counters.js';

/** An event with what its row, its ledger entry and its dead letter need. */
export interface ConsumerEvent extends KeyedEvent {
  /** Null once it can no longer be diverted. */
  raw: RawInput | null;
}

/** An input that a consumer does not try to count. */
export interface Skipped {
  outcome: 'filtered' | 'rejected';
  /** It has values if it may end an earlier revision of its id. */
  event: ParsedEvent & Partial<Pick<ConsumerEvent, 'values' | 'raw'>>;
  clockMs: number;
}

export interface Judged extends Omit<Verdict<ConsumerEvent>, 'outcome'> {
  outcome: Verdict<ConsumerEvent>['outcome'] | 'amendment';
}

export type Outcome = Judged | Skipped;

/** What became of some inputs. */
export interface Fates {
  /** For each input, an index into FATES. */
  fates: Int32Array;
  /** For each input, an index into ROUTES, or NO_CODE. */
  routes: Int32Array;
  /** For each input, its time and the watermark that it met, or NaN. */
  timesMs: Float64Array;
  watermarksMs: Float64Array;
  /** Null with the ledger off. They have no ordinals yet. */
  entries: LedgerBatch | null;
  /** The measured fields that the counted events left empty. */
  emptyMeasures: number;
}

export interface Decided {
  /** Rows come only from the direct runner, and only if `firesOnlyOnceEnded`. */
  counted: KV<string, Counted | CountedRows>;
  diverted: Judged;
  fates: Fates;
}

/** For a row that has a key. */
export function consumerEventAt(
  selection: Selection,
  row: number,
  parsed: ParsedEvent,
  keepsRaw: boolean,
) {
  const event = selectedAt(selection, row, parsed, anyKeyAt(selection, row)) as ConsumerEvent;
  event.raw = keepsRaw ? rawInputAt(selection.events, row) : null;
  return event;
}

export function fateOf(outcome: Outcome['outcome'], { consumer }: ConsumerConfig): Fate {
  if (outcome === 'amendment') return 'diverted';
  return outcome === 'too_late' ? tooLateFateOf(consumer.tooLate) : outcome;
}

export function entryMaker(config: ConsumerConfig): (outcome: Outcome) => LedgerEntry {
  const { consumer, lineage_id, run_id } = originOf(config);
  const writeValues = valuesWriter(valueNamesOf(config.contract, config.consumer));
  return (outcome) => {
    const verdict = 'window' in outcome ? outcome : undefined;
    const { event, clockMs } = outcome;
    return {
      consumer,
      lineage_id,
      run_id,
      ordinal: null,
      source: event.source,
      position: String(event.position),
      id: event.id,
      key: verdict ? verdict.event.key : null,
      event_time: event.timeMs,
      arrival_time: event.arrivalMs,
      partition: event.partition,
      sequence: event.sequence,
      parent: event.parent,
      measure_values: event.values ? writeValues(event.values) : null,
      window_start: verdict ? verdict.window.startMs : null,
      window_end: verdict ? verdict.window.endMs : null,
      clock: Number.isFinite(clockMs) ? clockMs : null,
      watermark: verdict ? verdict.watermarkMs : null,
      held_by: verdict && event.partition !== null ? verdict.heldBy : null,
      fate: fateOf(outcome.outcome, config),
      route: verdict ? verdict.route : null,
    };
  };
}

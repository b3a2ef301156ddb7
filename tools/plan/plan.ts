import { byKind, finalAfterMs } from '../../contract/contract.js';
import type {
  AbsenceConsumer,
  Consumer,
  Contract,
  Firing,
  WindowConsumer,
} from '../../contract/contract.js';
import { MAX_DISTINCT_VALUES } from '../../model/measures/distinct.js';
import { BUCKETS_PER_DECADE } from '../../model/measures/percentile.js';
import { plural } from '../../model/text.js';
import { formatDuration } from '../../model/time/duration.js';
import { windowsPerKey, type Estimate } from './estimate.js';

export interface ConsumerPlan {
  consumer: string;
  kind: Consumer['kind'];
  /** What happens to an event, from the most punctual to the latest. */
  late_path: string[];
  /** How long the newest event must be past a window's end, or a silence's, for its state to go. */
  state_kept_ms: number;
  /** Null for an absence consumer, which has no windows. */
  windows_per_key: number | null;
  state: string;
  sink: string;
  dataflow: string[];
  /** Null without a sample. */
  estimate: Estimate | null;
}

/** What depends on the kind of consumer. `notes` are about Dataflow. */
type Described = Pick<ConsumerPlan, 'late_path' | 'windows_per_key' | 'state' | 'sink'> & {
  notes: string[];
};

const TOO_LATE = {
  divert: 'it is diverted whole to the dead letters',
  drop: 'it is dropped, and counted as dropped',
  fail: 'it is diverted and saved, and the run exits 1',
};

const AMENDMENT =
  'An amendment or a deletion, however early, changes a total only in a repair, once its windows have closed. Each repair reads the whole ledger.';

/** What a consumer's settings mean, before anything runs. */
export function planOf(
  contract: Contract,
  consumer: Consumer,
  estimate: Estimate | null,
): ConsumerPlan {
  const { notes, ...described } = byKind<Described>(consumer, {
    window: (windowed) => windowPlan(contract, windowed),
    absence: absencePlan,
  });
  return {
    consumer: consumer.name,
    kind: consumer.kind,
    state_kept_ms: finalAfterMs(consumer),
    ...described,
    dataflow: [...dataflowNotes(contract, consumer), ...notes],
    estimate,
  };
}

function after(durationMs: number, mark: string): string {
  return durationMs === 0 ? mark : `${formatDuration(durationMs)} after ${mark}`;
}

function every(firing: Firing): string {
  if ('afterMs' in firing) return `within ${formatDuration(firing.afterMs)}`;
  return firing.events === 1 ? 'at once' : `after every ${plural(firing.events, 'event')}`;
}

function windowPlan({ events }: Contract, consumer: WindowConsumer): Described {
  const keptMs = finalAfterMs(consumer);
  const { watermark, allowedLatenessMs, early, late, mode, tooLate } = consumer;
  const count = windowsPerKey(consumer);
  const provisional = early ? ` Provisional rows report it ${every(early)}.` : '';
  const carries = mode === 'accumulating' ? 'the new total' : 'the change';
  const revised = `Until ${after(keptMs, 'it')}: it is counted, and a LATE row gives ${carries} ${every(late)}.`;
  const repair = tooLate === 'drop' ? '' : ' latemark repair folds it in as a corrected row.';
  return {
    late_path: [
      `Until ${after(watermark.delayMs, "its window's end")}: it is in the ON_TIME row.${provisional}`,
      ...(allowedLatenessMs > 0 ? [revised] : []),
      `Later: the window is final, and ${TOO_LATE[tooLate]}.${repair}`,
      ...(events.revision === undefined ? [] : [AMENDMENT]),
    ],
    windows_per_key: count,
    state: `Up to ${plural(count, 'window')} for each key, each kept until ${after(keptMs, 'its end')}${events.id.length > 0 ? ', with the id of every event in it' : ''}.${growingState(consumer)}`,
    sink:
      mode === 'accumulating'
        ? 'Overwrite by key and window_start, and keep the highest version. Adding rows up would count events twice.'
        : 'Add each row to its key and window_start, once: skip a run_id and version that it has seen. Overwriting would lose the total.',
    notes:
      early || allowedLatenessMs > 0
        ? ['One EARLY or LATE row may cover more events than it would locally.']
        : [],
  };
}

function growingState({ measures }: WindowConsumer): string {
  const has = (kind: string) => measures.some((measure) => measure.kind === kind);
  const distinct = ` A distinct keeps a hash of each value, and stops the run past ${plural(MAX_DISTINCT_VALUES, 'value')} for one key and window.`;
  const percentile = ` A percentile keeps up to ${BUCKETS_PER_DECADE} counts for each power of ten that its values span.`;
  return (has('distinct') ? distinct : '') + (has('percentile') ? percentile : '');
}

function absencePlan(consumer: AbsenceConsumer): Described {
  const keptMs = finalAfterMs(consumer);
  const { gapMs, watermark, allowedLatenessMs, tooLate } = consumer;
  const retracted = `Until ${after(keptMs, 'that')}: an event inside the silence retracts the alert.`;
  return {
    late_path: [
      `Until ${after(watermark.delayMs, `a silence reaches ${formatDuration(gapMs)}`)}: an event inside it prevents the alert.`,
      ...(allowedLatenessMs > 0 ? [retracted] : []),
      `Later: the alert stands. From ${after(gapMs + keptMs, "an event's time")}, ${TOO_LATE[tooLate]}.`,
    ],
    windows_per_key: null,
    state:
      'One small record for each key, and for each alert that can still be retracted. A key that never speaks again keeps its record.',
    sink: 'Keep the highest version for each key and last_seen. Be ready to take back an alert that is retracted.',
    notes: [
      'Judging lateness keeps a little state for each event, for 30 days, so it suits heartbeats and not a busy stream.',
      'A drain forgets every key: a later job neither raises nor resolves their alerts.',
    ],
  };
}

function* dataflowNotes({ events }: Contract, consumer: Consumer): Iterable<string> {
  const { basis, idleAfterMs } = consumer.watermark;
  if (basis === 'arrival')
    yield "The watermark follows Pub/Sub's publish time, as it does locally.";
  else {
    const ignored = events.partition !== undefined || idleAfterMs !== undefined;
    yield `The watermark is Dataflow's own estimate${ignored ? ', in place of partitions and idleAfter' : ''}: submit needs --timestamp-attribute and --accept-runner-watermark.`;
  }
  yield "An event's watermark, late_by_ms and behind_watermark are unavailable.";
  if (consumer.tooLate === 'fail')
    yield 'submit refuses tooLate: fail, since a streaming job retries for ever. Use divert.';
}

import { crc32 } from 'node:zlib';
import type { Admissible, Verdict } from '../../model/time/admission.js';
import { expiresAt } from '../../model/time/expiry.js';
import { windowFinder, type Bounds } from '../../model/time/windows.js';
import { jsonCoder, keyedCoder } from '../../runners/coders.js';
import { defineDoFn } from '../../runners/dofn.js';
import type { Collections, DoFnContext, OutputCoders } from '../../runners/dofn.js';
import { flattenInGlobalWindow } from '../../runners/flatten.js';
import { groupByKey, Timing, withName, type KV, type PCollection } from '../../runners/sdk.js';
import { defineStatefulDoFn } from '../../runners/stateful-dofn.js';
import { afterCount, afterWatermark } from '../../runners/triggers.js';
import { intoWindows } from '../../runners/windows.js';
import { assignTimestamps, shifted } from '../time-shift.js';
import type { AdmitOptions, Admitted } from './options.js';

type Options = Required<AdmitOptions>;
type Sharded = KV<string, Admissible>;

/** Spreads one key's elements over workers, and keeps each shard's list of ids short. */
const SHARDS = 32;

function verdictOf(
  event: Admissible,
  outcome: Verdict<unknown>['outcome'],
  window: Bounds,
  clockMs: number,
) {
  const route = outcome === 'too_late' ? 'late_correction_queue' : null;
  return { event, outcome, route, window, clockMs, watermarkMs: null, heldBy: null } as const;
}

const shard = defineDoFn<Options, Admissible, { recent: Sharded; ancient: Verdict<Admissible> }>(
  'Shard',
  { recent: keyedCoder(), ancient: jsonCoder() },
  ({ window, allowedLatenessMs, shiftMs, horizonMs, isBounded }, context) => {
    const find = windowFinder(window);
    return {
      process(event) {
        const bounds = find(event.timeMs);
        // The margin is the time that the element may take to reach the grouping.
        const forgottenAtMs =
          expiresAt(bounds.endMs + shiftMs, allowedLatenessMs) + horizonMs * 0.75;
        if (!isBounded && forgottenAtMs <= context.clockMs()) {
          return context.emit.ancient(verdictOf(event, 'too_late', bounds, context.clockMs()));
        }
        const key = String(crc32(`${event.key} ${event.id ?? event.timeMs}`) % SHARDS);
        context.emit.recent({ key, value: event });
      },
    };
  },
);

const judge = defineDoFn<
  Options,
  KV<string, Iterable<Admissible>>,
  { inTime: Sharded; tooLate: Verdict<Admissible> }
>('Judge', { inTime: keyedCoder(), tooLate: jsonCoder() }, ({ window }, context) => {
  const find = windowFinder(window);
  return {
    process({ key, value: events }) {
      const isInTime = context.pane().timing === Timing.EARLY;
      for (const event of events) {
        if (isInTime) context.emit.inTime({ key, value: event });
        else
          context.emit.tooLate(verdictOf(event, 'too_late', find(event.timeMs), context.clockMs()));
      }
    },
  };
});

type Deduplicated = Omit<Admitted<Admissible>, 'tooLate'>;

const OUTPUTS: OutputCoders<Deduplicated> = { admitted: keyedCoder(), verdicts: jsonCoder() };

function decider({ window }: Options, context: DoFnContext<Deduplicated>) {
  const find = windowFinder(window);
  return (event: Admissible, outcome: 'counted' | 'duplicate') => {
    const { key, timeMs } = event;
    context.emit.verdicts(verdictOf(event, outcome, find(timeMs), context.clockMs()));
    if (outcome === 'counted') context.emit.admitted({ key, value: event });
  };
}

const countAll = defineDoFn<Options, Sharded, Deduplicated>(
  'CountAll',
  OUTPUTS,
  (options, context) => {
    const decide = decider(options, context);
    return { process: ({ value: event }) => decide(event, 'counted') };
  },
);

const deduplicate = defineStatefulDoFn<Options, Admissible, string, Deduplicated>(
  'Deduplicate',
  { coders: OUTPUTS, timer: false },
  (options, context) => {
    const decide = decider(options, context);
    return {
      process(_, events, state) {
        const seen = new Set(state.items);
        for (const event of events) {
          const pair = event.id == null ? undefined : JSON.stringify([event.key, event.id]);
          const isCopy = pair !== undefined && seen.has(pair);
          decide(event, isCopy ? 'duplicate' : 'counted');
          if (isCopy || pair === undefined) continue;
          seen.add(pair);
          state.append(pair);
        }
      },
    };
  },
);

/**
 * A DoFn cannot read the watermark, so the runner is asked: elements are grouped in their window
 * stretched to its expiry, and fire at once. An EARLY pane is the runner's word that the window has
 * not expired.
 */
function askRunner(elements: PCollection<Sharded>, options: Options) {
  const gate = {
    window: shifted(options.window, options.shiftMs),
    stretchMs: options.allowedLatenessMs,
    trigger: afterWatermark({ early: afterCount(1), late: afterCount(1) }),
    allowedLatenessMs: options.horizonMs,
    mode: 'discarding',
    emptyPanes: false,
  } as const;
  return elements
    .apply(intoWindows<Sharded>(gate, 'StretchedWindow'))
    .apply(withName('Gate', groupByKey<string, Admissible>()))
    .apply(judge(options));
}

/** `admit` from Beam's own parts. */
export function expandAdmit(
  input: PCollection<Admissible>,
  options: Options,
): Collections<Admitted<Admissible>> {
  const { allowedLatenessMs, shiftMs } = options;
  const window = shifted(options.window, shiftMs);
  const { recent, ancient } = input.apply(shard(options));
  const stamped = recent.apply(assignTimestamps(shiftMs));
  const judged = options.isBounded ? undefined : askRunner(stamped, options);
  // A grouping stamps its output with the window's end, and a stateful step with its first element's time.
  const inTime = judged?.inTime.apply(assignTimestamps(shiftMs, 'RestoreTimestamps')) ?? stamped;
  // Flink holds a stateful step's watermark at its window's end until the state expires. In the
  // plain window that would keep back every on-time row for the allowed lateness.
  const counted = inTime
    .apply(intoWindows<Sharded>({ window, stretchMs: allowedLatenessMs }))
    .apply(options.removeDuplicates ? deduplicate(options) : countAll(options));
  const admitted = counted.admitted.apply(assignTimestamps(shiftMs, 'StampAdmitted'));
  const tooLate = judged ? flattenInGlobalWindow('TooLate', [ancient, judged.tooLate]) : ancient;
  const verdicts = flattenInGlobalWindow('Verdicts', [tooLate, counted.verdicts]);
  return { admitted, tooLate, verdicts };
}

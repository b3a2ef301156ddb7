import type { AbsenceConsumer } from '../../contract/contract.js';
import { hear, nextDeadline, pass } from '../../model/time/silence.js';
import type { AlertChange, Spells } from '../../model/time/silence.js';
import { jsonCoder, keyedCoder } from '../../runners/coders.js';
import { defineMap } from '../../runners/dofn.js';
import { unwindowed } from '../../runners/flatten.js';
import type { KV, PCollection } from '../../runners/sdk.js';
import { defineStatefulDoFn, type KeyState } from '../../runners/stateful-dofn.js';
import type { ALERT_VERSIONS } from '../../store/alerts.js';
import type { NewRow } from '../../store/relation.js';
import type { Admissible } from '../admit/verdict.js';
import { originOf, type ConsumerConfig } from './counters.js';

export type AlertRow = NewRow<typeof ALERT_VERSIONS>;

export interface AbsenceConfig extends ConsumerConfig<AbsenceConsumer> {
  /** See `GraphOptions`. */
  lastProgressMs?: number;
}

/** The one item in a key's state. It is cleared only when the job ends. */
interface Watch extends Spells {
  /** The watermark that the timer is set to. It may be earlier than the next deadline. */
  wakeMs: number | null;
}

/** Format 1 saved no `unraised`. */
function watchIn({ items: [saved] }: KeyState<Watch>): Watch {
  const { spells = [], wakeMs = null, unraised }: Partial<Watch> = saved ?? {};
  const derive = () => spells.flatMap(({ alert, lastMs }) => (alert ? [] : lastMs));
  return { spells, wakeMs, unraised: unraised ?? derive() };
}

const toTime = defineMap<null, KV<string, Admissible>, KV<string, number>>(
  'Times',
  (_, { emit }) => ({ process: ({ key, value }) => emit.main({ key, value: value.timeMs }) }),
  keyedCoder(),
);

const watch = defineStatefulDoFn<AbsenceConfig, number, Watch, { alerts: AlertRow }>(
  'Absence',
  { coders: { alerts: jsonCoder() }, timer: true },
  (config, context) => {
    const { consumer, shiftMs, isDirect, lastProgressMs } = config;
    const origin = originOf(config);
    const reporter = (key: string) => (change: AlertChange) => {
      const clockMs = context.clockMs();
      context.emit.alerts({
        ...origin,
        key,
        last_seen: change.lastSeenMs,
        due: change.lastSeenMs + consumer.gapMs,
        version: change.version,
        state: change.state,
        next_seen: change.nextSeenMs,
        emitted_at: Number.isFinite(clockMs) ? clockMs : null,
      });
    };
    // A timer is moved only to an earlier time, so a key that keeps speaking sets one for each gap.
    const keep = (held: Watch, state: KeyState<Watch>) => {
      const { spells, unraised, wakeMs } = held;
      const deadlineMs = nextDeadline(held, consumer);
      const isSooner = deadlineMs < (wakeMs ?? Infinity);
      if (isSooner) state.setTimer(deadlineMs + shiftMs);
      state.clear();
      state.append({ spells, unraised, wakeMs: isSooner ? deadlineMs : wakeMs });
    };
    // At the end of input, and in a drain, a runner fires every timer. That is not a silence.
    const isPastTheEnd = (watermarkMs: number) =>
      !isDirect && watermarkMs > (lastProgressMs ?? context.clockMs() - shiftMs);
    return {
      process(key, times, state) {
        const held = watchIn(state);
        const report = reporter(key);
        for (const timeMs of times) hear(held, timeMs, consumer, report);
        keep(held, state);
      },
      onTimer(key, shiftedMs, state) {
        const watermarkMs = shiftedMs - shiftMs;
        const held = { ...watchIn(state), wakeMs: null };
        if (isPastTheEnd(watermarkMs)) {
          state.clear();
          return state.append(held);
        }
        pass(held, watermarkMs, consumer, reporter(key));
        keep(held, state);
      },
      // A shorter lateness settles an alert sooner than its saved timer would.
      onResume(state) {
        const held = watchIn(state);
        if (nextDeadline(held, consumer) < (held.wakeMs ?? Infinity)) keep(held, state);
      },
    };
  },
);

/** Raises, resolves and retracts an alert for each silence of a key. */
export function alertsOf(
  admitted: PCollection<KV<string, Admissible>>,
  config: AbsenceConfig,
): PCollection<AlertRow> {
  return unwindowed('GlobalWindow', admitted.apply(toTime(null))).apply(watch(config)).alerts;
}

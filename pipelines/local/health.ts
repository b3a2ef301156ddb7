import type { Consumer } from '../../contract/contract.js';
import type { GroupingReport } from '../../runners/direct/grouping.js';
import type { DirectJob } from '../../runners/direct/job.js';
import type { RunIdentity } from '../../store/identity.js';
import type { NewRow } from '../../store/relation.js';
import { COUNTS, type PARTITION_SAMPLES } from '../../store/tables.js';
import { configOf, originOf } from '../../transforms/consumer/counters.js';
import type { CountName, HealthRow } from '../../transforms/consumer/counters.js';
import type { TrackReport, WatermarkJump } from '../../transforms/track/operator.js';
import { scopeOf, stateStepOf } from '../graph.js';

export type PartitionRow = NewRow<typeof PARTITION_SAMPLES>;
export type RunState = 'running' | 'stopped' | 'finished';

/** A consumer as it stands in a running job. */
export interface ConsumerHealth {
  consumer: Consumer;
  row: HealthRow;
  /** Made on demand, since there may be thousands. */
  partitions: () => PartitionRow[];
  /** The jump of the watermark after which the most events were too late. */
  worstLeap: WatermarkJump;
  largestTimeMs: number;
}

const finite = (value: number) => (Number.isFinite(value) ? value : null);

export function consumerHealth(
  job: DirectJob,
  consumer: Consumer,
  { identity, sample, state }: { identity: RunIdentity; sample: number; state: RunState },
): ConsumerHealth {
  const scope = scopeOf(consumer.name);
  const counters = job.counters(scope);
  const track = job.report<TrackReport>(`${scope}/Track`)!;
  const held = job.report<GroupingReport>(stateStepOf(consumer));
  const counts = Object.keys(COUNTS).map((name) => [name, counters[name] ?? 0]);
  const origin = { ...originOf(configOf(consumer, identity)), sample };
  const row: HealthRow = {
    ...origin,
    reporter: identity.runId,
    ...(Object.fromEntries(counts) as Record<CountName, number>),
    clock: finite(track.clockMs),
    watermark: finite(track.watermarkMs),
    watermark_lag_ms: finite(track.clockMs - track.watermarkMs),
    open_windows: held?.openWindows ?? null,
    peak_open_windows: held?.peakOpenWindows ?? null,
    state,
  };
  const partitions = () =>
    [...track.partitions.values()].map((partition) => ({
      ...origin,
      partition: partition.name,
      progress: finite(partition.progressMs),
      lag_ms: finite(track.clockMs - partition.progressMs),
      state: partition.isIdle ? 'idle' : 'active',
      holding_watermark: !partition.isIdle && partition.progressMs === track.holder?.progressMs,
      too_late: partition.tooLate,
      too_late_after_idle: partition.tooLateAfterIdle,
    }));
  const { worstJump: worstLeap, largestTimeMs } = track;
  return { consumer, row, partitions, worstLeap, largestTimeMs };
}

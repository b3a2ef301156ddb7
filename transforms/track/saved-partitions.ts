import type { Partition } from '../../model/time/watermark-tracker.js';
import { jsonOf, savedTime } from '../../runners/direct/state.js';
import type { StateEntry, StateWriter } from '../../runners/direct/state.js';

type Time = number | string;
type Saved = [Time, Time, boolean, boolean, number, number];

/** Writes to a checkpoint only the partitions that changed since the last. */
export class PartitionSaver {
  private readonly saved = new Map<string, string>();

  save(partitions: Iterable<Partition>, writer: StateWriter): void {
    for (const partition of partitions) {
      const { isIdle, isReturning, tooLate, tooLateAfterIdle } = partition;
      const times = [savedTime(partition.progressMs), savedTime(partition.lastArrivalMs)] as const;
      const saved: Saved = [...times, isIdle, isReturning, tooLate, tooLateAfterIdle];
      const text = JSON.stringify(saved);
      if (this.saved.get(partition.name) === text) continue;
      this.saved.set(partition.name, text);
      writer.put('partitions', partition.name, text);
    }
  }
}

export function savedPartition(entry: StateEntry): Partition {
  const [progress, lastArrival, isIdle, isReturning, tooLate, tooLateAfterIdle] =
    jsonOf<Saved>(entry);
  const times = { progressMs: Number(progress), lastArrivalMs: Number(lastArrival) };
  return { name: entry.name, ...times, isIdle, isReturning, tooLate, tooLateAfterIdle };
}

import { countWhile } from '../../model/sorted.js';

/** Sequence numbers that a partition skipped. The events were sent, and never arrived. */
export interface SequenceGap {
  partition: string;
  first_missing: number;
  last_missing: number;
  events: number;
  /** The event times of the numbers on each side. The lost events probably lie between. */
  time_before: number | null;
  time_after: number | null;
}

interface Stretch {
  first: number;
  last: number;
  firstTime: number | null;
  lastTime: number | null;
}

interface Sequenced {
  partition: string | null;
  sequence: string | null;
  event_time: number | null;
}

/** Undefined unless the text is a whole number that a double holds exactly. */
export function sequenceNumber(text: string | null): number | undefined {
  const number = text === null || text.trim() === '' ? NaN : Number(text);
  return Number.isSafeInteger(number) ? number : undefined;
}

/** Keeps each partition's unbroken stretches, so its memory follows the gaps and not the events. */
export class SequenceGaps {
  private readonly partitions = new Map<string, Stretch[]>();

  see({ partition, sequence, event_time: time }: Sequenced): void {
    const number = sequenceNumber(sequence);
    if (number === undefined) return;
    let stretches = this.partitions.get(partition ?? '');
    if (!stretches) this.partitions.set(partition ?? '', (stretches = []));
    const at = countWhile(stretches, ({ first }) => first <= number);
    const [before, after] = [at > 0 ? stretches[at - 1] : undefined, stretches[at]];
    if (before && number <= before.last) return;
    if (before?.last === number - 1) {
      const joins = after?.first === number + 1;
      before.last = joins ? after.last : number;
      before.lastTime = joins ? after.lastTime : time;
      if (joins) stretches.splice(at, 1);
    } else if (after?.first === number + 1) {
      after.first = number;
      after.firstTime = time;
    } else
      stretches.splice(at, 0, { first: number, last: number, firstTime: time, lastTime: time });
  }

  list(): SequenceGap[] {
    return [...this.partitions.keys()].sort().flatMap((partition) => {
      const stretches = this.partitions.get(partition)!;
      return stretches.slice(1).map((after, index) => {
        const before = stretches[index]!;
        return {
          partition,
          first_missing: before.last + 1,
          last_missing: after.first - 1,
          events: after.first - before.last - 1,
          time_before: before.lastTime,
          time_after: after.firstTime,
        };
      });
    });
  }
}

/** Whether the times on a gap's two sides reach into `[startMs, endMs)`. */
export function mayFallIn(gap: SequenceGap, startMs: number, endMs: number): boolean {
  const times = [gap.time_before, gap.time_after].filter((time) => time !== null);
  return Math.min(...times) < endMs && Math.max(...times) >= startMs;
}

export function gapText({ partition, first_missing, last_missing, events }: SequenceGap): string {
  const numbers =
    events === 1 ? `number ${first_missing}` : `numbers ${first_missing} to ${last_missing}`;
  return `sequence ${numbers}${partition === '' ? '' : ` of the partition ${JSON.stringify(partition)}`} never arrived`;
}

import type { Contract } from '../../contract/contract.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../model/time/duration.js';
import { Distribution } from '../tune/distribution.js';
import { inputFeed } from '../tune/input-feed.js';
import { Replay, type TuneEvent } from '../tune/replay.js';
import { roundAtLeast } from '../tune/round-durations.js';
import { Survey } from '../tune/survey.js';
import type { Sample } from './sample.js';

const WINDOWS = [10 * SECOND_MS, MINUTE_MS, 10 * MINUTE_MS, HOUR_MS, DAY_MS];
const LEAST_WINDOWS = 10;
const EVENTS_PER_WINDOW = 5;
export const AHEAD_PERCENT = 90;
export const COUNTED_PERCENT = 99;

export interface ProposedDurations {
  /** The records that the contract accepts. */
  events: number;
  windowMs: number;
  idleAfterMs: number;
  delayMs: number;
  allowedLatenessMs: number;
}

/** Durations that suit the sample. `draft` names the fields, and has one consumer. */
export async function guessTiming(
  draft: Contract,
  { batches }: Sample,
): Promise<ProposedDurations> {
  const events: TuneEvent[] = [];
  const consumer = draft.consumers[0]!;
  await inputFeed(draft, consumer, () => batches)((event) => events.push(event));
  const times = Float64Array.from(events, ({ timeMs }) => timeMs).sort();
  const margin = Math.floor(times.length / 100);
  const spanMs = (times.at(-1 - margin) ?? 0) - (times[margin] ?? 0);
  const windows = Math.min(LEAST_WINDOWS, events.length / EVENTS_PER_WINDOW);
  const windowMs = WINDOWS.findLast((sizeMs) => spanMs / sizeMs >= windows) ?? WINDOWS[0]!;

  const idleAfterMs = roundAtLeast(Math.max(2 * usualPause(events), 10 * SECOND_MS));
  const survey = new Survey({ window: { sizeMs: windowMs }, allowedLatenessMs: 0 });
  const canIdle = draft.events.partition !== undefined;
  const policy = { ...consumer.watermark, idleAfterMs: canIdle ? idleAfterMs : undefined };
  const replay = new Replay(policy, [survey]);
  for (const event of events) replay.add(event);
  const round = (durationMs: number) => (durationMs > 0 ? roundAtLeast(durationMs) : 0);
  const delayMs = round(survey.aheadDelays.percentile(AHEAD_PERCENT) ?? 0);
  const allowedLatenessMs = round((survey.horizons.percentile(COUNTED_PERCENT) ?? 0) - delayMs);
  return { events: survey.delays.count, windowMs, idleAfterMs, delayMs, allowedLatenessMs };
}

/** The 99th percentile of the time between two arrivals in one partition. */
function usualPause(events: TuneEvent[]): number {
  const pauses = new Distribution();
  const lastHeardMs = new Map<string, number>();
  let clockMs = -Infinity;
  for (const { partition, arrivalMs, timeMs } of events) {
    clockMs = Math.max(clockMs, arrivalMs ?? timeMs);
    pauses.add(clockMs - (lastHeardMs.get(partition) ?? clockMs));
    lastHeardMs.set(partition, clockMs);
  }
  return pauses.percentile(99) ?? 0;
}

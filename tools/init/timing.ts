import { hasResults, type Contract } from '../../contract/contract.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../model/time/duration.js';
import { Distribution } from '../tune/distribution.js';
import { Replay, type TuneEvent } from '../tune/replay.js';
import { roundAtLeast } from '../tune/round-durations.js';
import { Survey } from '../tune/survey.js';
import { shareOf } from './fields.js';

const WINDOWS = [10 * SECOND_MS, MINUTE_MS, 10 * MINUTE_MS, HOUR_MS, DAY_MS];
const LEAST_WINDOWS = 10;
const EVENTS_PER_WINDOW = 5;
export const AHEAD_PERCENT = 90;
export const COUNTED_PERCENT = 99;

export interface ProposedDurations {
  windowMs: number;
  idleAfterMs: number;
  delayMs: number;
  allowedLatenessMs: number;
  /** The delay that the stragglers ask for, if it is too long to wait. Lateness counts them. */
  refusedDelayMs?: number;
  /** Set if the durations are those of the sorted sample: how long it must wait as it stands. */
  unsortedWaitMs?: number;
}

interface Shape {
  /** The times are dates. */
  isDaily: boolean;
  /** A run would warn of the order. */
  seemsUnsorted: boolean;
}

/** Durations that suit some events. `draft` names the fields, and has one consumer. */
export function guessTiming(draft: Contract, events: TuneEvent[], shape: Shape): ProposedDurations {
  const times = Float64Array.from(events, ({ timeMs }) => timeMs).sort();
  const margin = Math.floor(times.length / 100);
  const spanMs = times.at(-1 - margin)! - times[margin]!;
  const windows = Math.min(LEAST_WINDOWS, events.length / EVENTS_PER_WINDOW);
  const fitting = WINDOWS.findLast((sizeMs) => spanMs / sizeMs >= windows) ?? WINDOWS[0]!;
  const windowMs = shape.isDaily ? DAY_MS : fitting;

  const hasArrival = draft.events.arrival !== undefined;
  const keyOf = ({ arrivalMs, timeMs }: TuneEvent) => (hasArrival ? arrivalMs! : timeMs);
  const asGiven = durationsFor(draft, events, windowMs);
  const sorted = durationsFor(
    draft,
    events.toSorted((a, b) => keyOf(a) - keyOf(b)),
    windowMs,
  );
  const waitOf = ({ delayMs, allowedLatenessMs }: ProposedDurations) => delayMs + allowedLatenessMs;
  const goesBack = (event: TuneEvent, at: number) =>
    at > 0 && keyOf(event) < keyOf(events[at - 1]!);
  // With no arrival, disorder is all that shows lateness, so only a great deal of it is the file's.
  const isUnsorted = hasArrival
    ? shareOf(events, goesBack) > 0.02 || waitOf(asGiven) > 2 * waitOf(sorted) + MINUTE_MS
    : asGiven.delayMs >= HOUR_MS && shareBehind(events, spanMs / 10) > 0.25;
  const chosen =
    isUnsorted || shape.seemsUnsorted ? { ...sorted, unsortedWaitMs: waitOf(asGiven) } : asGiven;
  if (chosen.delayMs < DAY_MS) return chosen;
  const allowedLatenessMs = roundAtLeast(waitOf(chosen));
  return { ...chosen, delayMs: 0, allowedLatenessMs, refusedDelayMs: chosen.delayMs };
}

function durationsFor(draft: Contract, events: TuneEvent[], windowMs: number): ProposedDurations {
  const { watermark, window } = draft.consumers.find(hasResults)!;
  const idleAfterMs = roundAtLeast(Math.max(2 * usualPause(events), 10 * SECOND_MS));
  const survey = new Survey({ window: { ...window, sizeMs: windowMs }, allowedLatenessMs: 0 });
  const canIdle = draft.events.partition !== undefined;
  const policy = { ...watermark, idleAfterMs: canIdle ? idleAfterMs : undefined };
  const replay = new Replay(policy, [survey]);
  for (const event of events) replay.add(event);
  const round = (durationMs: number) => (durationMs > 0 ? roundAtLeast(durationMs) : 0);
  const delayMs = round(survey.aheadDelays.percentile(AHEAD_PERCENT) ?? 0);
  const allowedLatenessMs = round((survey.horizons.percentile(COUNTED_PERCENT) ?? 0) - delayMs);
  return { windowMs, idleAfterMs, delayMs, allowedLatenessMs };
}

/** The share of the events that come after one that is over `byMs` newer. */
function shareBehind(events: TuneEvent[], byMs: number): number {
  let newestMs = -Infinity;
  return shareOf(events, ({ timeMs }) => (newestMs = Math.max(newestMs, timeMs)) - timeMs > byMs);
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

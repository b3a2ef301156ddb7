import { ascending } from '../../model/sorted.js';
import { lengthText } from '../../model/time/grid.js';
import { Distribution } from '../../tools/tune/distribution.js';
import { ROUND_DURATIONS, roundAtLeast } from '../../tools/tune/round-durations.js';
import { startSweep, traceSetting, type Judged } from '../../tools/tune/sweep.js';
import type { WindowPoint } from '../../tools/tune/window-sweep.js';
import type { Lab, LabFate, LabSetting } from '../queries/answers.js';
import type { LabSample } from './sample.js';

const STOPS = 14;
const [MIN_DRAWN, MAX_DRAWN] = [200, 2500];

type Dot = Lab['stretch']['events'][number];

export type LabRequest = Partial<LabSetting> & { part?: number };

/** Replays the sample with `tune`'s engine, under the chosen setting and under every delay. */
export function experiment({ consumer, events, isWhole }: LabSample, request: LabRequest): Lab {
  const own = {
    delay: consumer.watermark.delayMs,
    lateness: consumer.allowedLatenessMs,
    window: consumer.window.sizeMs,
  };
  const { delay = own.delay, lateness = own.lateness, window = own.window } = request;
  const tried = window === own.window ? consumer : { ...consumer, window: { sizeMs: window } };
  const judged = traceSetting(tried, { delayMs: delay, allowedLatenessMs: lateness }, events);

  const delays = new Distribution();
  for (const { clockMs, event } of judged) delays.add(clockMs - event.timeMs);
  const reach = [0, ...stopsUpTo(Math.max(delays.percentile(99.9) ?? 0, 1000))];
  const stops = {
    delay: ascending([...reach, own.delay, delay]),
    lateness: ascending([...reach, own.lateness, lateness]),
    window: ascending([...stopsUpTo(own.window * 12), own.window, window]),
  };
  const settings = stops.delay.map((delayMs) => ({ delayMs, allowedLatenessMs: lateness }));
  const sweep = startSweep(tried, settings);
  for (const event of events) sweep.add(event);
  const frontier = sweep.finish() as WindowPoint[];
  return {
    events: judged.length,
    isWhole,
    hasArrivals: events.some(({ arrivalMs }) => arrivalMs !== null),
    setting: { delay, lateness, window },
    own,
    ownWindow: lengthText(consumer.window),
    stops,

    // Beside longer settings, the sweep recognises more copies than the trace of one can.
    point: frontier[stops.delay.indexOf(delay)]!,
    frontier,
    stretch: stretchOf(judged, delays.percentile(99) ?? 0, request.part),
  };
}

/**
 * A part of the stream a few long delays wide, because at any larger scale every event lies on the
 * diagonal. Unless one is asked for, it is the part with the most long delays.
 */
function stretchOf(judged: Judged[], longDelayMs: number, wanted?: number): Lab['stretch'] {
  const spanMs = judged.at(-1)!.clockMs - judged[0]!.clockMs;
  const fitting = (judged.length * 3 * longDelayMs) / (spanMs || 1);
  const parts = Math.ceil(judged.length / Math.min(Math.max(fitting, MIN_DRAWN), MAX_DRAWN));
  const size = judged.length / parts;
  const eventsOf = (part: number) =>
    judged.slice(Math.round(part * size), Math.round((part + 1) * size));
  const isLong = ({ clockMs, event }: Judged) => clockMs - event.timeMs > longDelayMs;
  const counts = Array.from({ length: parts }, (_, part) => eventsOf(part).filter(isLong).length);
  const part = Math.min(wanted ?? counts.indexOf(Math.max(...counts)), parts - 1);
  const dotOf = (one: Judged): Dot => [one.clockMs, one.event.timeMs, one.watermarkMs, fateOf(one)];
  return { part, parts, events: eventsOf(part).map(dotOf) };
}

function fateOf({ outcome, route }: Judged): LabFate {
  if (outcome !== 'counted') return outcome;
  return route === 'revision_window' ? 'revision' : 'on_time';
}

function stopsUpTo(longestMs: number): number[] {
  return ROUND_DURATIONS.filter((round) => round <= roundAtLeast(longestMs)).slice(-STOPS);
}

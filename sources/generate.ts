import TinyQueue from 'tinyqueue';
import { MINUTE_MS, SECOND_MS } from '../model/time/duration.js';
import { formatTime } from '../model/time/time-text.js';

export const STREAMS = ['checkout', 'mobile', 'market'] as const;
export type StreamName = (typeof STREAMS)[number];

export interface GenerateOptions {
  stream: StreamName;
  events: number;
  seed: number;
  /** Scales every delay: 0 is in order, 1 is the stream's usual disorder. Default: 1. */
  disorder?: number;
  startMs?: number;
}

/** All three streams have these fields, so one contract reads any of them. */
export interface GeneratedEvent {
  id: string;
  key: string;
  partition: string;
  sequence: number;
  event_time: string;
  arrival_time: string;
  value: number;
}

interface Profile {
  keys: [prefix: string, count: number];
  partitions: [prefix: string, count: number];
  meanGapMs: number;
  meanDelayMs: number;
  /** The chance that an event is held up alone, and the longest that takes. */
  straggles: [chance: number, longestMs: number];
  /** The chance, at each event, that its key goes offline, and the longest it stays so. */
  outages: [chance: number, longestMs: number];
  redeliveries: number;
  meanValue: number;
}

const PROFILES: Record<StreamName, Profile> = {
  checkout: {
    keys: ['store', 8],
    partitions: ['gateway', 2],
    meanGapMs: 4 * SECOND_MS,
    meanDelayMs: 3 * SECOND_MS,
    straggles: [0.02, 6 * MINUTE_MS],
    outages: [0.002, 30 * MINUTE_MS],
    redeliveries: 0.01,
    meanValue: 35,
  },
  mobile: {
    keys: ['app', 5],
    partitions: ['region', 3],
    meanGapMs: 6 * SECOND_MS,
    meanDelayMs: 20 * SECOND_MS,
    straggles: [0.12, 90 * MINUTE_MS],
    outages: [0.001, 20 * MINUTE_MS],
    redeliveries: 0.03,
    meanValue: 3,
  },
  market: {
    keys: ['symbol', 12],
    partitions: ['venue', 4],
    meanGapMs: 500,
    meanDelayMs: 150,
    straggles: [0.01, 45 * SECOND_MS],
    outages: [0.0002, 3 * MINUTE_MS],
    redeliveries: 0.002,
    meanValue: 120,
  },
};

/** Mulberry32. */
export function seededRandom(seed: number): () => number {
  let state = seed | 0;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** A seeded stream in order of arrival. `events` includes its redeliveries. */
export function* generate(options: GenerateOptions): Generator<GeneratedEvent> {
  const { stream, events, seed, disorder = 1, startMs = Date.UTC(2026, 0, 5, 9) } = options;
  const { keys, partitions, straggles, outages, ...profile } = PROFILES[stream];
  const random = seededRandom(seed);
  const exponential = (mean: number) => -mean * Math.log(1 - random());
  const delayMs = () =>
    disorder *
    (random() < straggles[0] ? random() * straggles[1] : exponential(profile.meanDelayMs));
  const inFlight = new TinyQueue<{ atMs: number; order: number; event: GeneratedEvent }>(
    [],
    (a, b) => a.atMs - b.atMs || a.order - b.order,
  );
  const offlineUntilMs = new Array<number>(keys[1]).fill(-Infinity);
  const sequences = new Array<number>(partitions[1]).fill(0);
  let sent = 0;
  const send = (event: Omit<GeneratedEvent, 'arrival_time'>, arrivalMs: number) => {
    const atMs = Math.round(arrivalMs);
    inFlight.push({ atMs, order: sent++, event: { ...event, arrival_time: formatTime(atMs) } });
  };
  for (let timeMs = startMs, count = 1; sent < events; count++) {
    timeMs += Math.round(exponential(profile.meanGapMs));
    while (inFlight.length > 0 && inFlight.peek()!.atMs <= timeMs) yield inFlight.pop()!.event;
    const key = Math.floor(random() * keys[1]);
    const partition = key % partitions[1];
    if (random() < outages[0]) offlineUntilMs[key] = timeMs + disorder * random() * outages[1];
    const event = {
      id: `${stream[0]}${count}`,
      key: `${keys[0]}-${key + 1}`,
      partition: `${partitions[0]}-${partition + 1}`,
      sequence: ++sequences[partition]!,
      event_time: formatTime(timeMs),
      value: Math.ceil(exponential(profile.meanValue) * 100) / 100,
    };
    const arrivalMs = Math.max(timeMs, offlineUntilMs[key]!) + delayMs();
    send(event, arrivalMs);
    if (random() < profile.redeliveries && sent < events) send(event, arrivalMs + delayMs());
  }
  while (inFlight.length > 0) yield inFlight.pop()!.event;
}

import { admissionRuleOf, type Consumer } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { ascending } from '../../model/sorted.js';
import { countOf } from './distribution.js';
import type { Feed, Setting } from './replay.js';
import { ROUND_DURATIONS, roundAtLeast, roundUp } from './round-durations.js';
import { percentilesOf, Survey, type Percentiles } from './survey.js';
import { replayOf, settingOf, startSweep, type Point } from './sweep.js';

const DEFAULT_DELAYS = 10;
const LATENESS_STEPS = 3;
const DEFAULT_TARGET = 99.9;

export interface TuneOptions {
  /** Default: a range that a first pass over the events chooses. */
  delaysMs?: readonly number[];
  /** Default: the consumer's own and, without `delaysMs`, longer ones up to what meets the target. */
  latenessesMs?: readonly number[];
  /** The percentage of events that must not be too late. Default: 99.9. */
  target?: number;
}

export interface Recommendation {
  delay_ms: number;
  allowed_lateness_ms: number;
  /** Null if no setting that was tried meets the target, so that this one lies beyond them. */
  too_late: number | null;
  /** The least delay plus allowed lateness that meets the target. */
  least_total_ms: number;
  /** The allowed lateness that meets the target with the consumer's own delay. */
  lateness_at_current_delay_ms: number;
  /** The delay that keeps the target percentage of events ahead of the watermark. */
  ahead_of_watermark_delay_ms: number;
}

export interface TuneReport {
  consumer: string;
  kind: Consumer['kind'];
  /** The events that the consumer judges: not those that it filters or rejects, nor amendments. */
  events: number;
  /** Deletions, and further revisions of an id in its window. No setting counts them; `repair` does. */
  amendments: number;
  target: number;
  /** What a delay is measured from: the event's arrival, or else the newest event before it. */
  delay_basis: 'arrival' | 'newest_event';
  delay_percentiles_ms: Percentiles;
  /** The slowest first. */
  partitions: { partition: string; events: number; delay_percentiles_ms: Percentiles }[];
  /** The consumer's own setting. */
  current: Point;
  frontier: Point[];
  recommendation: Recommendation;
}

/** Measures how late a consumer's events are, and what each setting would make of them. */
export async function tune(
  consumer: Consumer,
  feed: Feed,
  options: TuneOptions = {},
): Promise<TuneReport> {
  const { target = DEFAULT_TARGET } = options;
  const own = settingOf(consumer);
  const survey = new Survey(admissionRuleOf({ ...consumer, allowedLatenessMs: 0 }));
  if (!options.delaysMs) {
    const replay = replayOf(consumer, [survey]);
    await feed((event) => replay.add(event));
  }
  const settings = settingsToTry(own, survey, { ...options, target });
  const sweep = startSweep(consumer, [own, ...settings], options.delaysMs ? [survey] : []);
  await feed((event) => sweep.add(event));
  const [current, ...frontier] = sweep.finish();
  if (survey.delays.count === 0) {
    throw new UsageError(
      `No event reaches the consumer ${consumer.name}, so there is nothing to tune. Check its "where", the time field and its format, and --from and --to.`,
    );
  }
  return {
    consumer: consumer.name,
    kind: consumer.kind,
    events: survey.delays.count,
    amendments: survey.amendments,
    target,
    delay_basis: survey.hasArrivals ? 'arrival' : 'newest_event',
    delay_percentiles_ms: percentilesOf(survey.delays),
    partitions: partitionsOf(survey),
    current: current!,
    frontier,
    recommendation: recommend(frontier, survey, target, own),
  };
}

/** In order of delay and then lateness. The survey is empty so far if the delays are given. */
function settingsToTry(
  own: Setting,
  { horizons, aheadDelays }: Survey,
  { delaysMs, latenessesMs, target }: TuneOptions & { target: number },
): Setting[] {
  const neededMs = horizons.percentile(target) ?? 0;
  const latenesses = latenessesMs ?? [own.allowedLatenessMs];
  const delays = delaysMs ?? [
    ...delaysUpTo(aheadDelays.percentile(target) ?? 0),
    own.delayMs,
    ...latenesses.map((latenessMs) => shortfall(neededMs, latenessMs)),
  ];
  return ascending(delays).flatMap((delayMs) => {
    const enoughMs = shortfall(neededMs, delayMs);
    const steps = delayMs === 0 ? roundsBelow(enoughMs, LATENESS_STEPS) : [];
    const isVaried = !latenessesMs && (delayMs === 0 || delayMs === own.delayMs);
    const longer = [...steps, enoughMs].filter((one) => isVaried && one > own.allowedLatenessMs);
    const tried = ascending([...latenesses, ...longer]);
    return tried.map((allowedLatenessMs) => ({ delayMs, allowedLatenessMs }));
  });
}

/** Only the delay holds back a first answer, so the first setting that will do is the quickest. */
function recommend(frontier: Point[], survey: Survey, target: number, own: Setting) {
  const { count } = survey.horizons;
  const neededMs = survey.horizons.percentile(target)!;
  const cheapest = frontier.find(({ too_late }) => count - too_late >= countOf(target, count));
  const latenessMs = (cheapest ?? frontier.at(-1)!).allowed_lateness_ms;
  return {
    delay_ms: cheapest?.delay_ms ?? shortfall(neededMs, latenessMs),
    allowed_lateness_ms: latenessMs,
    too_late: cheapest?.too_late ?? null,
    least_total_ms: neededMs,
    lateness_at_current_delay_ms: shortfall(neededMs, own.delayMs),
    ahead_of_watermark_delay_ms: survey.aheadDelays.percentile(target)!,
  };
}

function partitionsOf({ delaysByPartition }: Survey): TuneReport['partitions'] {
  const partitions = [...delaysByPartition].map(([partition, delays]) => ({
    partition,
    events: delays.count,
    delay_percentiles_ms: percentilesOf(delays),
  }));
  return partitions.sort((a, b) => b.delay_percentiles_ms.p99! - a.delay_percentiles_ms.p99!);
}

function shortfall(neededMs: number, givenMs: number): number {
  return roundUp(Math.max(0, neededMs - givenMs));
}

function delaysUpTo(longestMs: number): number[] {
  const topMs = roundAtLeast(longestMs);
  return longestMs === 0 ? [0] : [0, ...roundsBelow(topMs, DEFAULT_DELAYS - 1), topMs];
}

function roundsBelow(limitMs: number, count: number): number[] {
  return ROUND_DURATIONS.filter((round) => round < limitMs).slice(-count);
}

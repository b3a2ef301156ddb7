import type { Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { parseContract } from '../../contract/parse.js';
import { plural, quoted } from '../../model/text.js';
import { DAY_MS, formatDuration } from '../../model/time/duration.js';
import { OrderWatch } from '../../sources/files/order-watch.js';
import { commentedYaml } from '../commented-yaml.js';
import { inputFeed, type Batches } from '../tune/input-feed.js';
import type { TuneEvent } from '../tune/replay.js';
import { guessFields } from './guesses.js';
import { consumerLines, eventLines, fieldLines, watermarkLines } from './lines.js';
import { readSample, type Sample } from './sample.js';
import type { TimeHints } from './times.js';
import { guessTiming, type ProposedDurations } from './timing.js';

const NEEDS_SORT = '# Give --sort to run, tune and plan: the durations hold only for sorted input.';

export interface Proposal {
  /** The contract, as YAML with comments. */
  text: string;
  warnings: string[];
}

export interface Hints extends TimeHints {
  /** The input is a file that `--sort` has put in order. */
  wasSorted?: boolean;
}

/** Proposes a contract that runs on the sample. */
export async function proposeContract(input: Batches, hints: Hints = {}): Promise<Proposal> {
  const sample = await readSample(input);
  if (sample.records === 0) {
    throw new UsageError(
      'The sample has no readable record. Give JSON Lines, a JSON array, CSV or TSV.',
    );
  }
  const guesses = guessFields(sample, hints);
  const { times, zone, id } = guesses;
  const reading = [...fieldLines(guesses), ...eventLines(guesses)];
  const anyConsumer = consumerLines(guesses, { windowMs: DAY_MS, allowedLatenessMs: 0 });
  const draft = parseContract(commentedYaml([...reading, ...anyConsumer]), 'the proposal');
  const { events, rejections, seemsUnsorted } = await tryOn(sample, draft);
  if (events.length === 0) {
    throw new UsageError(
      `No record has a usable time in ${quoted(times.time.name)}: ${rejections[0]} Name the fields with --time and --arrival, and their format with --time-format.`,
    );
  }
  const timing = guessTiming(draft, events, { isDaily: times.time.isDate, seemsUnsorted });
  const size = plural(sample.records, 'record');
  const text = commentedYaml([
    [`# Proposed by latemark init from ${size}. Every line is a guess: check it.`],
    (hints.wasSorted || timing.unsortedWaitMs !== undefined) && [NEEDS_SORT],
    ...reading,
    [''],
    ...watermarkLines(guesses, timing),
    [''],
    ...consumerLines(guesses, timing),
  ]);
  const warnings = [
    rejections.length > 0 &&
      `This contract rejects ${plural(rejections.length, 'record')} of the sample. The first: ${rejections[0]}`,
    orderWarning(draft, timing),
    ...times.warnings,
    zone?.warning,
    id?.warning,
  ];
  return { text, warnings: warnings.filter((warning) => typeof warning === 'string') };
}

/** Reads the sample as a run of the draft would. */
async function tryOn({ batches }: Sample, draft: Contract) {
  const events: TuneEvent[] = [];
  const rejections: string[] = [];
  const feed = inputFeed(
    draft,
    draft.consumers[0]!,
    () => batches,
    ({ message }) => rejections.push(message),
  );
  await feed((event) => events.push(event));
  const watch = new OrderWatch(draft);
  for (const batch of batches) watch.see(batch);
  return { events, rejections, seemsUnsorted: watch.warnings('').length > 0 };
}

function orderWarning({ events }: Contract, timing: ProposedDurations): string | undefined {
  const { unsortedWaitMs, delayMs, allowedLatenessMs } = timing;
  const order = quoted(events.arrival ?? events.time);
  if (unsortedWaitMs !== undefined) {
    const cost =
      unsortedWaitMs > delayMs + allowedLatenessMs
        ? ` As it stands, windows would have to stay open for ${formatDuration(unsortedWaitMs)}.`
        : '';
    return `The sample is not in order of ${order}, so run it with --sort. The delay and lateness are those of the sorted sample.${cost}`;
  }
  if (events.arrival !== undefined || delayMs + allowedLatenessMs < DAY_MS) return undefined;
  return `Windows stay open for ${formatDuration(delayMs + allowedLatenessMs)}, since some records come that long after newer ones. If that is only the order of the export, give --sort to init and run.`;
}

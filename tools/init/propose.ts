import { UsageError } from '../../contract/errors.js';
import { parseContract } from '../../contract/parse.js';
import { plural, quoted } from '../../model/text.js';
import { formatDuration } from '../../model/time/duration.js';
import { commentedYaml, scalar, type Line } from '../commented-yaml.js';
import type { Batches } from '../tune/input-feed.js';
import { guessRoles, type Roles } from './roles.js';
import { readSample, type Field } from './sample.js';
import { guessTimes, type TimeHints, type Times } from './times.js';
import { AHEAD_PERCENT, COUNTED_PERCENT, guessTiming, type ProposedDurations } from './timing.js';

const HAS_NO_ZONE = /\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?$/i;
const HAS_OFFSET = /\d:\d\d(?:[.,]\d+)? ?[+-]\d\d:\d\d$/;

export interface Proposal {
  /** The contract, as YAML with comments. */
  text: string;
  warnings: string[];
}

/** Proposes a contract that runs on the sample as it stands. */
export async function proposeContract(input: Batches, hints: TimeHints = {}): Promise<Proposal> {
  const sample = await readSample(input);
  if (sample.records === 0) {
    throw new UsageError(
      'The sample has no readable record. Give JSON Lines, a JSON array, CSV or TSV.',
    );
  }
  const times = guessTimes(sample, hints);
  const roles = guessRoles(sample, times);
  const events = eventLines(times, roles);
  const draft = commentedYaml([...events, ['consumers: {all: {window: 1m}}']]);
  const timing = await guessTiming(parseContract(draft, 'the proposal'), sample);
  if (timing.events === 0) {
    throw new UsageError(
      `No record has a usable time in ${quoted(times.time.name)}: it is unreadable, or in the future. Name the fields with --time and --arrival, and their format with --time-format.`,
    );
  }
  const size = plural(sample.records, 'record');
  const text = commentedYaml([
    [`# Proposed by latemark init from ${size}. Every line is a guess: check it.`],
    ...events,
    [''],
    ...watermarkLines(timing, roles),
    [''],
    ...consumerLines(timing, roles),
  ]);
  const warnings = [];
  if (timing.events < sample.records) {
    const rejected = plural(sample.records - timing.events, 'record');
    warnings.push(
      `This contract rejects ${rejected} of the sample. After a run, show rejected says why.`,
    );
  }
  if (!times.isInOrder) {
    warnings.push(
      `The sample is not in order of ${quoted(times.arrival!.name)}. Sort it, or a replay will not show what happened.`,
    );
  }
  return { text, warnings };
}

const nameOf = ({ name }: Field) => scalar(name);

function eventLines({ time, arrival, timeFormat, candidates }: Times, roles: Roles): Line[] {
  const { id, partition, sequence, personal } = roles;
  const others = candidates.filter((field) => field !== time && field !== arrival).slice(0, 3);
  const also = others.length > 0 ? `. Other times: ${others.map(nameOf).join(', ')}` : '';
  const example = time.present[0] ?? '';
  return [
    ['events:'],
    [`  time: ${nameOf(time)}`, `when it happened${also}`],
    arrival
      ? [`  arrival: ${nameOf(arrival)}`, 'when it reached you: the clock of a replay']
      : ['  # arrival: received_at', 'none found, so the newest event time is the clock'],
    timeFormat !== 'auto' && [`  timeFormat: ${scalar(timeFormat)}`, `as in ${scalar(example)}`],
    HAS_NO_ZONE.test(example) &&
      !HAS_OFFSET.test(example) && [
        '  timeZone: UTC',
        'the times name no zone: change this if they are local',
      ],
    id
      ? [`  id: ${nameOf(id)}`, 'an event that is delivered twice counts once']
      : ['  # id: event_id', 'none found, so an event that is delivered twice counts twice'],
    partition && [
      `  partition: ${nameOf(partition)}`,
      `${plural(partition.distinct, 'value')}; the watermark waits for the slowest`,
    ],
    sequence && [`  sequence: ${nameOf(sequence)}`, 'counts up within a partition, so a gap shows'],
    personal.length > 0 && [
      `  # redact: [${personal.map(nameOf).join(', ')}]`,
      'would keep these out of stored payloads',
    ],
  ];
}

function watermarkLines({ delayMs, idleAfterMs }: ProposedDurations, { partition }: Roles): Line[] {
  return [
    ['watermark:'],
    [
      `  delay: ${formatDuration(delayMs)}`,
      `keeps ${AHEAD_PERCENT}% of the sample or more ahead of the watermark`,
    ],
    partition && [
      `  idleAfter: ${formatDuration(idleAfterMs)}`,
      'a partition that is silent for this long is not waited for',
    ],
  ];
}

function consumerLines(
  { windowMs, allowedLatenessMs }: ProposedDurations,
  { key, measure }: Roles,
): Line[] {
  const total = `total_${measure?.words.split(' ').at(-1)}`.replace('total_total', 'total');
  return [
    ['consumers:'],
    ['  totals:'],
    key
      ? [`    key: ${nameOf(key)}`, `a number for each value; the sample has ${key.distinct}`]
      : ['    # key: store', 'with no key there is one total'],
    [`    window: ${formatDuration(windowMs)}`],
    [
      `    allowedLateness: ${formatDuration(allowedLatenessMs)}`,
      `counts ${COUNTED_PERCENT}% of the sample or more; latemark tune shows the choices`,
    ],
    ['    sink: keyed', 'revisions are totals; additive makes them deltas'],
    ['    tooLate: divert', 'the rest are kept for latemark repair'],
    ['    measures:'],
    ['      count: count'],
    measure
      ? [`      ${total}: ${sumOf(measure)}`]
      : ['      # revenue: sum(amount)', 'also min, max and mean'],
  ];
}

function sumOf({ name }: Field): string {
  return scalar(name) === name ? `sum(${name})` : scalar(`sum(${name})`);
}

// The guesses as the lines of a contract, each with its reason.
import { plural } from '../../model/text.js';
import { formatDuration } from '../../model/time/duration.js';
import { scalar, type Line } from '../commented-yaml.js';
import type { Field } from './fields.js';
import type { Guesses } from './guesses.js';
import { AHEAD_PERCENT, COUNTED_PERCENT, type ProposedDurations } from './timing.js';

const OTHER_TIMES_LISTED = 3;

const nameOf = ({ name }: Field) => scalar(name);
const listOf = (fields: Field[]) => `[${fields.map(nameOf).join(', ')}]`;
const namesOf = (fields: Field[]) => (fields.length === 1 ? nameOf(fields[0]!) : listOf(fields));

/** A line that is in doubt is commented out, and gives the doubt as its reason. */
function guessed(indent: string, text: string, why?: string, doubt?: string): Line {
  return doubt === undefined ? [indent + text, why] : [`${indent}# ${text}`, doubt];
}

export function fieldLines({ computed }: Guesses): Line[] {
  if (computed.length === 0) return [];
  return [
    ['fields:'],
    ...computed.map((field): Line => [`  ${nameOf(field)}: ${scalar(field.expression!)}`]),
    [''],
  ];
}

export function eventLines(guesses: Guesses): Line[] {
  const { times, zone, arrival, id, envelope, partition, sequence, personal } = guesses;
  const { time, timeFormat } = times;
  const others = times.others
    .filter(({ name, expression }) => name !== arrival?.field.name && expression === undefined)
    .slice(0, OTHER_TIMES_LISTED);
  const also = others.length > 0 ? `. Other times: ${others.map(nameOf).join(', ')}` : '';
  const what = time.isBareNumber ? 'when it happened, unless it is a counter' : 'when it happened';
  return [
    ['events:'],
    envelope && [
      `  body: {field: ${nameOf(envelope.field)}, encoding: ${envelope.encoding}}`,
      'the event is inside this field',
    ],
    [`  time: ${nameOf(time)}`, what + also],
    arrival
      ? guessed(
          '  ',
          `arrival: ${nameOf(arrival.field)}`,
          'when it reached you: the clock of a replay',
          arrival.doubt,
        )
      : ['  # arrival: received_at', 'none found, so the newest event time is the clock'],
    timeFormat !== 'auto' && [
      `  timeFormat: ${scalar(timeFormat)}`,
      `as in ${scalar(time.present[0] ?? '')}`,
    ],
    zone?.readsTimes && [`  timeZone: ${zone.name}`, zone.why],
    id
      ? guessed(
          '  ',
          `id: ${namesOf(id.fields)}`,
          'an event that is delivered twice counts once',
          id.doubt,
        )
      : ['  # id: event_id', 'none found, so an event that is delivered twice counts twice'],
    id?.revision && [
      `  # revision: ${nameOf(id.revision)}`,
      'with that id, events.revision would count each as its latest record',
    ],
    partition && [
      `  partition: ${nameOf(partition)}`,
      `${plural(partition.distinct, 'value')}; the watermark waits for the slowest`,
    ],
    sequence && [`  sequence: ${nameOf(sequence)}`, 'counts up within a partition, so a gap shows'],
    guesses.amount?.decimal && [`  decimal: ${guesses.amount.decimal}`, 'as the amounts show'],
    personal.length > 0 && [
      `  # redact: ${listOf(personal)}`,
      'would keep these out of stored payloads',
    ],
  ];
}

export function watermarkLines({ partition }: Guesses, timing: ProposedDurations): Line[] {
  const { delayMs, refusedDelayMs, unsortedWaitMs, idleAfterMs } = timing;
  const sample = unsortedWaitMs === undefined ? 'the sample' : 'the sorted sample';
  return [
    ['watermark:'],
    [
      `  delay: ${formatDuration(delayMs)}`,
      refusedDelayMs === undefined
        ? `keeps ${AHEAD_PERCENT}% of ${sample} or more ahead of the watermark`
        : `answers at once; waiting for ${AHEAD_PERCENT}% of ${sample} would take ${formatDuration(refusedDelayMs)}`,
    ],
    partition && [
      `  idleAfter: ${formatDuration(idleAfterMs)}`,
      'a partition that is silent for this long is not waited for',
    ],
  ];
}

export function consumerLines(
  { times, zone, key, currency, amount }: Guesses,
  { windowMs, allowedLatenessMs }: Pick<ProposedDurations, 'windowMs' | 'allowedLatenessMs'>,
): Line[] {
  const keys = [key, currency].filter((field) => field !== undefined);
  const whyKey = currency
    ? 'amounts in different currencies are kept apart'
    : `a number for each value; the sample has ${key?.distinct}`;
  return [
    ['consumers:'],
    ['  totals:'],
    keys.length > 0
      ? [`    key: ${namesOf(keys)}`, whyKey]
      : ['    # key: store', 'with no key there is one total'],
    [
      `    window: ${formatDuration(windowMs)}`,
      times.time.isDate ? 'the times are dates, with no time of day' : undefined,
    ],
    zone &&
      zone.name !== 'UTC' && [
        `    timeZone: ${zone.name}`,
        `where days begin${zone.readsTimes ? '' : `: ${zone.why}`}`,
      ],
    [
      `    allowedLateness: ${formatDuration(allowedLatenessMs)}`,
      `counts ${COUNTED_PERCENT}% of the sample or more; latemark tune shows the choices`,
    ],
    ['    sink: keyed', 'revisions are totals; additive makes them deltas'],
    ['    tooLate: divert', 'the rest are kept for latemark repair'],
    ['    measures:'],
    ['      count: count'],
    amount
      ? guessed('      ', sumOf(amount.field), undefined, amount.doubt)
      : ['      # revenue: sum(amount)', 'also min, max, mean, distinct and p95'],
  ];
}

function sumOf({ name, words }: Field): string {
  const total = `total_${words.split(' ').at(-1)}`.replace('total_total', 'total');
  return `${total}: ${scalar(name) === name ? `sum(${name})` : scalar(`sum(${name})`)}`;
}

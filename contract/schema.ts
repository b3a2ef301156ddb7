import { IANAZone } from 'luxon';
import * as z from 'zod';
import { durationProblem, parseDuration } from '../model/time/duration.js';
import { isPattern, NAMED_FORMATS } from '../model/time/time-text.js';
import { checked, duration, positiveDuration } from './checked.js';
import { measure } from './measures.js';
import { windowKeys } from './windows.js';
import { suggest } from './suggest.js';

const field = z.string({ error: 'expected the name of a field.' }).min(1, 'the name is empty.');
const fields = z
  .union([field, z.array(field)], { error: 'expected a field name or a list of them.' })
  .transform((value) => [value].flat());

const value = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const values = z
  .union([value, z.array(value).min(1, 'the list is empty.')], {
    error: 'expected a value or a list of values.',
  })
  .transform((given) => [given].flat().map((one) => String(one ?? '')));

/** Why a `timeFormat` cannot be used, with the fix; undefined if it can. */
function timeFormatProblem(format: string): string | undefined {
  if (!isPattern(format)) return undefined;
  const tokens = format.replace(/'[^']*'/g, '');
  if (/yy/.test(tokens) && /[ML]/.test(tokens) && /d/.test(tokens)) return undefined;
  if (/^[a-z_]+$/i.test(format) && !/yy/i.test(format)) {
    return `"${format}" is not a time format. ${suggest(format, NAMED_FORMATS)}`;
  }
  return `a date pattern needs yyyy, MM and dd, in that letter case: dd/MM/yyyy HH:mm:ss.`;
}

const timeZone = checked(z.string(), (name) =>
  IANAZone.isValidZone(name)
    ? undefined
    : `"${name}" is not a time zone. Use an IANA name, such as UTC or America/New_York.`,
);

const firing = checked(
  z.union([z.string(), z.number(), z.strictObject({ events: z.int() })], {
    error: 'expected a duration such as 10s, or a count such as {events: 100}.',
  }),
  (given) => {
    if (typeof given === 'object')
      return given.events < 1 ? 'events must be 1 or more.' : undefined;
    return parseDuration(String(given)) === 0
      ? 'cannot be zero. To fire on every event, write {events: 1}.'
      : durationProblem(String(given));
  },
).transform((given) =>
  typeof given === 'object' ? given : { afterMs: parseDuration(String(given)) ?? 0 },
);

const expression = z
  .union([z.string(), z.number(), z.boolean()], { error: 'expected an expression, in quotes.' })
  .transform(String);

const body = z.strictObject({
  field: field.describe('The field of the envelope that holds the event.'),
  encoding: z.enum(['base64', 'json']).describe('How that field holds its JSON.'),
});

const events = z.strictObject({
  body: body.optional().describe('The event inside an envelope. Its fields are looked up first.'),
  time: field.describe('The field that says when the event happened.'),
  arrival: field.optional().describe('When the event reached you: the clock of a replay.'),
  id: fields.default([]).describe('One field or a list. Turns on duplicate detection.'),
  partition: field.optional().describe('Progress is tracked for each value of this field.'),
  sequence: field.optional().describe('Consecutive integers within a partition.'),
  parent: field.optional().describe('The id, or ids, that this event follows.'),
  revision: field.optional().describe('A time or a number. An id counts as its highest says.'),
  deleted: z.string().optional().describe('An expression. If it holds, the id does not count.'),
  timeFormat: checked(z.string(), timeFormatProblem)
    .default('auto')
    .describe('auto, iso, seconds, millis, micros, nanos, or a pattern like dd/MM/yyyy HH:mm.'),
  timeZone: timeZone.default('UTC').describe('For times written without a zone.'),
  maxFutureSkew: duration
    .prefault('1h')
    .describe('An event further ahead of its arrival than this is rejected.'),
  required: fields.default([]).describe('An event without these fields is rejected.'),
  redact: fields.default([]).describe('Fields removed from a payload before it is stored.'),
  decimal: z
    .enum(['point', 'comma'])
    .optional()
    .describe('The decimal mark of a CSV file, where 1,234 would be ambiguous.'),
});

const watermark = z.strictObject({
  basis: z
    .enum(['event', 'arrival'])
    .default('event')
    .describe('event: the newest event time minus the delay. arrival: the clock minus the delay.'),
  delay: duration.prefault(0).describe('How long to wait for stragglers before the first answer.'),
  idleAfter: positiveDuration
    .optional()
    .describe('A partition silent for this long stops holding the watermark.'),
  whenAllIdle: z
    .enum(['hold', 'advance'])
    .default('hold')
    .describe('Whether the watermark follows the clock while every partition is idle.'),
  partitions: z
    .array(z.union([z.string(), z.number()]).transform(String))
    .default([])
    .describe('Partitions to wait for from the start.'),
});

const consumer = z.strictObject({
  key: fields.default([]).describe('One field or a list. Omitted: one total.'),
  where: z
    .union([z.record(z.string(), values), z.string()], {
      error: 'expected fields with their values, or an expression in quotes.',
    })
    .default({})
    .describe('Keeps events with these values, or for which this expression holds.'),
  ...windowKeys,
  absence: positiveDuration.optional().describe('Alerts when a key is silent for this long.'),
  timeZone: timeZone.optional().describe('Aligns windows to local midnight.'),
  delay: duration.optional().describe('Replaces watermark.delay for this consumer.'),
  idleAfter: positiveDuration.optional().describe('Replaces watermark.idleAfter.'),
  allowedLateness: duration.prefault(0).describe('How long after its end a window is revised.'),
  earlyEvery: firing.optional().describe('Provisional rows: a duration or {events: N}.'),
  lateEvery: firing
    .optional()
    .describe('Revisions: a duration or {events: N}. Default: each event.'),
  sink: z
    .enum(['keyed', 'additive'])
    .optional()
    .describe('keyed overwrites a number; additive adds what it receives.'),
  panes: z
    .enum(['accumulating', 'discarding'])
    .optional()
    .describe('Rows hold totals (accumulating) or deltas (discarding). Default: follows sink.'),
  tooLate: z
    .enum(['divert', 'drop', 'fail'])
    .default('divert')
    .describe('What happens to an event that arrives after its window is final.'),
  measures: z.record(z.string(), measure).optional().describe('Default: {count: count}.'),
});

/** The shape of a contract file. */
export const contractSchema = z.strictObject({
  $schema: z.string().optional(),
  transform: z
    .string()
    .optional()
    .describe('An ES module whose default export takes an event, and returns one or null.'),
  fields: z
    .record(field, expression)
    .optional()
    .describe('Computed fields, each with its expression. They can be used wherever a field can.'),
  events,
  watermark: watermark.prefault({}),
  ledger: z.boolean().default(true).describe("Records every event's fate."),
  retention: z
    .strictObject({ ledger: positiveDuration.optional(), payloads: positiveDuration.optional() })
    .default({})
    .describe('How long the ledger and stored payloads are kept. Default: for ever.'),
  consumers: z.record(z.string(), consumer),
});

export type WrittenContract = z.output<typeof contractSchema>;
export type WrittenConsumer = z.output<typeof consumer>;

/** The contract's shape, for editors. `npm run schema` writes it to contract.schema.json. */
export function contractJsonSchema(): object {
  const schema = z.toJSONSchema(contractSchema, { io: 'input', target: 'draft-7' });
  return { title: 'Latemark contract', ...schema };
}

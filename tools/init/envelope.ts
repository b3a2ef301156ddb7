import { parseExactly } from '../../formats/json/fields.js';
import { decodeBody } from '../../formats/unpacking/body.js';
import { best, probes, shareOf, type Field, type SampleRecord } from './fields.js';

const ENCODINGS = ['json', 'base64'] as const;
const BODY_WORDS = /\b(data|body|payload|message|value|event|log)$/;

export interface Envelope {
  field: Field;
  encoding: (typeof ENCODINGS)[number];
  /** One for each record; empty where it cannot be read. */
  bodies: SampleRecord[];
}

/** The field whose text is itself a JSON object, as queues and log shippers wrap an event. */
export function findEnvelope(fields: readonly Field[]): Envelope | undefined {
  const holders = fields.flatMap((field) =>
    ENCODINGS.filter(
      (encoding) => shareOf(probes(field.values), (text) => !!bodyOf(text, encoding)) > 0.6,
    ).map((encoding) => ({ field, encoding })),
  );
  const found = best(holders, ({ field }) => Number(BODY_WORDS.test(field.words)));
  if (!found) return undefined;
  return { ...found, bodies: found.field.values.map((text) => bodyOf(text, found.encoding) ?? {}) };
}

function bodyOf(text: string | null, encoding: Envelope['encoding']): SampleRecord | undefined {
  const json = decodeBody(text ?? '', { field: '', encoding });
  const parsed = json?.trimStart().startsWith('{') ? parseExactly(json) : undefined;
  return parsed && 'record' in parsed ? parsed.record : undefined;
}

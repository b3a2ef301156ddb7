import type { InputBatch, Layout } from '../../formats/input.js';
import type { Batches } from '../tune/input-feed.js';
import { findEnvelope, type Envelope } from './envelope.js';
import { fieldsIn, recordsIn, type Field } from './fields.js';

const SAMPLE_RECORDS = 50_000;
const SAMPLE_CHARACTERS = 32 * 1024 * 1024;

export interface Sample {
  batches: InputBatch[];
  layout: Layout | undefined;
  /** The records that could be read. */
  records: number;
  /** A body's fields come first, and hide the envelope's of the same name. */
  fields: Field[];
  envelope: Envelope | undefined;
}

/** The start of a file, by field. */
export async function readSample(input: Batches): Promise<Sample> {
  const batches: InputBatch[] = [];
  let [count, characters] = [0, 0];
  for await (const batch of input) {
    const records = batch.records.slice(0, SAMPLE_RECORDS - count);
    batches.push({ ...batch, records });
    count += records.length;
    for (const { text } of records) characters += text.length;
    if (count === SAMPLE_RECORDS || characters > SAMPLE_CHARACTERS) break;
  }
  const records = batches.flatMap(recordsIn);
  const outer = fieldsIn(records);
  const envelope = findEnvelope(outer);
  const inner = fieldsIn(envelope?.bodies ?? []).map((field) => ({ ...field, isInBody: true }));
  const isSeen = (field: Field) =>
    field !== envelope?.field && !inner.some(({ name }) => name === field.name);
  const fields = [...inner, ...outer.filter(isSeen)];
  return { batches, layout: batches[0]?.layout, records: records.length, fields, envelope };
}

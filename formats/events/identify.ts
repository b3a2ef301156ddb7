import { createHash } from 'node:crypto';
import { exceedsBytes, MAX_KEY_BYTES, type Rejection } from '../input.js';
import { byteLengthAt, setSpan, spansFor, textAt, type Spans } from '../spans.js';
import { isBlankAt } from './event.js';
import { joinedText, type Projection } from './projection.js';
import type { TextBuffer } from './text-buffer.js';

export const DIGEST_PREFIX = 'sha256:';

/** An id as it is compared and stored: itself, or the digest of one over 1 KiB. */
export function storedId(id: string): string {
  if (!exceedsBytes(id, MAX_KEY_BYTES)) return id;
  return DIGEST_PREFIX + createHash('sha256').update(id).digest('hex');
}

/** Finds each record's id, and checks that it has the required fields. */
export function identify(projection: Projection, fields: Spans[], buffer: TextBuffer) {
  const { idAt, requiredAt, names } = projection;
  const { bytes } = buffer;
  const length = fields[0]!.length / 2;
  const parts = idAt.map((field) => fields[field]!);
  const ids = parts.length === 1 ? parts[0]!.slice() : spansFor(length);
  const unidentified = new Map<number, Rejection>();
  for (let row = 0; row < length; row++) {
    // A lone NA or NULL is an export's empty cell. As a part of an id it may be a region's code.
    if (parts.length === 1 && isBlankAt(bytes, ids, row)) setSpan(ids, row, 0, 0);
    if (parts.length > 1) buffer.put(joinedId(bytes, parts, row), ids, row);
    else if (byteLengthAt(ids, row) > MAX_KEY_BYTES) {
      buffer.put(storedId(textAt(bytes, ids, row)!), ids, row);
    }
  }
  for (const field of requiredAt) {
    const message = `${names[field]} is required, and is missing or empty.`;
    for (let row = 0; row < length; row++) {
      if (!isBlankAt(bytes, fields[field]!, row) || unidentified.has(row)) continue;
      if (!projection.requiredOf(fields, row).includes(field)) continue;
      unidentified.set(row, { reason: 'missing_field', message });
    }
  }
  return { ids, unidentified };
}

/** An id with a part missing would make different events look like copies. */
function joinedId(bytes: Buffer, parts: Spans[], row: number): string | undefined {
  const texts = parts.map((part) => textAt(bytes, part, row) ?? '');
  return texts.includes('') ? undefined : storedId(joinedText(texts));
}

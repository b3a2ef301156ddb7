import { readFileSync } from 'node:fs';
import type { Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { parseContract } from '../../contract/parse.js';
import { decodeWhole } from '../../formats/decode.js';
import { cannotRead, sizeOf } from '../../sources/files/batches.js';
import { warn } from './terminal.js';

const MAX_DOCUMENT_BYTES = 4 * 1024 * 1024;

/** A contract or a scenario, in whatever encoding it was saved. */
export function readDocument(path: string): string {
  if ((sizeOf(path) ?? 0) > MAX_DOCUMENT_BYTES) {
    throw new UsageError(
      `${path} is over 4 MiB: too large for a contract. Events go after --input.`,
    );
  }
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw cannotRead(path, error);
  }
  return decodeWhole(bytes, path, warn);
}

export function readContract(path: string): Contract {
  return parseContract(readDocument(path), path);
}

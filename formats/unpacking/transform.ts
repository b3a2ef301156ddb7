// A contract holds only its transform's hash, so no stored contract can bring code with it. The
// code is known to a process only once it has been offered: from a file, or with a job.
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Contract, TransformFile } from '../../contract/contract.js';
import { codeOf, messageOf, UsageError } from '../../contract/errors.js';
import { quoted } from '../../model/text.js';
import type { Event } from './exact-numbers.js';

export type Transform = (event: Event) => unknown;

/** By hash. */
const offered = new Map<string, { code: string; transform: Transform }>();

/** Loads a module, for the contracts that have its hash. Returns that. */
export function offerTransform(code: string): string {
  // Git may check the same file out with other line endings.
  const sha256 = createHash('sha256').update(code.replaceAll('\r\n', '\n')).digest('hex');
  if (!offered.has(sha256)) offered.set(sha256, { code, transform: load(code) });
  return sha256;
}

export function isAtHand({ transform }: Contract): boolean {
  return !transform || offered.has(transform.sha256);
}

export function transformOf(file: TransformFile): Transform {
  return found(file).transform;
}

/** What another thread or a worker must be offered before it reads events. */
export function transformCodeOf({ transform }: Contract): string | undefined {
  return transform && found(transform).code;
}

function found({ file, sha256 }: TransformFile) {
  const module = offered.get(sha256);
  if (module) return module;
  throw new UsageError(
    `These events are read through the transform ${quoted(file)} (sha256 ${sha256.slice(0, 12)}), and code is never loaded from a store. Give --contract a contract that names that version of the file.`,
  );
}

/** From a folder of its own, so that what would be missing on a worker is missing here too. */
function load(code: string): Transform {
  const folder = mkdtempSync(join(tmpdir(), 'latemark-transform-'));
  const path = join(folder, 'transform.mjs');
  let exported: unknown;
  try {
    writeFileSync(path, code);
    exported = (createRequire(path)(path) as { default?: unknown }).default;
  } catch (error) {
    throw new UsageError(loadProblem(error, path));
  } finally {
    rmSync(folder, { recursive: true });
  }
  if (typeof exported === 'function') return exported as Transform;
  throw new UsageError(
    'must have a function as its default export: export default (event) => event.',
  );
}

function loadProblem(error: unknown, path: string): string {
  if (codeOf(error) === 'ERR_REQUIRE_ASYNC_MODULE') return 'cannot use await outside a function.';
  if (String(codeOf(error)).endsWith('MODULE_NOT_FOUND')) {
    return 'imports another file or a package, but it travels to workers alone. Bundle it into one file.';
  }
  const line = /transform\.mjs:(\d+)/.exec(error instanceof Error ? (error.stack ?? '') : '')?.[1];
  const [message] = messageOf(error).replaceAll(path, 'it').split('\n');
  return `cannot be loaded as an ES module${line ? `, at its line ${line}` : ''}: ${message}`;
}

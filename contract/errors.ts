import { LatemarkError, RunError } from '../model/errors.js';

export { LatemarkError, RunError };

/** The call or the contract is wrong. */
export class UsageError extends LatemarkError {
  override readonly name: string = 'UsageError';
  readonly exitCode = 2;
}

/** Memory, disk or a flag's limit ran out. A run can go on from its last checkpoint. */
export class LimitError extends RunError {}

export const SIGN_IN =
  'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a key file.';

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system, SQLite or gRPC error. */
export function codeOf(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}

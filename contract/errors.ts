/** A failure whose message tells the user the cause and the fix, so it needs no stack trace. */
export abstract class LatemarkError extends Error {
  abstract readonly exitCode: 1 | 2;
}

/** The call or the contract is wrong. */
export class UsageError extends LatemarkError {
  override readonly name: string = 'UsageError';
  readonly exitCode = 2;
}

/** The run, or a check, failed. */
export class RunError extends LatemarkError {
  override readonly name = 'RunError';
  readonly exitCode = 1;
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

/** yargs ends a list at a lone `-`, which names stdin. No real argument can hold a NUL. */
const HIDDEN_DASH = '\0dash';

export function hideDashes(args: readonly string[]): string[] {
  return args.map((arg) => (arg === '-' ? HIDDEN_DASH : arg));
}

export function restoreDashes(parsed: Record<string, unknown>): void {
  const restored = (value: unknown) => (value === HIDDEN_DASH ? '-' : value);
  for (const [name, value] of Object.entries(parsed)) {
    parsed[name] = Array.isArray(value) ? value.map(restored) : restored(value);
  }
}

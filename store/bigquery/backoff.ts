import { setTimeout as sleep } from 'node:timers/promises';
import type { ServiceError } from './errors.js';

export interface RetryPolicy {
  /** How long to go on trying through a passing failure. */
  patienceMs: number;
  /** Doubled at each attempt, up to 32 s. */
  firstDelayMs?: number;
  /** Ends the waiting, and the request with it. */
  signal?: AbortSignal;
  onRetry?: (error: ServiceError) => void;
}

const LONGEST_DELAY_MS = 32_000;

/** The waits between the attempts of one request. */
export class Backoff {
  private attempts = 0;
  private waitedMs = 0;
  private readonly startedMs = performance.now();

  constructor(private readonly policy: RetryPolicy) {}

  /** Waits for the next attempt, or throws the error once patience has run out. */
  async after(error: ServiceError, patienceMs = Infinity): Promise<void> {
    const { firstDelayMs = 250, signal, onRetry } = this.policy;
    const elapsedMs = performance.now() - this.startedMs;
    const isSpent = this.attempts > 0 && elapsedMs >= this.policy.patienceMs;
    if (isSpent || this.waitedMs >= patienceMs) throw error;
    onRetry?.(error);
    const ceilingMs = Math.min(firstDelayMs * 2 ** this.attempts++, LONGEST_DELAY_MS);
    // Jitter keeps a job's workers from coming back all at once.
    const delayMs = ceilingMs * (0.5 + Math.random() / 2);
    this.waitedMs += delayMs;
    await sleep(delayMs, undefined, { signal });
  }
}

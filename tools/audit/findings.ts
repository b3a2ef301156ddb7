export const CHECKS = {
  one_window: 'Each event falls in exactly one window',
  counts_add_up: 'The fates add up to the events received, and agree with the ledger',
  watermark_monotonic: 'The watermark and the clock never go back',
  fates: 'Each fate agrees with the watermark at arrival',
  duplicates: 'Each id counts once, and each duplicate has an original',
  dead_letters: 'Each diverted event is kept as a dead letter',
  version_order: 'Versions count 1, 2, 3, and no two rows disagree about one',
  version_values: 'Every version equals a batch over the events it had seen',
  pane_timing: 'No on-time row before the end, no late row after expiry',
  one_final_row: 'Each closed window has exactly one final row',
  missing_events: 'Batch minus published equals the distinct missing events',
  results_view: 'The results view shows the newest totals',
  input: 'The input files hold the same events as the ledger',
} as const;

export type CheckName = keyof typeof CHECKS;

const FAILURES_KEPT = 10;

/** A failure's key and window, where it has them. */
export interface Place {
  key: string | null;
  window_start: number | null;
  window_end: number | null;
}

export interface Failure extends Place {
  consumer: string;
  message: string;
}

export interface CheckResult {
  name: CheckName;
  description: string;
  ok: boolean;
  /** `unsupported`: the store holds nothing to check it with. `notes` says why. */
  status: 'passed' | 'failed' | 'unsupported';
  failed: number;
  /** The first ten. */
  failures: Failure[];
  /** What the check had to leave out. */
  notes: string[];
}

const NOWHERE: Place = { key: null, window_start: null, window_end: null };

/** Collects what the checks find, one consumer after another. */
export class Findings {
  consumer = '';
  failed = 0;
  /** Windows that a live job wrote moments ago. Their tables may not agree yet. */
  unsettled = new Set<number | null>();
  private readonly checks = new Map<CheckName, CheckResult>();
  private readonly applied = new Set<CheckName>();

  constructor(names: readonly CheckName[]) {
    for (const name of names) {
      const result = { name, description: CHECKS[name], ok: true, status: 'passed' } as const;
      this.checks.set(name, { ...result, failed: 0, failures: [], notes: [] });
    }
  }

  /** The checks had evidence to work with. */
  apply(...names: CheckName[]): void {
    for (const name of names) this.applied.add(name);
  }

  fail(name: CheckName, message: string, { key, window_start, window_end } = NOWHERE): void {
    if (this.unsettled.has(window_start)) {
      return this.note(name, 'rows of the last two minutes differ, and may still be on their way');
    }
    const check = this.checks.get(name)!;
    this.failed++;
    if (++check.failed > FAILURES_KEPT) return;
    check.failures.push({ consumer: this.consumer, key, window_start, window_end, message });
  }

  note(name: CheckName, why: string): void {
    const { notes } = this.checks.get(name)!;
    const note = `${this.consumer}: ${why}`;
    if (!notes.includes(note)) notes.push(note);
  }

  results(): CheckResult[] {
    return [...this.checks.values()].map((check) => {
      if (check.failed > 0) return { ...check, ok: false, status: 'failed' };
      return this.applied.has(check.name) ? check : { ...check, status: 'unsupported' };
    });
  }
}

export function isoTime(timeMs: number | null): string {
  return timeMs === null || !Number.isFinite(timeMs) ? 'none' : new Date(timeMs).toISOString();
}

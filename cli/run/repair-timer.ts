import { fork } from 'node:child_process';
import { once } from 'node:events';
import { hasResults, type Contract } from '../../contract/contract.js';
import { messageOf, RunError, UsageError } from '../../contract/errors.js';
import type { RunObserver } from '../../pipelines/local/run.js';
import type { LocalStore } from '../../store/sqlite/store.js';
import { warn } from '../common/terminal.js';

/** The exit status of a repair that left out windows for good. Later ones do not look at them again. */
export const REFUSED_WINDOWS = 3;

/**
 * Repairs a run's store now and then, and once more at its end. Each repair is a process of its own:
 * it must wait for the run's transactions, and neither its memory nor its failure may stop the run.
 */
export class RepairTimer implements RunObserver {
  readonly ignoresStore = true;
  private dueMs: number;
  private running: Promise<void> | undefined;
  private hasFailed = false;
  private hasRefused = false;

  constructor(
    private readonly store: LocalStore,
    private readonly everyMs: number,
  ) {
    this.dueMs = Date.now() + everyMs;
  }

  onStart({ contract }: { contract: Contract }): void {
    if (this.store.isInMemory) throw new UsageError('--repair-every needs a --store on disk.');
    if (!contract.consumers.some(hasResults)) {
      throw new UsageError('--repair-every has nothing to repair: every consumer raises alerts.');
    }
    if (!contract.ledger) {
      throw new UsageError(
        '--repair-every needs the ledger, to know what was counted. Take ledger: false out of the contract.',
      );
    }
  }

  onCheckpoint(): void {
    if (this.running || Date.now() < this.dueMs) return;
    this.running = this.repair().then(() => {
      if (this.hasFailed) warn('A repair failed. Its events are kept, and the next tries again.');
      this.dueMs = Date.now() + this.everyMs;
      this.running = undefined;
    });
  }

  async onEnd(): Promise<void> {
    await this.running;
    await this.repair();
  }

  /** Call it once the run has reported. */
  check(): void {
    if (!this.hasFailed && !this.hasRefused) return;
    const what = this.hasFailed ? 'The last repair failed' : 'A repair refused some windows';
    throw new RunError(
      `${what}, so some totals lack diverted events. Those are kept: see latemark show late, and run latemark repair.`,
    );
  }

  private async repair(): Promise<void> {
    const status = await this.exitStatus().catch((error) => warn(messageOf(error)));
    this.hasRefused ||= status === REFUSED_WINDOWS;
    this.hasFailed = status !== 0 && status !== REFUSED_WINDOWS;
  }

  private async exitStatus(): Promise<number | null> {
    const child = fork(new URL('./repair-process.js', import.meta.url), [this.store.label], {
      execArgv: [],
      // Stdin may be the run's input.
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    const [status, signal] = (await once(child, 'exit')) as [number | null, string | null];
    if (signal) warn(`The repair was ended by ${signal}.`);
    return status;
  }
}

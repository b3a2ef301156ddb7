import type { Contract } from '../../contract/contract.js';
import type { InputBatch, InputRecord } from '../../formats/input.js';
import { plural } from '../../model/text.js';
import { SortKeys } from './sort-keys.js';

/** Evenly spaced records stand for a file, so watching costs next to nothing. */
const MAX_SAMPLE = 128;
/** A file is newest first if this share of the pairs of its records is the wrong way round. */
const REVERSED = { records: 3, share: 0.7 };

/**
 * When a file is in no order, which turns half of its pairs round, and the share at each end of
 * its times that may be strays. Event times are somewhat out of order in any stream.
 */
const TOLERANCES = {
  arrival: { records: 8, share: 0.2, strays: 0.05 },
  time: { records: 20, share: 0.3, strays: 0.25 },
};

interface Span {
  source: string;
  fromMs: number;
  toMs: number;
}

/** Notices input that `--sort` would put right. It looks at ranks, so a wild time misleads it little. */
export class OrderWatch {
  private readonly keys: SortKeys;
  private readonly tolerance;
  private file: (InputBatch & { records: InputRecord[]; seen: number; step: number }) | undefined;
  /** The file that reaches furthest so far. */
  private newest: Span | undefined;
  private readonly faults = { within: [] as string[], between: [] as string[] };

  constructor(private readonly contract: Contract) {
    this.keys = new SortKeys(contract);
    this.tolerance = TOLERANCES[contract.events.arrival === undefined ? 'time' : 'arrival'];
  }

  see({ source, layout, records, onlyFor }: InputBatch): void {
    if (onlyFor !== undefined) return;
    if (this.file?.source !== source) this.endFile();
    const file = (this.file ??= { source, layout, records: [], seen: 0, step: 1 });
    const end = file.seen + records.length;
    for (let next; (next = file.records.length * file.step) < end;) {
      if (file.records.push(records.at(next - file.seen)!) < MAX_SAMPLE) continue;
      file.records = file.records.filter((_, at) => at % 2 === 0);
      file.step *= 2;
    }
    file.seen = end;
  }

  /** Call it at the end of the input. */
  warnings(advice: string): string[] {
    this.endFile();
    return [this.faults.within, this.faults.between]
      .filter((faults) => faults.length > 0)
      .map(([first, ...others]) => {
        const more =
          others.length > 0 ? ` (and ${plural(others.length, 'more file')} like it)` : '';
        return `${first}${more}. Events are judged in the order read, so they look later than they were. ${advice}`;
      });
  }

  private endFile(): void {
    const { file, tolerance, newest, faults } = this;
    this.file = undefined;
    const timesMs = file && this.keys.timesOf(file).filter((ms) => !Number.isNaN(ms));
    if (!file || !timesMs?.length) return;
    const { source } = file;
    const { time, arrival = time } = this.contract.events;
    const backwards = backwardShare(timesMs);
    const exceeds = (limit: typeof REVERSED) =>
      timesMs.length >= limit.records && backwards > limit.share;
    if (exceeds(REVERSED)) {
      faults.within.push(`${source} runs newest first: its ${arrival} mostly goes backwards`);
    } else if (exceeds(tolerance)) {
      faults.within.push(`${source} is not in order: its ${arrival} often goes backwards`);
    }
    const strays = Math.floor(timesMs.length * tolerance.strays);
    const own = { source, fromMs: timesMs.sort()[strays]!, toMs: timesMs.at(-1 - strays)! };
    if (newest && own.fromMs < newest.toMs) {
      faults.between.push(
        own.toMs < newest.fromMs
          ? `${source} is older than ${newest.source}, and is read after it`
          : `${source} and ${newest.source} overlap in time`,
      );
    }
    if (!newest || own.toMs > newest.toMs) this.newest = own;
  }
}

function backwardShare(timesMs: Float64Array): number {
  let backwards = 0;
  timesMs.forEach((timeMs, at) => {
    for (let earlier = 0; earlier < at; earlier++) if (timesMs[earlier]! > timeMs) backwards++;
  });
  return backwards / ((timesMs.length * (timesMs.length - 1)) / 2);
}

import { covering, spanAt, type WindowRange } from '../../store/window-range.js';
import { BUCKETS, CellMap, Spill, type ScratchFile } from '../history/spill.js';

type Place = { window_start: number | null; key: string | null };

/** Collects lists of rows on disk, for only the keys and windows that have been asked for. */
export class CellSpill<Parts extends Record<string, unknown[]>> {
  private readonly starts = new Set<number>();
  private readonly wanted = new CellMap(() => true);
  private readonly spill: Spill<[startMs: number, key: string, keyof Parts, unknown]>;

  constructor(
    file: ScratchFile,
    private readonly empty: () => Parts,
  ) {
    this.spill = new Spill(file);
  }

  get isEmpty(): boolean {
    return this.starts.size === 0;
  }

  /** Covers those windows, and few others. */
  range(windowSizeMs: number): WindowRange {
    return covering([...this.starts].map(spanAt), windowSizeMs);
  }

  want(startMs: number, key: string): void {
    this.wanted.at(startMs, key);
    this.starts.add(startMs);
  }

  hasWindow(startMs: number): boolean {
    return this.starts.has(startMs);
  }

  keep<Part extends keyof Parts>(at: Place, part: Part, row: Parts[Part][number]): void {
    const [startMs, key] = [at.window_start!, at.key!];
    if (this.wanted.has(startMs, key)) this.spill.add(startMs, key, [startMs, key, part, row]);
  }

  *cells(): Iterable<Parts & { startMs: number; key: string }> {
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const found = new CellMap((startMs, key) => ({ ...this.empty(), startMs, key }));
      this.spill.each(bucket, ([startMs, key, part, row]) =>
        found.at(startMs, key)[part]!.push(row),
      );
      yield* found.values();
    }
  }
}

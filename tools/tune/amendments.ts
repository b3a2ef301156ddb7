import { marksFor, outcomeInTime, type Revision } from '../../model/revisions.js';
import { IdSet } from '../../model/time/id-set.js';
import { windowFinder, type WindowSpec } from '../../model/time/windows.js';

/**
 * Finds the revisions that no delay or lateness would let a stream count. It forgets no id, since
 * a run calls such a revision too late once its window has expired, and waiting would not help.
 */
export class Amendments {
  private readonly findWindow;
  /** By the end of their window. */
  private readonly marks = new Map<number, IdSet>();

  constructor(window: WindowSpec) {
    this.findWindow = windowFinder(window);
  }

  /** True for a copy of an amendment too. Call it once for each event, in order. */
  amends(timeMs: number, id: string | null, revision: Revision): boolean {
    if (id === null) return false;
    const { endMs } = this.findWindow(timeMs);
    const marks = this.marks.get(endMs) ?? new IdSet();
    this.marks.set(endMs, marks);
    const outcome = outcomeInTime(revision, {
      has: (mark) => marks.has(mark, id),
      add: (mark) => marks.add(mark, id),
    });
    const amending = `amends ${marksFor(revision)[1]}`;
    if (outcome === 'amendment') marks.add(amending, id);
    return marks.has(amending, id);
  }
}

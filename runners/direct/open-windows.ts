import { fromJson, toJson } from '../coders.js';
import type { IntervalWindow, Window } from '../sdk.js';
import { intervalWindow } from '../step-context.js';
import type { StateEntry, StateWriter } from './state.js';

/** The state of one key in one window, from its first element until the window expires. */
export interface Cell {
  /** The key as text. */
  id: string;
  /** The key itself, where it is not text. */
  key?: unknown;
  /** Everything so far, or what came since the last pane if panes discard. */
  accumulator: unknown;
  /** Elements that no pane has reported. */
  pending: number;
  panes: number;
  /** Panes fired at or after the window's end. */
  settledPanes: number;
  /** When the pending elements fire by the clock; cleared by any pane. */
  dueMs: number | null;
  /** Whether it is listed in its window's `changed`. */
  isChanged: boolean;
}

type SavedCell = [
  startMs: number,
  accumulator: unknown,
  pending: number,
  panes: number,
  settledPanes: number,
  dueMs: number | null,
  key: unknown,
];

export class OpenWindow {
  readonly cells = new Map<string, Cell>();
  /** The cells that differ from the last checkpoint. */
  readonly changed: Cell[] = [];
  isSaved = false;
  /** Whether the watermark has reached the end. */
  hasEnded = false;

  constructor(
    readonly window: Window,
    readonly endMs: number,
  ) {}

  touch(cell: Cell): void {
    if (cell.isChanged) return;
    cell.isChanged = true;
    this.changed.push(cell);
  }
}

/** A grouping's windows, by their end, and their checkpoints. */
export class OpenWindows {
  /** Keys times windows. */
  cellCount = 0;
  private readonly byEnd = new Map<number, OpenWindow>();
  private readonly savedAndExpired: number[] = [];

  get(endMs: number): OpenWindow | undefined {
    return this.byEnd.get(endMs);
  }

  all(): Iterable<OpenWindow> {
    return this.byEnd.values();
  }

  open(window: Window, endMs: number): OpenWindow {
    const open = new OpenWindow(window, endMs);
    this.byEnd.set(endMs, open);
    return open;
  }

  add(open: OpenWindow, cell: Cell): void {
    open.cells.set(cell.id, cell);
    this.cellCount++;
  }

  expire(open: OpenWindow): void {
    this.byEnd.delete(open.endMs);
    this.cellCount -= open.cells.size;
    if (open.isSaved) this.savedAndExpired.push(open.endMs);
  }

  save(writer: StateWriter): void {
    for (const endMs of this.savedAndExpired.splice(0)) writer.drop(String(endMs));
    for (const open of this.byEnd.values()) {
      const startMs = (open.window as IntervalWindow).start.toNumber();
      for (const cell of open.changed.splice(0)) {
        cell.isChanged = false;
        const { id, accumulator, pending, panes, settledPanes, dueMs, key } = cell;
        const saved: SavedCell = [startMs, accumulator, pending, panes, settledPanes, dueMs, key];
        writer.put(String(open.endMs), id, toJson(saved));
      }
      open.isSaved = true;
    }
  }

  restore({ group, name: id, value }: StateEntry, restored: (saved: unknown) => unknown): void {
    const endMs = Number(group);
    const [startMs, saved, pending, panes, settledPanes, dueMs, key] = fromJson<SavedCell>(
      value as string,
    );
    const open = this.get(endMs) ?? this.open(intervalWindow(startMs, endMs), endMs);
    open.isSaved = true;
    const [accumulator, isChanged] = [restored(saved), false];
    this.add(open, { id, key, accumulator, pending, panes, settledPanes, dueMs, isChanged });
  }
}

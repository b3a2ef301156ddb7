import Long from 'long';
import { gridOf } from '../model/time/grid.js';
import { windowFinder, type Bounds, type WindowSpec } from '../model/time/windows.js';
import { expandInPlace, transform, type Transform } from './graph.js';
import {
  FixedWindowsPayload,
  globalWindows,
  IntervalWindowCoder,
  requireForSerialization,
  windowInto,
} from './sdk.js';
import type { IntervalWindow, PCollection, Window, WindowFn } from './sdk.js';
import { intervalWindow } from './step-context.js';
import { windowingStrategy, type Triggering } from './triggers.js';

/** A WindowFn that can do without the SDK's 64-bit timestamps. */
export interface MillisWindowFn {
  windowsAt(timeMs: number): Window[];
}

type Assigner = (timeMs: number) => IntervalWindow[];

/**
 * Fixed windows. The SDK's own misplace times before 1970, drop milliseconds from their proto and
 * know no time zones or months.
 */
export class FixedWindows implements WindowFn<IntervalWindow>, MillisWindowFn {
  /** Made on first use, since a closure cannot be sent to a worker. */
  private assigner: Assigner | undefined;

  /** `stretchMs` moves each window's end, and not the times that it takes. */
  constructor(
    readonly spec: WindowSpec,
    readonly stretchMs = 0,
  ) {}

  assignWindows(timestamp: Long): IntervalWindow[] {
    return this.windowsAt(timestamp.toNumber());
  }

  windowsAt(timeMs: number): IntervalWindow[] {
    this.assigner ??= assignerOf(this.spec, this.stretchMs);
    return this.assigner(timeMs);
  }

  windowCoder() {
    return IntervalWindowCoder.INSTANCE;
  }

  isMerging(): boolean {
    return false;
  }

  assignsToOneWindow(): boolean {
    return true;
  }

  /** Our worker assigns the windows; a runner reads this only to learn that they do not merge. */
  toProto() {
    const { sizeMs } = this.spec;
    const offsetMs = gridOf(this.spec).startOf(0) + (this.spec.offsetMs ?? 0);
    const span = (ms: number) => ({
      seconds: BigInt(Math.floor(ms / 1000)),
      nanos: (ms % 1000) * 1e6,
    });
    const offset = span(((offsetMs % sizeMs) + sizeMs) % sizeMs);
    return {
      urn: 'beam:window_fn:fixed_windows:v1',
      payload: FixedWindowsPayload.toBinary({ size: span(sizeMs), offset }),
    };
  }
}

requireForSerialization('latemark/windows', { FixedWindows });

function assignerOf(spec: WindowSpec, stretchMs: number): Assigner {
  const find = windowFinder(spec);
  const made = new WeakMap<Bounds, IntervalWindow[]>();
  let latest: { bounds: Bounds; windows: IntervalWindow[] } | undefined;
  return (timeMs) => {
    const bounds = find(timeMs);
    if (bounds === latest?.bounds) return latest.windows;
    const windows = made.get(bounds) ?? [intervalWindow(bounds.startMs, bounds.endMs + stretchMs)];
    made.set(bounds, windows);
    latest = { bounds, windows };
    return windows;
  };
}

export interface Windowing extends Triggering {
  window: WindowSpec;
  stretchMs?: number;
}

/** Beam's `windowInto`, with fixed windows and a whole windowing strategy. */
export function intoWindows<T>(
  { window, stretchMs, ...triggering }: Windowing,
  stepName = 'Window',
): Transform<PCollection<T>, PCollection<T>> {
  const windowFn = Object.assign(new FixedWindows(window, stretchMs), { beamName: 'Fixed' });
  return windowing(stepName, windowFn, triggering);
}

export function triggerGlobally<T>(
  triggering: Triggering,
): Transform<PCollection<T>, PCollection<T>> {
  return windowing('Window', globalWindows(), triggering);
}

function windowing<T, Kind extends Window>(
  stepName: string,
  windowFn: WindowFn<Kind>,
  triggering: Triggering,
): Transform<PCollection<T>, PCollection<T>> {
  return transform(stepName, (input, pipeline, self) => {
    const strategy = windowingStrategy(triggering, pipeline.defaultEnvironment);
    return expandInPlace(windowInto(windowFn, strategy), input, pipeline, self);
  });
}

import { byKind, finalAfterMs, hasResults } from '../../contract/contract.js';
import type { Consumer, Contract, WindowConsumer } from '../../contract/contract.js';
import { hasRevisions } from '../../contract/values.js';
import { rawInputAt, type EventBatch } from '../../formats/events/event.js';
import { EventParser } from '../../formats/events/parser.js';
import type { Projection } from '../../formats/events/projection.js';
import { Selector } from '../../formats/events/selector.js';
import { forEachSelected, isKeyed } from '../../formats/events/single-events.js';
import type { ParsedEvent, Selected } from '../../formats/events/single-events.js';
import { DAY_MS } from '../../model/time/duration.js';
import { meanLengthMs } from '../../model/time/grid.js';
import type { AbsencePoint } from '../tune/absence-trial.js';
import { Distribution } from '../tune/distribution.js';
import { tuneEventOf, type Batches } from '../tune/input-feed.js';
import { settingOf, startSweep } from '../tune/sweep.js';
import type { WindowPoint } from '../tune/window-sweep.js';
import { StateMeter, type MeasureState } from './measure-state.js';
import { RowSizer, type Growing } from './row-sizes.js';
import { bytesPerDay, sum, type Volume } from './volume.js';

/** Heap bytes on the direct runner, rounded from what `bench/state-size.js` measures. */
const HEAP = { window: 220, measure: 22, id: 24, watchedKey: 800 };
/** As on a cluster: one every 10 s. */
const HEALTH_SAMPLES_PER_DAY = 8640;

/** What the sample's stream would cost if it went on at the same rate. */
export interface Estimate {
  sample_events: number;
  events_per_day: number;
  too_late_share: number;
  /** Keys times windows, or the keys of an absence consumer. */
  open_windows: number;
  memory_bytes: number;
  /** The part of that memory which each `distinct` and percentile takes. */
  measure_state: MeasureState[];
  rows_per_day: number;
  stored_bytes_per_day: { rows: number; ledger: number; dead_letters: number };
}

/** What a consumer writes. Its ledger is there even if the contract turns that off. */
export interface Usage extends Record<Growing, Volume> {
  consumer: Consumer;
}

export interface Measured {
  figures: Estimate;
  usage: Usage;
}

/** One consumer's view of the sample. */
class SampleMeter {
  private readonly selector;
  private readonly sweep;
  private readonly sizer;
  private readonly states;
  private readonly offsets = new Distribution();
  private readonly characters = { key: 0, id: 0 };
  private firstMs: number | undefined;
  private received = 0;
  private amendments = 0;

  constructor(
    private readonly contract: Contract,
    private readonly consumer: Consumer,
  ) {
    this.selector = new Selector(contract, consumer);
    this.sweep = startSweep(
      consumer,
      [settingOf(consumer)],
      [{ onAmendment: () => void this.amendments++ }],
    );
    this.sizer = new RowSizer(contract, consumer);
    this.states = hasResults(consumer) ? StateMeter.allOf(consumer) : [];
  }

  add(batch: EventBatch, projection: Projection): void {
    this.received += batch.length;
    forEachSelected(this.selector.select(batch), projection, (selected, parsed, row) => {
      this.sizer.add(parsed, selected, () => rawInputAt(batch, row));
      this.measure(parsed, selected);
    });
  }

  private measure(parsed: ParsedEvent, selected: Selected): void {
    const event = tuneEventOf(parsed, selected, hasRevisions(this.contract, this.consumer));
    if (event) this.sweep.add(event);
    if (isKeyed(selected)) for (const state of this.states) state.add(selected);
    if (event?.key == null) return;
    this.offsets.add(event.timeMs - (this.firstMs ??= event.timeMs));
    this.characters.key += event.key.length;
    this.characters.id += event.id?.length ?? 0;
  }

  finish(): Measured | null {
    const { contract, consumer, offsets, characters } = this;
    const events = offsets.count;
    // A few stragglers from long before must not stretch the period.
    const spanMs = ((offsets.percentile(99) ?? 0) - (offsets.percentile(1) ?? 0)) / 0.98;
    if (spanMs === 0) return null;
    const point = this.sweep.finish()[0]!;
    const perDay = (count: number) => Math.round((count * DAY_MS) / spanMs);
    const lengths = { key: characters.key / events, id: characters.id / events };
    const { openWindows, memory, rows } = byKind<Cost>(consumer, {
      window: (windowed) =>
        windowCost(windowed, point as WindowPoint, { events, spanMs, ...lengths }),
      absence: () => absenceCost(point as AbsencePoint),
    });
    const sizes = this.sizer.finish();
    const diverted = this.amendments + (consumer.tooLate === 'drop' ? 0 : point.too_late);
    const usage = {
      consumer,
      rows: { rowsPerDay: perDay(rows), columns: sizes.rows },
      ledger: { rowsPerDay: perDay(this.received), columns: sizes.ledger },
      deadLetters: { rowsPerDay: perDay(diverted), columns: sizes.deadLetters },
      health: { rowsPerDay: HEALTH_SAMPLES_PER_DAY, columns: sizes.health },
    };
    const stored = (volume: Volume) => Math.round(bytesPerDay(volume));
    const states = this.states.map((state) => state.finish(spanMs));
    const figures = {
      sample_events: events,
      events_per_day: perDay(events),
      too_late_share: point.too_late / events,
      open_windows: openWindows,
      memory_bytes: Math.round(memory + sum(states.map((state) => state.memory_bytes))),
      measure_state: states,
      rows_per_day: perDay(rows),
      stored_bytes_per_day: {
        rows: stored(usage.rows),
        ledger: contract.ledger ? stored(usage.ledger) : 0,
        dead_letters: stored(usage.deadLetters),
      },
    };
    return { figures, usage };
  }
}

/** For each consumer; null where the sample holds too few of its events to show a rate. */
export async function estimate(contract: Contract, consumers: Consumer[], sample: Batches) {
  const gauges = consumers.map((consumer) => new SampleMeter(contract, consumer));
  const parser = new EventParser(contract);
  for await (const input of sample) {
    const batch = parser.parse(input);
    for (const gauge of gauges) gauge.add(batch, parser.projection);
  }
  return gauges.map((gauge) => gauge.finish());
}

type Stream = Record<'events' | 'spanMs' | 'key' | 'id', number>;

type Cost = Record<'openWindows' | 'memory' | 'rows', number>;

function absenceCost({ peak_open_windows: openWindows, alerts }: AbsencePoint): Cost {
  // Most alerts have two versions.
  const rows = 2 * alerts;
  return { openWindows, memory: openWindows * HEAP.watchedKey, rows };
}

function windowCost(consumer: WindowConsumer, point: WindowPoint, stream: Stream) {
  const { window, allowedLatenessMs, early, late, measures } = consumer;
  const lifeMs = window.sizeMs + finalAfterMs(consumer);
  const keys = point.windows / Math.ceil(stream.spanMs / meanLengthMs(window));
  // A sample shorter than a window's life never reaches the peak.
  const projected = stream.spanMs < lifeMs ? Math.ceil(keys * windowsPerKey(consumer)) : 0;
  const openWindows = Math.max(point.peak_open_windows, projected);
  const ids = stream.id > 0 ? (stream.events / stream.spanMs) * lifeMs : 0;
  const memory =
    openWindows * (HEAP.window + HEAP.measure * measures.length) +
    ids * (HEAP.id + 1.5 * (stream.key + stream.id));
  const firings = (rule: WindowConsumer['early'], events: number, duringMs: number) => {
    if (!rule) return 0;
    if ('events' in rule) return events / rule.events;
    return Math.min(events, (point.windows * duringMs) / rule.afterMs);
  };
  const rows =
    point.windows * (allowedLatenessMs > 0 ? 2 : 1) +
    firings(early, point.first_pane_events, window.sizeMs) +
    firings(late, point.late_accepted, allowedLatenessMs);
  return { openWindows, memory, rows };
}

export function windowsPerKey(consumer: WindowConsumer): number {
  return 1 + Math.ceil(finalAfterMs(consumer) / consumer.window.sizeMs);
}

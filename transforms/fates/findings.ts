import { measuresOf } from '../../contract/contract.js';
import { valueNamesOf } from '../../contract/values.js';
import type { Projection } from '../../formats/events/projection.js';
import type { Selection } from '../../formats/events/selector.js';
import { NO_CODE } from '../../formats/dictionary.js';
import type { Spans } from '../../formats/spans.js';
import { decimalAt } from '../../model/decimal-column.js';
import { FATES, type Fate } from '../../model/fates.js';
import { inputsOf } from '../../model/measures/measures.js';
import { ROUTES, type Route } from '../../model/time/expiry.js';
import type { Bounds } from '../../model/time/windows.js';
import { ALL_NULL, type LedgerBatch, type TextColumn } from '../../store/ledger-batch.js';
import { originOf, type ConsumerConfig } from '../consumer/counters.js';
import type { Fates } from './outcome.js';

const COUNTED = FATES.indexOf('counted');
const PROVISIONAL = ROUTES.indexOf('provisional_window');

/** The columns of a batch's ledger entries that are found as its events take their turns. */
export class Findings {
  readonly clocksMs: Float64Array;
  readonly watermarksMs: Float64Array;
  readonly holders: (string | null)[] | null;
  private readonly windowStartsMs: Float64Array;
  private readonly windowEndsMs: Float64Array;
  private readonly fates: Int32Array;
  private readonly routes: Int32Array;

  constructor(readonly selection: Selection) {
    const { length, partitions } = selection.events;
    const nulls = () => new Float64Array(length).fill(NaN);
    this.clocksMs = nulls();
    this.watermarksMs = nulls();
    this.holders = partitions && new Array<string | null>(length).fill(null);
    this.windowStartsMs = nulls();
    this.windowEndsMs = nulls();
    this.fates = new Int32Array(length).fill(COUNTED);
    this.routes = new Int32Array(length).fill(PROVISIONAL);
  }

  skip(row: number): void {
    this.fates[row] = FATES.indexOf(this.selection.rejections.has(row) ? 'rejected' : 'filtered');
    this.routes[row] = NO_CODE;
    this.watermarksMs[row] = NaN;
    if (this.holders) this.holders[row] = null;
  }

  note(row: number, window: Bounds, route: Route, fate: Fate): void {
    this.windowStartsMs[row] = window.startMs;
    this.windowEndsMs[row] = window.endMs;
    if (route !== 'provisional_window') this.routes[row] = ROUTES.indexOf(route);
    if (fate !== 'counted') this.fates[row] = FATES.indexOf(fate);
  }

  finish(config: ConsumerConfig, projection: Projection): Fates {
    let emptyMeasures = 0;
    const measured = inputsOf(measuresOf(config.consumer)).length;
    for (const column of this.selection.values.slice(0, measured)) {
      for (let row = 0; row < this.fates.length; row++) {
        if (!Number.isNaN(column.small[row]) || this.fates[row] !== COUNTED) continue;
        if (decimalAt(column, row) === null) emptyMeasures++;
      }
    }
    const { fates, routes, watermarksMs } = this;
    const { timesMs } = this.selection.events;
    const entries = config.contract.ledger ? this.entries(config, projection) : null;
    return { fates, routes, timesMs, watermarksMs, entries, emptyMeasures };
  }

  private entries(config: ConsumerConfig, { at }: Projection): LedgerBatch {
    const { events, keys, values } = this.selection;
    const { bytes, fields, positions } = events;
    const hasLines = positions instanceof Float64Array;
    const unlessEmpty = (spans: Spans | undefined): TextColumn =>
      spans ? { bytes, spans: withoutEmpty(spans) } : ALL_NULL;
    return {
      origin: originOf(config),
      length: events.length,
      numbers: {
        ordinal: new Float64Array(0),
        event_time: events.timesMs,
        arrival_time: events.arrivalsMs,
        window_start: this.windowStartsMs,
        window_end: this.windowEndsMs,
        clock: this.clocksMs,
        watermark: this.watermarksMs,
      },
      texts: {
        source: events.sources ?? [events.source],
        position: hasLines ? ALL_NULL : positions.map(String),
        id: { bytes, spans: events.ids },
        key: keys,
        partition: events.partitions ?? ALL_NULL,
        sequence: unlessEmpty(fields[at.sequence]),
        parent: unlessEmpty(fields[at.parent]),
        measure_values: ALL_NULL,
        held_by: this.holders ?? ALL_NULL,
        fate: { codes: this.fates, names: FATES },
        route: { codes: this.routes, names: ROUTES },
      },
      lines: hasLines ? positions : null,
      measured: { fields: valueNamesOf(config.contract, config.consumer), values },
    };
  }
}

function withoutEmpty(spans: Spans): Spans {
  const kept = spans.slice();
  for (let at = 0; at < kept.length; at += 2) {
    if (kept[at] === kept[at + 1]) kept[at] = kept[at + 1] = 0;
  }
  return kept;
}

import { byKind, type Consumer, type Contract } from '../../contract/contract.js';
import { valueNamesOf } from '../../contract/values.js';
import type { RawInput } from '../../formats/events/event.js';
import { jsonPayload } from '../../formats/events/payload.js';
import { isKeyed, type ParsedEvent, type Selected } from '../../formats/events/single-events.js';
import type { Route } from '../../model/time/expiry.js';
import { ALERT_VERSIONS } from '../../store/alerts.js';
import { newId } from '../../store/identity.js';
import { valuesWriter } from '../../store/measure-values.js';
import { panesTable } from '../../store/panes.js';
import type { Row } from '../../store/relation.js';
import { DEAD_LETTERS, HEALTH_SAMPLES, inputId, LEDGER } from '../../store/tables.js';
import { meanColumnBytes, type ColumnBytes } from './volume.js';

/** Enough for a mean, however long the sample is. */
const ROWS_SIZED = 10_000;
const USUAL_ROUTE: Route = 'provisional_window';
const NO_WINDOW = { key: null, window_start: null, window_end: null, watermark: null, route: null };

/** The tables that grow with a consumer's stream. `rows` are its panes or its alerts. */
export type Growing = 'rows' | 'ledger' | 'deadLetters' | 'health';

/** Sizes a consumer's rows by the values that the first events of a sample would give them. */
export class RowSizer {
  private readonly writeValues;
  private readonly origin;
  private readonly entries: Row[] = [];
  private readonly letters: Row[] = [];

  constructor(
    private readonly contract: Contract,
    private readonly consumer: Consumer,
  ) {
    this.writeValues = valuesWriter(valueNamesOf(contract, consumer));
    this.origin = { consumer: consumer.name, lineage_id: newId(), run_id: newId() };
  }

  add(parsed: ParsedEvent, selected: Selected, raw: () => RawInput): void {
    if (this.entries.length < ROWS_SIZED) this.entries.push(this.entryOf(parsed, selected));
    if (this.letters.length >= ROWS_SIZED || !isKeyed(selected)) return;
    this.letters.push({
      ...this.entryOf(parsed, selected),
      input_id: inputId(this.origin.run_id, parsed.source, parsed.position),
      payload: jsonPayload(raw(), this.contract.events),
    });
  }

  finish(): Record<Growing, ColumnBytes> {
    const { consumer, origin, entries, letters } = this;
    const keyed = (labels: Row) => letters.map(({ key = null }) => ({ ...origin, key, ...labels }));
    const pane = { timing: 'ON_TIME', status: 'final', repair_id: null };
    return {
      rows: byKind(consumer, {
        window: (it) => meanColumnBytes(panesTable(it), keyed({ ...pane, mode: it.mode })),
        absence: () => meanColumnBytes(ALERT_VERSIONS, keyed({ state: 'resolved' })),
      }),
      ledger: meanColumnBytes(LEDGER, entries),
      deadLetters: meanColumnBytes(DEAD_LETTERS, letters),
      health: meanColumnBytes(HEALTH_SAMPLES, [
        { ...origin, reporter: origin.run_id, state: 'running' },
      ]),
    };
  }

  private entryOf(parsed: ParsedEvent, selected: Selected): Row {
    const { partition, sequence, parent } = parsed;
    const read = {
      ...this.origin,
      source: parsed.source,
      position: String(parsed.position),
      id: parsed.id,
      event_time: parsed.timeMs,
      arrival_time: parsed.arrivalMs,
      partition,
      sequence,
      parent,
    };
    if (!isKeyed(selected)) {
      const fate = selected === 'filtered' ? selected : 'rejected';
      return { ...read, ...NO_WINDOW, measure_values: null, held_by: null, fate };
    }
    return {
      ...read,
      key: selected.key,
      measure_values: this.writeValues(selected.values),
      held_by: partition,
      fate: 'counted',
      route: USUAL_ROUTE,
    };
  }
}

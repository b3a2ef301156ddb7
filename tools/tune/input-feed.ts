import type { Consumer, Contract } from '../../contract/contract.js';
import { hasRevisions } from '../../contract/values.js';
import { EventParser } from '../../formats/events/parser.js';
import { Selector } from '../../formats/events/selector.js';
import { forEachSelected, isKeyed } from '../../formats/events/single-events.js';
import type { ParsedEvent, Selected } from '../../formats/events/single-events.js';
import type { InputBatch, Rejection } from '../../formats/input.js';
import { revisionIn } from '../../model/revisions.js';
import type { Feed, TuneEvent } from './replay.js';

export type Batches = AsyncIterable<InputBatch> | Iterable<InputBatch>;
type OnRejected = (rejection: Rejection, parsed: ParsedEvent) => void;

/** Undefined for an input whose time was not accepted, which moves nothing. */
export function tuneEventOf(
  parsed: ParsedEvent,
  selected: Selected,
  isRevised: boolean,
): TuneEvent | undefined {
  const { timeMs, arrivalMs, partition, id } = parsed;
  const key = isKeyed(selected) ? selected.key : null;
  if (timeMs === null) return undefined;
  const revision = isRevised && isKeyed(selected) ? revisionIn(selected.values) : undefined;
  return { timeMs, arrivalMs, partition: partition ?? '', key, id, revision };
}

/** The events in some input, parsed and selected as a run would. */
export function inputFeed(
  contract: Contract,
  consumer: Consumer,
  read: () => Batches,
  onRejected?: OnRejected,
): Feed {
  const selector = new Selector(contract, consumer);
  const isRevised = hasRevisions(contract, consumer);
  return async (take) => {
    const parser = new EventParser(contract);
    const emit = (selected: Selected, parsed: ParsedEvent) => {
      if (selected !== 'filtered' && !isKeyed(selected)) onRejected?.(selected, parsed);
      const event = tuneEventOf(parsed, selected, isRevised);
      if (event) take(event);
    };
    for await (const batch of read()) {
      forEachSelected(selector.select(parser.parse(batch)), parser.projection, emit);
    }
  };
}

/** Judges only the events in `[fromMs, toMs)`. The others still move the watermark. */
export function within(feed: Feed, fromMs = -Infinity, toMs = Infinity): Feed {
  const isInside = ({ timeMs }: TuneEvent) => timeMs >= fromMs && timeMs < toMs;
  return (take) => feed((event) => take(isInside(event) ? event : { ...event, key: null }));
}

import type { Consumer, Contract } from '../../contract/contract.js';
import type { ParsedEvent } from '../../formats/events/event.js';
import { EventParser } from '../../formats/events/parser.js';
import type { InputBatch, Rejection } from '../../formats/input.js';
import { selector } from '../../transforms/consumer/select.js';
import type { Feed, TuneEvent } from './replay.js';

export type Batches = AsyncIterable<InputBatch> | Iterable<InputBatch>;
type OnRejected = (rejection: Rejection, parsed: ParsedEvent) => void;

/** Gives an event as the consumer sees it, or undefined if its time was not accepted. */
export function eventReader(contract: Contract, consumer: Consumer, onRejected?: OnRejected) {
  const choose = selector(contract, consumer);
  return (parsed: ParsedEvent): TuneEvent | undefined => {
    const { timeMs, arrivalMs, partition, id } = parsed;
    const chosen = parsed.rejection ?? choose(parsed);
    let key: string | null = null;
    if (chosen !== 'filtered') {
      if ('key' in chosen) key = chosen.key;
      else onRejected?.(chosen, parsed);
    }
    return timeMs === null ? undefined : { timeMs, arrivalMs, partition, key, id };
  };
}

/** The events in some input, parsed and selected as a run would. */
export function inputFeed(
  contract: Contract,
  consumer: Consumer,
  read: () => Batches,
  onRejected?: OnRejected,
): Feed {
  const eventOf = eventReader(contract, consumer, onRejected);
  return async (take) => {
    const parser = new EventParser(contract);
    const emit = (parsed: ParsedEvent) => {
      const event = eventOf(parsed);
      if (event) take(event);
    };
    for await (const batch of read()) parser.parse(batch, emit);
  };
}

/** Judges only the events in `[fromMs, toMs)`. The others still move the watermark. */
export function within(feed: Feed, fromMs = -Infinity, toMs = Infinity): Feed {
  const isInside = ({ timeMs }: TuneEvent) => timeMs >= fromMs && timeMs < toMs;
  return (take) => feed((event) => take(isInside(event) ? event : { ...event, key: null }));
}

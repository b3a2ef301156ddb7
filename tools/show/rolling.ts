import { hasResults, type WindowConsumer } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import type { StoredConsumer } from '../../store/catalog.js';
import { rollingQuery } from '../../store/rolling-query.js';
import { rollingView } from '../../store/rolling-view.js';
import type { Store } from '../../store/store.js';
import type { ReportFilter, Section } from '../report.js';
import { ofMeasures } from './measures.js';

const LABELS = ['key', 'span', 'window_start', 'window_end', 'status'];

/** Each consumer's sliding windows, one span after another. */
export function rolling(store: Store, stored: StoredConsumer[], filter: ReportFilter): Section[] {
  const consumers = stored.map(({ consumer }) => consumer).filter(hasResults);
  const spansOf = ({ rolling = [] }: WindowConsumer) =>
    rolling.filter(({ span }) => span === (filter.span ?? span));
  const shown = consumers.filter((consumer) => spansOf(consumer).length > 0);
  if (shown.length === 0) throw lacksSpan(consumers, filter);
  async function* pages(consumer: WindowConsumer) {
    for (const span of spansOf(consumer))
      yield* store.query(rollingQuery(store.dialect, consumer, span, filter));
  }
  return shown.map((consumer) =>
    ofMeasures(consumer, {
      columns: rollingView(consumer).columns,
      brief: [...LABELS, ...consumer.measures.map(({ name }) => name), 'unrepaired'],
      pages: pages(consumer),
    }),
  );
}

function lacksSpan(consumers: WindowConsumer[], { consumer, span }: ReportFilter): UsageError {
  const spans = new Set(consumers.flatMap(({ rolling = [] }) => rolling.map((one) => one.span)));
  const lacks = consumer === undefined ? 'No consumer has' : `${consumer} does not have`;
  return new UsageError(
    spans.size > 0
      ? `${lacks} the span ${span}. Choose from ${[...spans].join(', ')}.`
      : `${lacks} rolling spans. Add some to the contract, such as rolling: [1h, 1d], and run it again. They cover the past windows too.`,
  );
}

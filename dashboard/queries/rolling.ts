import { findNamed } from '../../contract/suggest.js';
import { merges } from '../../model/measures/measures.js';
import { startOfNeighbour } from '../../model/time/numbering.js';
import { windowFinder } from '../../model/time/windows.js';
import type { Row } from '../../store/relation.js';
import { rollingQuery } from '../../store/rolling-query.js';
import type { Bar, Results } from './answers.js';
import { findRange } from './range.js';
import { measured, noResults, withTextValue, type ResultsRequest } from './results.js';
import { queryRows, type ConsumerScope } from './scope.js';

type RollingRow = Omit<Bar, 'value' | 'span_start'> & Row;

/** For each window of the range, a measure over the span that ends with it. */
export async function readRolling(
  scope: ConsumerScope,
  request: ResultsRequest & { span: string },
): Promise<Results<Bar>> {
  const [consumer, measure] = measured(scope, request.measure);
  const spans = (consumer.rolling ?? []).map((one) => ({ ...one, name: one.span }));
  const span = findNamed(spans, request.span, `${consumer.name} has no span`);
  const range = await findRange(scope, consumer, request);
  if (!range) return noResults(measure, request);

  const spanStart = (lastMs: number) => startOfNeighbour(consumer.window, lastMs, 1 - span.windows);
  const query = rollingQuery(scope.store.dialect, { ...consumer, measures: [measure] }, span, {
    key: request.key,
    isTotal: request.key === undefined,
    fromMs: spanStart(range.firstMs),
    toMs: spanStart(range.lastMs) + 1,
  });
  const find = windowFinder(consumer.window);
  const windows = (await queryRows<RollingRow>(scope.store, query)).map((row) =>
    withTextValue({
      window_start: find(row.window_end - 1).startMs,
      window_end: row.window_end,
      span_start: row.window_start,
      value: row[measure.name] as string | number | null,
      status: row.status,
      unrepaired: row.unrepaired,
    }),
  );
  const { hasEarlier, hasLater } = range;
  return { windows, merges: merges(measure), hasEarlier, hasLater };
}

import type { WindowConsumer } from '../../contract/contract.js';
import { merges } from '../../model/measures/measures.js';
import { orderColumns } from '../../store/panes.js';
import { without, type Row } from '../../store/relation.js';
import type { Section } from '../report.js';

/** A consumer's numbers as people see them. */
export function ofMeasures({ name, measures }: WindowConsumer, section: Section): Section {
  const internal = orderColumns(measures)
    .flatMap((column) => [column, `old_${column}`])
    .filter((column) => section.columns[column] === 'STRING?');
  async function* pages(): AsyncIterable<Row[]> {
    for await (const page of section.pages) {
      for (const column of internal) for (const row of page) delete row[column];
      yield page;
    }
  }
  return {
    ...section,
    title: name,
    columns: without(section.columns, ...internal),
    unavailable: measures.filter((measure) => !merges(measure)).map(({ name }) => name),
    pages: pages(),
  };
}

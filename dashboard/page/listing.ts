import type { LateEvent, Listing } from '../queries/answers.js';
import { choose, param } from './address.js';
import { h, type Child } from './dom.js';
import { count, visible } from './format.js';
import { heading, note, table, type Column } from './widgets.js';

export const PAGE_ROWS = 50;
const MAX_ROWS = 1000;

interface Panel<Row> {
  title: string;
  about: string;
  whenNone: string;
  listing: Listing<Row>;
  columns: (Column<Row> | false)[];
}

export function listingPanel<Row>({ title, about, whenNone, listing, columns }: Panel<Row>): Child {
  const { rows, total } = listing;
  const head = heading([title, ' ', h('span', { class: 'quiet' }, count(total))], note(about));
  if (total === 0) return [head, note(param('search') ? 'Nothing matches the search.' : whenNone)];
  const more = () => choose({ limit: Math.min(rows.length * 4, MAX_ROWS) });
  return [
    head,
    table(title, columns, rows),
    rows.length < total &&
      note(
        `The newest ${count(rows.length)} of ${count(total)}. `,
        rows.length < MAX_ROWS
          ? h('button', { class: 'link', onclick: more, 'data-id': 'more' }, 'Show more')
          : 'Search to find the others.',
      ),
  ];
}

export function payloadCell({ input_id: id, payload }: Pick<LateEvent, 'input_id' | 'payload'>) {
  if (payload === null) return note('Not kept');
  const summary = h('summary', { 'data-id': `summary ${id}` }, h('code', {}, visible(payload)));
  return h('details', { class: 'payload', 'data-id': id }, summary);
}

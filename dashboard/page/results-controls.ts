import type { WindowConsumer } from '../../contract/contract.js';
import { lengthText } from '../../model/time/grid.js';
import type { Bar, Results } from '../queries/answers.js';
import { choose, param, type Params } from './address.js';
import { div, h, Region } from './dom.js';
import { field, Picker, setInput } from './widgets.js';

const WINDOW_COUNTS = ['12', '24', '96', '240', '480'];

/** The bar above the chart: measure, span, key and range. */
export function resultsControls() {
  const measures = new Picker('Measure', (measure) => choose({ measure }));
  const spans = new Picker('Span', (span) => choose({ span: span || undefined }));
  const counts = new Picker('Windows', (windows) => choose({ windows: windows || undefined }));
  const suggestions = new Region(h('datalist', { id: 'keys' }));
  const key = h('input', { type: 'search', list: 'keys', placeholder: 'All keys, in total' });
  key.addEventListener('change', () => choose({ key: key.value || undefined, detail: undefined }));
  const keyField = field('Key', key);

  const move = (to: Params) =>
    choose({ before: undefined, after: undefined, window: undefined, ...to });
  const until = h('input', { type: 'datetime-local' });
  until.addEventListener('change', () => move({ before: until.valueAsNumber || undefined }));
  let bounds: { before?: string | number; after?: string | number } = {};
  const earlier = h('button', { onclick: () => move({ before: bounds.before }) }, '‹ Earlier');
  const later = h('button', { onclick: () => move({ after: bounds.after }) }, 'Later ›');
  const newest = h('button', { onclick: () => move({}) }, 'Newest');

  return {
    element: div(
      'controls',
      [
        measures.element,
        spans.element,
        keyField,
        suggestions.element,
        h('span', { class: 'spacer' }),
      ],
      [counts.element, field('Until (UTC)', until)],
      div('buttons', earlier, later, newest),
    ),
    show(consumer: WindowConsumer, measure: string, results: Results<Bar>) {
      const { windows, hasEarlier, hasLater } = results;
      const rolling = (consumer.rolling ?? []).map(({ span }): [string, string] => [
        span,
        `Rolling ${span}`,
      ]);
      spans.element.hidden = rolling.length === 0;
      spans.show([['', `Each ${lengthText(consumer.window)}`], ...rolling], param('span') ?? '');
      const names = consumer.measures.map(({ name }) => name);
      measures.show(names, measure);
      counts.show([['', 'Auto'], ...WINDOW_COUNTS], param('windows') ?? '');
      keyField.hidden = consumer.key.length === 0;
      setInput(key, param('key') ?? '');
      const [before, after] = [param('before'), param('after')];
      setInput(until, before ? new Date(Number(before)).toISOString().slice(0, 16) : '');
      bounds = {
        before: windows[0]?.window_start ?? after,
        after: windows.at(-1)?.window_end ?? before,
      };
      earlier.disabled = !hasEarlier || bounds.before === undefined;
      later.disabled = !hasLater || bounds.after === undefined;
      newest.disabled = (before ?? after) === undefined;
    },
    suggest(keys: string[]) {
      suggestions.show(keys, () => keys.map((value) => h('option', { value })));
    },
  };
}

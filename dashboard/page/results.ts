import type { WindowConsumer } from '../../contract/contract.js';
import type { Status } from '../../model/labels.js';
import type { Results, WindowValue } from '../queries/answers.js';
import { addressOf, choose, param } from './address.js';
import { Chart } from './chart.js';
import { div, h, Region, type Child } from './dom.js';
import { aligned, count, duration, plural, visible, windowName } from './format.js';
import type { Page } from './page.js';
import { resultsPlot } from './results-chart.js';
import { resultsControls } from './results-controls.js';
import { badge, MEANINGS } from './status.js';
import { card, code, empty, heading, note, revealChosen, table } from './widgets.js';
import { windowDetail } from './window-detail.js';

const chooseWindow = ({ window_start }: WindowValue) => choose({ window: window_start });

export function resultsPage(): Page {
  const controls = resultsControls();
  const chart = new Chart('tall', 'A bar for each window. Arrow keys choose a window.');
  const panel = () => new Region(card());
  const [title, legend, notice] = [new Region(), new Region(), panel()];
  const list = panel();
  const detail = windowDetail((keys) => controls.suggest(keys));
  const body = div(
    'stack',
    card(title.element, chart.element, legend.element),
    div('drill', list.element, detail.elements),
  );
  let revealedMs: number | undefined;
  let windows: WindowValue[] = [];
  chart.element.tabIndex = 0;
  chart.element.setAttribute('role', 'application');
  chart.element.addEventListener('keydown', (event) => {
    const at = windows.indexOf(chosenOf(windows)!);
    const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: windows.length - 1 };
    const next = windows[moves[event.key as keyof typeof moves]];
    if (!next) return;
    event.preventDefault();
    chooseWindow(next);
  });
  const showNotice = (data: unknown, render?: () => Child) => {
    [body.hidden, notice.element.hidden] = [render !== undefined, render === undefined];
    if (render) notice.show(data, render);
  };

  return {
    element: div('stack', controls.element, notice.element, body),
    async update({ definition: consumer, watermarkMs }, get) {
      controls.element.hidden = consumer.kind !== 'window';
      if (consumer.kind !== 'window') return showNotice(consumer, () => noWindows(consumer.name));
      const [key, measure] = [param('key'), param('measure') ?? consumer.measures[0]!.name];
      const range = { windows: param('windows'), before: param('before'), after: param('after') };
      const results = await get<Results>('results', { measure, key, ...range });
      ({ windows } = results);
      controls.show(consumer, measure, results);
      const chosen = chosenOf(windows);
      const state = [consumer, measure, key, windows, chosen];
      if (!chosen) return showNotice([state, range], () => noResults(consumer, key));
      showNotice(state);
      title.show([consumer, measure, key], () => titleOf(consumer, measure, key));
      legend.show(windows, () => legendOf(windows));
      list.show(state, () => windowsPanel(consumer, measure, windows, chosen));
      if (chosen.window_start !== revealedMs) revealChosen(list.element);
      revealedMs = chosen.window_start;
      const bars = { windows, chosen, watermarkMs, spec: consumer.window };
      chart.show(bars, () => resultsPlot(bars, chooseWindow));

      await detail.update({ consumer, measure, window: chosen }, get);
    },
  };
}

function chosenOf(windows: WindowValue[]): WindowValue | undefined {
  return (
    windows.find(({ window_start }) => String(window_start) === param('window')) ?? windows.at(-1)
  );
}

function titleOf(consumer: WindowConsumer, measure: string, key?: string): Child {
  const { window, watermark, allowedLatenessMs, tooLate } = consumer;
  const field = consumer.key.join(' and ');
  const scope = key === undefined ? field && `, all keys` : `, ${field} ${visible(key)}`;
  const rules = [
    `${duration(window.sizeMs)} windows in ${window.timeZone ?? 'UTC'}`,
    `delay ${duration(watermark.delayMs)}`,
    `allowed lateness ${duration(allowedLatenessMs)}`,
    `too late: ${tooLate}`,
  ];
  return heading([measure, h('span', { class: 'quiet' }, scope)], note(rules.join(' · ')));
}

function legendOf(windows: WindowValue[]): Child {
  const entry = (mark: Child, total: number) => h('li', {}, mark, h('b', {}, count(total)));
  const statuses = (Object.keys(MEANINGS) as Status[]).map((status) =>
    entry(badge(status), windows.filter((window) => window.status === status).length),
  );
  const lacking = windows.filter(({ unrepaired }) => unrepaired > 0).length;
  const mark = h('span', {}, h('span', { class: 'unrepaired' }, '▲ '), 'with events to repair');
  return h('ul', { class: 'legend' }, statuses, lacking > 0 && entry(mark, lacking));
}

function windowsPanel(
  consumer: WindowConsumer,
  measure: string,
  windows: WindowValue[],
  chosen: WindowValue,
): Child {
  const name = (one: WindowValue) =>
    windowName(one.window_start, one.window_end, consumer.window.timeZone);
  const format = aligned(windows);
  return [
    heading('Windows', note(plural(windows.length, 'window'))),
    table(
      'Windows',
      [
        { title: 'Window', cell: name },
        { title: measure, isNumber: true, cell: ({ value }) => format(value) },
        { title: 'Status', cell: ({ status, unrepaired }) => badge(status, unrepaired) },
      ],
      windows.toReversed(),
      {
        id: ({ window_start }) => String(window_start),
        chosen: String(chosen.window_start),
        choose: chooseWindow,
      },
    ),
  ];
}

function noWindows(consumer: string): Child {
  const link = h('a', { href: addressOf('late', { consumer }) }, 'Late events and alerts');
  return empty(`${consumer} watches for silence, so it has no totals.`, 'See ', link, '.');
}

function noResults({ name, early }: WindowConsumer, key?: string): Child {
  if (key !== undefined || (param('before') ?? param('after'))) {
    const what = key === undefined ? 'results' : `results for the key ${visible(key)}`;
    const reset = h('a', { href: addressOf('results', { consumer: name }) }, 'Show the newest');
    return empty(`There are no ${what} in this range.`, reset);
  }
  const health = h('a', { href: addressOf('health', { consumer: name }) }, 'Health');
  return empty(
    `${name} has no results yet.`,
    ['A window reports when the watermark passes its end. ', health, ' shows what holds it back.'],
    !early && [' For a provisional number sooner, set ', code('earlyEvery'), '.'],
  );
}

import type { WindowConsumer } from '../../contract/contract.js';
import type { Status } from '../../model/labels.js';
import { lengthText } from '../../model/time/grid.js';
import type { Bar, Results, WindowValue } from '../queries/answers.js';
import { addressOf, choose, param } from './address.js';
import { Chart } from './chart.js';
import { div, h, Region, type Child } from './dom.js';
import { aligned, barName, count, duration, plural, visible } from './format.js';
import type { Page } from './page.js';
import { resultsPlot } from './results-chart.js';
import { resultsControls } from './results-controls.js';
import { badge, MEANINGS } from './status.js';
import { card, code, empty, heading, note, revealChosen, table } from './widgets.js';
import { windowDetail } from './window-detail.js';

const chooseWindow = ({ window_start }: Bar) => choose({ window: window_start });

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
  let windows: Bar[] = [];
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
      const span = consumer.rolling?.find((one) => one.span === param('span'))?.span;
      const asked = { measure, key, span, ...range };
      const results = await get<Results<Bar>>(span ? 'rolling' : 'results', asked);
      const { merges } = results;
      ({ windows } = results);
      controls.show(consumer, measure, results);
      const chosen = chosenOf(windows);
      const state = [consumer, measure, key, span, windows, chosen];
      if (!chosen) return showNotice([state, range], () => noResults(consumer, key));
      if (span && !merges) return showNotice(state, () => notRolling(measure));
      showNotice(state);
      title.show([consumer, asked], () => titleOf(consumer, asked));
      legend.show(state, () => [legendOf(windows), whyUnavailable(measure, results)]);
      list.show(state, () => windowsPanel(consumer, measure, results, chosen));
      if (chosen.window_start !== revealedMs) revealChosen(list.element);
      revealedMs = chosen.window_start;
      const bars = { windows, merges, chosen, watermarkMs, spec: consumer.window };
      chart.show(bars, () => resultsPlot(bars, chooseWindow));

      if (span) return detail.showSpan(consumer, chosen);
      await detail.update({ consumer, measure, merges, window: chosen as WindowValue }, get);
    },
  };
}

function chosenOf(windows: Bar[]): Bar | undefined {
  return (
    windows.find(({ window_start }) => String(window_start) === param('window')) ?? windows.at(-1)
  );
}

function titleOf(
  consumer: WindowConsumer,
  { measure, key, span }: { measure: string; key?: string; span?: string },
): Child {
  const { window, watermark, allowedLatenessMs, tooLate } = consumer;
  const field = consumer.key.join(' and ');
  const scope = key === undefined ? field && `, all keys` : `, ${field} ${visible(key)}`;
  const rules = [
    `${lengthText(window)} windows in ${window.timeZone ?? 'UTC'}`,
    ...(window.wallOffsetMs ? [`offset ${duration(window.wallOffsetMs)}`] : []),
    `delay ${duration(watermark.delayMs)}`,
    `allowed lateness ${duration(allowedLatenessMs)}`,
    `too late: ${tooLate}`,
  ];
  const name = span ? `${measure}, rolling ${span}` : measure;
  return heading([name, h('span', { class: 'quiet' }, scope)], note(rules.join(' · ')));
}

function legendOf(windows: Bar[]): Child {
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
  { windows, merges }: Results<Bar>,
  chosen: Bar,
): Child {
  const name = (one: Bar) => barName(one, consumer.window.timeZone);
  const format = aligned(windows, merges);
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

function whyUnavailable(measure: string, { windows, merges }: Results<Bar>): Child {
  if (merges || windows.every(({ value }) => value !== null)) return undefined;
  const advice =
    param('key') === undefined
      ? 'Choose a key to chart it.'
      : ['Where several jobs wrote a window, ', code('latemark repair'), ' works it out again.'];
  return note(
    `${measure} cannot be added over keys or jobs, so such a total is unavailable. `,
    advice,
  );
}

function notRolling(measure: string): Child {
  const single = h('button', { onclick: () => choose({ span: undefined }) }, 'Show single windows');
  return empty(
    `${measure} cannot be added over windows, so a rolling total is unavailable.`,
    single,
  );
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

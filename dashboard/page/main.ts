import type { ConsumerSummary, Overview } from '../queries/answers.js';
import { addressOf, currentPage, param } from './address.js';
import { div, h, Region } from './dom.js';
import { duration } from './format.js';
import { healthPage } from './health.js';
import { labPage } from './lab.js';
import { latePage } from './late.js';
import { getter, type Page } from './page.js';
import { resultsPage } from './results.js';
import { themePicker } from './theme.js';
import { card, code, empty, Picker, tag } from './widgets.js';

const lab = labPage();
const PAGES = new Map<string, { title: string; page: Page }>([
  ['results', { title: 'Results', page: resultsPage() }],
  ['health', { title: 'Health', page: healthPage() }],
  ['late', { title: 'Late events and alerts', page: latePage() }],
  ['lab', { title: 'Lab', page: lab }],
]);

const region = (id: string) => new Region(document.getElementById(id)!);
const [tabs, run] = [region('tabs'), region('run')];
const [problem, main] = [region('problem'), region('main')];
const consumers = new Picker('Consumer', (consumer) => {
  location.hash = addressOf(currentPage(), { consumer });
});
const live = h('input', { type: 'checkbox', checked: true, onchange: () => void refresh() });
const liveLabel = h('label', { class: 'check' }, live, 'Live');
document.getElementById('settings')!.append(consumers.element, liveLabel, themePicker());

let refreshing = new AbortController();
let refreshMs = 1000;
let timer: number | undefined;

/** Draws the current address. A slow store is asked less often, and a hidden tab asks nothing. */
async function refresh(): Promise<void> {
  clearTimeout(timer);
  refreshing.abort();
  const { signal } = (refreshing = new AbortController());
  const startMs = performance.now();
  main.element.setAttribute('aria-busy', 'true');
  let message: string | undefined;
  try {
    await draw(signal);
  } catch (error) {
    message = (error as Error).message;
  }
  if (signal.aborted) return;
  main.element.setAttribute('aria-busy', 'false');
  main.element.classList.toggle('stale', message !== undefined);
  problem.show(message, () => message && failure(message));
  if (!live.checked) return;
  const waitMs = Math.max(refreshMs, Math.min(2 * (performance.now() - startMs), 10 * refreshMs));
  timer = window.setTimeout(() => document.hidden || void refresh(), waitMs);
}

async function draw(signal: AbortSignal): Promise<void> {
  const overview = await getter(signal)<Overview>('overview');
  refreshMs = overview.refreshMs;
  const name = PAGES.has(currentPage()) ? currentPage() : 'results';
  const { title, page } = PAGES.get(name)!;
  const summary =
    overview.consumers.find(({ definition }) => definition.name === param('consumer')) ??
    overview.consumers.find(({ definition }) => definition.kind === 'window') ??
    overview.consumers[0];
  document.title = `${title} · Latemark`;
  drawHeader(overview, name, summary);
  if (!summary && page !== lab) return main.show(overview.problem, () => nothingYet(overview));
  main.show({ name }, () => [h('h1', { class: 'unseen' }, title), page.element]);
  const get = getter(signal, { consumer: summary?.definition.name });
  await (summary ? page.update(summary, get) : lab.update(undefined, get));
}

function drawHeader(overview: Overview, current: string, summary?: ConsumerSummary): void {
  const consumer = summary?.definition.name;
  tabs.show([current, consumer], () =>
    [...PAGES].map(([name, { title }]) => {
      const href = addressOf(name, { consumer });
      return h('a', { href, 'data-id': name, 'aria-current': name === current && 'page' }, title);
    }),
  );
  const names = overview.consumers.map(({ definition }) => definition.name);
  consumers.element.hidden = consumer === undefined;
  consumers.show(names, consumer ?? '');
  liveLabel.title = `Refresh every ${duration(overview.refreshMs)}`;
  const state = runState(summary);
  run.show([overview.store, state], () => [
    h('span', { class: 'store', title: overview.store }, overview.store),
    state && tag(state, state === 'running' ? 'good' : 'plain'),
  ]);
}

/** A run that was killed never says that it stopped, so a long silence is shown instead. */
function runState(summary?: ConsumerSummary): string | null | undefined {
  const silentMs = Date.now() - (summary?.writtenAtMs ?? 0);
  if (summary?.state !== 'running' || silentMs < 120_000 + refreshMs) return summary?.state;
  return `last wrote ${duration(silentMs - (silentMs % 60_000))} ago`;
}

function nothingYet({ store, problem }: Overview): HTMLElement {
  return card(
    empty(
      problem ?? `No run has written to ${store} yet.`,
      ['This page fills in as soon as it can read what ', code('latemark run'), ' writes. '],
      ['Until then, the ', h('a', { href: '#lab' }, 'lab'), ' works on a generated stream.'],
    ),
  );
}

function failure(message: string): HTMLElement {
  return div(
    'failure',
    h('p', {}, h('strong', {}, 'This view could not be updated. '), message),
    h('button', { onclick: () => void refresh() }, 'Try again'),
    h('a', { href: addressOf(currentPage(), {}) }, 'Reset the view'),
  );
}

addEventListener('hashchange', () => void refresh());
document.addEventListener('visibilitychange', () => {
  if (!document.hidden && live.checked) void refresh();
});
document.getElementById('skip')!.addEventListener('click', () => main.element.focus());
void refresh();

import { formatDuration } from '../../model/time/duration.js';
import type { ConsumerSummary, Lab, LabSetting } from '../queries/answers.js';
import { choose, param } from './address.js';
import { Chart } from './chart.js';
import { div, h, Region, type Child } from './dom.js';
import { count, duration, percent, plural } from './format.js';
import { eventsLegend, eventsPlot, frontierLegend, frontierPlot } from './lab-charts.js';
import type { Page } from './page.js';
import { Slider } from './slider.js';
import { card, figure, heading, note, Picker } from './widgets.js';

const STREAMS = ['checkout', 'mobile', 'market'];
const UNSET = { delay: undefined, lateness: undefined, window: undefined };

/** A ledger grows, but replaying it at every refresh would be a waste. */
const REPLAY_EVERY_MS = 60_000;

export function labPage(): Page<ConsumerSummary | undefined> {
  const sources = new Picker('Events', (source) => choose({ source, part: undefined, ...UNSET }));
  let calendar: { sizeMs: number; text: string } | undefined;
  const windowText = (ms: number) => (ms === calendar?.sizeMs ? calendar.text : duration(ms));
  const slider = (name: keyof LabSetting, label: string, format: typeof windowText = duration) =>
    [name, new Slider(label, format, (value) => choose({ [name]: value }))] as const;
  const sliders = [
    slider('delay', 'Delay'),
    slider('lateness', 'Allowed lateness'),
    slider('window', 'Window', windowText),
  ];
  const partName = (part: number) => count(part + 1);
  const parts = new Slider('Part of the stream', partName, (part) => choose({ part }));
  const reset = h('button', { onclick: () => choose(UNSET) }, 'Reset the sliders');
  const events = new Chart('square', 'Event time against arrival time, with the watermark');
  const frontier = new Chart('square', 'Missed events against latency, for each delay');
  const [about, legend] = [new Region(), new Region()];
  const lines = new Region(h('pre', { 'aria-label': 'For the contract' }));
  const figures = new Region(h('div', { class: 'figures', 'aria-live': 'polite' }));
  const body = div(
    'stack',
    h(
      'section',
      { class: 'card sliders' },
      sliders.map(([, one]) => one.element),
      lines.element,
    ),
    figures.element,
    div(
      'pair wide-first',
      card(heading('Each event’s fate', parts.element), events.element, legend.element),
      card(heading('Latency against error'), frontier.element, frontierLegend()),
    ),
  );
  const spacer = h('span', { class: 'spacer' });
  const controls = div('controls', sources.element, about.element, spacer, reset);
  let shown = { signature: '', source: '', atMs: 0 };

  return {
    element: div('stack', controls, body),
    async update(summary, get) {
      const options = STREAMS.map((name): [string, string] => [name, `Generated: ${name}`]);
      const consumer = summary?.definition;
      if (consumer?.kind === 'window') options.unshift(['ledger', `Ledger of ${consumer.name}`]);
      const [source, label] = options.find(([name]) => name === param('source')) ?? options[0]!;
      sources.show(options, source);
      const chosen = Object.fromEntries(
        ['part', ...Object.keys(UNSET)].map((name) => [name, param(name)]),
      );
      const signature = JSON.stringify([label, chosen]);
      if (signature === shown.signature && Date.now() - shown.atMs < REPLAY_EVERY_MS) return;
      if (label !== shown.source) {
        shown = { signature: '', source: '', atMs: 0 };
        body.hidden = about.element.hidden = true;
      }

      const lab = await get<Lab>('lab', { source, ...chosen });
      shown = { signature, source: label, atMs: Date.now() };
      body.hidden = about.element.hidden = false;
      calendar = { sizeMs: lab.own.window, text: lab.ownWindow };
      for (const [name, one] of sliders) one.show(lab.stops[name], lab.setting[name]);
      parts.element.hidden = lab.stretch.parts === 1;
      parts.show([...Array(lab.stretch.parts).keys()], lab.stretch.part);
      reset.disabled = sliders.every(([name]) => lab.setting[name] === lab.own[name]);
      about.show([lab.events, lab.isWhole], () => sampleNote(lab));
      lines.show([lab.setting, lab.ownWindow], () => contractLines(lab));
      figures.show([lab.point, lab.events], () => figuresOf(lab));
      legend.show(lab.stretch, () => eventsLegend(lab));
      events.show([lab.stretch, lab.setting], () => eventsPlot(lab));
      frontier.show([lab.frontier, lab.setting], () => frontierPlot(lab));
    },
  };
}

function sampleNote({ events, isWhole }: Lab): Child {
  const scope = isWhole ? '' : ' of the newest windows; latemark tune replays them all';
  return note(
    `Replaying ${plural(events, 'event')}${scope}. The sliders change nothing in the store.`,
  );
}

function contractLines({ setting: { delay, lateness, window }, own, ownWindow }: Lab): string {
  return [
    `delay: ${formatDuration(delay)}`,
    `allowedLateness: ${formatDuration(lateness)}`,
    `window: ${window === own.window ? ownWindow : formatDuration(window)}`,
  ].join('\n');
}

function figuresOf({ point, events }: Lab): Child {
  const isCut = (point.mean_latency_ms ?? 0) < 0;
  const share = (part: number) => `${percent(part / events)} of events`;
  return [
    figure(
      'Latency',
      duration(point.mean_latency_ms),
      isCut ? 'The input ended before its last window' : 'From window end to first answer',
    ),
    figure('In the first answer', percent(point.first_pane_completeness), 'Of the distinct events'),
    figure('Late, accepted', count(point.late_accepted), share(point.late_accepted)),
    figure('Too late', count(point.too_late), share(point.too_late)),
    figure('State', count(point.peak_open_windows), 'Open windows at the peak'),
  ];
}

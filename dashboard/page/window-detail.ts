import type { WindowConsumer } from '../../contract/contract.js';
import type { Bar, Explanation, Version, WindowDetail, WindowValue } from '../queries/answers.js';
import { choose, param } from './address.js';
import { h, Region, type Child } from './dom.js';
import { aligned, barName, count, dateTime, duration, exact, plural, visible } from './format.js';
import type { Get } from './page.js';
import { badge, MEANINGS } from './status.js';
import { card, code, empty, heading, note, table } from './widgets.js';

interface Shown {
  consumer: WindowConsumer;
  measure: string;
  merges: boolean;
  window: WindowValue;
  detail: WindowDetail;
}

const TIMINGS = new Map([
  ['EARLY', 'Early estimate'],
  ['ON_TIME', 'On time'],
  ['LATE', 'Late events'],
  ['CLOSE', 'Closed'],
  ['REPAIR', 'Repair'],
]);

/** The chosen window's keys, and the versions and explanation of one of them. */
export function windowDetail(onKeys: (keys: string[]) => void) {
  const [keys, versions] = [new Region(card()), new Region(card())];
  let explained: { subject: string; explanation: Explanation } | undefined;
  return {
    elements: [keys.element, versions.element],
    /** A rolling total has no versions of its own. */
    showSpan(consumer: WindowConsumer, bar: Bar) {
      keys.element.hidden = true;
      versions.show([consumer, bar], () => spanPanel(consumer, bar));
    },
    async update({ consumer, measure, merges, window }: Omit<Shown, 'detail'>, get: Get) {
      const [start, key] = [window.window_start, param('detail') ?? param('key')];
      const detail = await get<WindowDetail>('window', { measure, start, key });
      const shown = { consumer, measure, merges, window, detail };
      onKeys(detail.keys.map((one) => one.key));
      keys.element.hidden = consumer.key.length === 0;
      keys.show([shown, param('key')], () => keysPanel(shown));
      const subject = JSON.stringify([consumer.name, start, detail.chosen?.key]);
      const showVersions = () => {
        const explanation = explained?.subject === subject ? explained.explanation : undefined;
        versions.show([shown, param('key'), explanation], () => versionsPanel(shown, explanation));
      };
      showVersions();
      // The ledger is read only for a number that the reader has picked.
      if (!detail.chosen || (param('window') ?? param('detail')) === undefined) return;
      const question = { start, key: detail.chosen.key, version: detail.chosen.version };
      explained = { subject, explanation: await get<Explanation>('explanation', question) };
      showVersions();
    },
  };
}

function spanPanel({ window }: WindowConsumer, bar: Bar): Child {
  const open = () => choose({ span: undefined, window: bar.window_start });
  return [
    heading(barName(bar, window.timeZone), h('button', { onclick: open }, 'Show single windows')),
    h('p', { class: 'reading' }, h('strong', {}, exact(bar.value)), badge(bar.status)),
    h(
      'p',
      { class: 'explanation' },
      'It adds up the windows of the span, and is final only when all of them have closed.',
      lacking(bar.unrepaired),
    ),
  ];
}

function lacking(unrepaired: number): Child {
  const repair = code('latemark repair');
  return (
    unrepaired > 0 && [
      ` It lacks ${plural(unrepaired, 'diverted event')}, which `,
      repair,
      ' adds.',
    ]
  );
}

function keysPanel({ consumer, measure, merges, window, detail }: Shown): Child {
  const format = aligned(detail.keys, merges);
  const isTotal = param('key') === undefined;
  const isCut = isTotal && detail.keys.length < window.keys;
  const settled = `${count(window.settled_keys)} of ${plural(window.keys, 'key')} closed`;
  return [
    heading('Keys', isTotal && note(settled)),
    table(
      'Keys',
      [
        { title: consumer.key.join(', '), cell: ({ key }) => visible(key) },
        { title: measure, isNumber: true, cell: ({ value }) => format(value) },
        { title: 'Status', cell: ({ status, unrepaired }) => badge(status, unrepaired) },
      ],
      detail.keys,
      {
        id: ({ key }) => key,
        chosen: detail.chosen?.key,
        choose: (one) => choose({ detail: one.key }),
      },
    ),
    isCut && note(`The largest ${detail.keys.length}. Type another under Key.`),
  ];
}

function versionsPanel(
  { consumer, measure, merges, window, detail: { chosen } }: Shown,
  explanation?: Explanation,
): Child {
  const name = barName(window, consumer.window.timeZone);
  if (!chosen) return empty('The chosen key has no result in this window.', name);
  const hasKeys = consumer.key.length > 0;
  const isCharted = param('key') === chosen.key;
  const toggle = () => choose({ key: isCharted ? undefined : chosen.key });
  const button = isCharted ? 'Chart the total' : 'Chart this key';
  const format = aligned([chosen, ...chosen.versions], merges);
  const isDelta = consumer.mode === 'discarding';
  const hasRuns = new Set(chosen.versions.map(({ run_id }) => run_id)).size > 1;
  return [
    heading(
      [hasKeys && `${visible(chosen.key)} `, h('span', { class: 'quiet' }, name)],
      hasKeys && h('button', { onclick: toggle, 'data-id': 'chart key' }, button),
    ),
    h('p', { class: 'reading' }, h('strong', {}, format(chosen.value)), badge(chosen.status)),
    h(
      'p',
      { class: 'explanation' },
      MEANINGS[chosen.status],
      lacking(chosen.unrepaired),
      explanation && leftOut(explanation),
    ),
    table<Version>(
      'Versions',
      [
        hasRuns && { title: 'Run', cell: ({ run_id }) => run_id },
        { title: 'Version', cell: ({ version }) => `v${version}` },
        {
          title: 'Why',
          cell: (one) => [TIMINGS.get(one.timing) ?? one.timing, added(one, explanation)],
        },
        { title: 'Published', cell: ({ emitted_at }) => published(emitted_at, window.window_end) },
        {
          title: isDelta ? 'Change' : measure,
          isNumber: true,
          cell: ({ value }) => (isDelta && Number(value) > 0 ? '+' : '') + format(value),
        },
        { title: 'Status', cell: ({ status }) => badge(status) },
      ],
      chosen.versions.toReversed(),
    ),
  ];
}

function leftOut({ duplicate, dropped, gaps }: Explanation): Child {
  return [
    duplicate === null && ' The ledger does not cover it, so duplicates and drops are unavailable.',
    Boolean(duplicate) && ` It leaves out ${plural(duplicate!, 'duplicate')}.`,
    Boolean(dropped) && ` It lacks ${plural(dropped!, 'event')} dropped as too late.`,
    gaps?.map((gap) => ` It may be incomplete: ${visible(gap)}.`),
    !gaps && [' To look for sequence gaps, run ', code('latemark explain'), '.'],
  ];
}

function added({ run_id, version }: Version, explanation?: Explanation): Child {
  const step = explanation?.steps.find((one) => one.run_id === run_id && one.version === version);
  if (!step?.added) return undefined;
  const ids = step.ids.map(visible).join(', ') + (step.added > step.ids.length ? ', …' : '');
  const text = `${step.added > 0 ? '+' : ''}${plural(step.added, 'event')}`;
  const full = step.ids.length > 0 ? `${text}: ${ids}` : text;
  return h('div', { class: 'added', title: full }, full);
}

function published(atMs: number | null, endMs: number): Child {
  if (atMs === null) return dateTime(atMs);
  const text = `end ${atMs < endMs ? '−' : '+'} ${duration(Math.abs(atMs - endMs))}`;
  return h('span', { title: `${dateTime(atMs)} UTC` }, text);
}

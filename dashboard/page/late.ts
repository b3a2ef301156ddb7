import type { Consumer } from '../../contract/contract.js';
import type { Alert, LateEvent, Listing, RejectedInput } from '../queries/answers.js';
import { choose, param } from './address.js';
import { alertsPanel } from './alerts.js';
import { div, h, Region, type Child } from './dom.js';
import { dateTime, duration, visible } from './format.js';
import { listingPanel, PAGE_ROWS, payloadCell } from './listing.js';
import type { Page } from './page.js';
import { card, field, Picker, setInput, tag } from './widgets.js';

const PERIODS: [string, string][] = [
  ['1', 'Last day'],
  ['7', 'Last 7 days'],
  ['30', 'Last 30 days'],
  ['365', 'Last year'],
  ['3650', 'Last 10 years'],
];

export function latePage(): Page {
  const search = h('input', {
    type: 'search',
    class: 'long',
    placeholder: 'Id, key, reason or payload',
  });
  let typing: number | undefined;
  search.addEventListener('input', () => {
    clearTimeout(typing);
    typing = window.setTimeout(
      () => choose({ search: search.value || undefined, limit: undefined }),
      400,
    );
  });
  const period = new Picker('Stored', (days) => choose({ days }));
  const [late, rejected, alerts] = [new Region(card()), new Region(card()), new Region(card())];
  const panels = new Region(div('stack'));
  const controls = div('controls', field('Search', search), period.element);
  return {
    element: div('stack', controls, panels.element),
    async update({ definition: consumer }, get) {
      const request = {
        search: param('search') ?? '',
        days: param('days') ?? '7',
        limit: param('limit') ?? PAGE_ROWS,
      };
      setInput(search, request.search);
      period.show(PERIODS, request.days);
      const [events, inputs, silences] = await Promise.all([
        get<Listing<LateEvent>>('late', request),
        get<Listing<RejectedInput>>('rejected', request),
        get<Listing<Alert>>('alerts', request),
      ]);
      late.show([consumer, request, events], () => latePanel(consumer, events));
      rejected.show([request, inputs], () => rejectedPanel(inputs));
      alerts.show([request, silences], () => alertsPanel(silences));
      const order = { window: [late, rejected, alerts], absence: [alerts, late, rejected] };
      panels.show(consumer.kind, () => order[consumer.kind].map(({ element }) => element));
    },
  };
}

function latePanel(consumer: Consumer, listing: Listing<LateEvent>): Child {
  const end = { window: 'end', absence: 'due time' }[consumer.kind];
  const why = ({ late_by_ms: lateMs, held_by: heldBy, watermark, reason }: LateEvent) => {
    if (reason === 'amendment') return 'An amendment or a deletion';
    if (lateMs === null) return 'Its window had closed';
    const title = `Watermark ${dateTime(watermark)} UTC${heldBy ? `, held by ${visible(heldBy)}` : ''}`;
    return h('span', { title }, `Watermark ${duration(lateMs)} past the ${end}`);
  };
  return listingPanel<LateEvent>({
    title: 'Dead letters',
    about: `Events that came after the allowed lateness of ${duration(consumer.allowedLatenessMs)}, and amendments`,
    whenNone:
      consumer.tooLate === 'drop'
        ? `${consumer.name} drops its too-late events, so it keeps none. Health counts them.`
        : 'No event was diverted in this period.',
    listing,
    columns: [
      { title: 'Id', cell: ({ id }) => visible(id) },
      { title: 'Key', cell: ({ key }) => visible(key) },
      { title: 'Happened (UTC)', cell: ({ event_time }) => dateTime(event_time) },
      { title: 'Arrived', cell: arrival },
      { title: 'Reason', cell: why },
      consumer.kind === 'window' && {
        title: 'Repair',
        cell: (one) => (one.repaired ? tag('repaired', 'good') : tag('waiting', 'warn')),
      },
      { title: 'Payload', cell: payloadCell },
    ],
  });
}

function arrival({ event_time: timeMs, arrival_time: arrivalMs }: LateEvent): Child {
  if (timeMs === null || arrivalMs === null) return dateTime(arrivalMs);
  const title = `${dateTime(arrivalMs)} UTC`;
  return h('span', { title }, `${duration(arrivalMs - timeMs)} later`);
}

function rejectedPanel(listing: Listing<RejectedInput>): Child {
  const place = ({ source, position }: RejectedInput) =>
    h('span', { title: source }, visible(`${source.split(/[\\/]/).at(-1)}:${position}`));
  return listingPanel<RejectedInput>({
    title: 'Rejected input',
    about: 'Input that could not be used, kept as it came',
    whenNone: 'No input was rejected in this period.',
    listing,
    columns: [
      { title: 'Position', cell: place },
      { title: 'Reason', cell: ({ reason }) => tag(reason, 'bad') },
      { title: 'Message', cell: ({ message }) => div('prose', visible(message)) },
      { title: 'Payload', cell: payloadCell },
    ],
  });
}

import type { Alert, AlertVersion, Listing } from '../queries/answers.js';
import { h, type Child } from './dom.js';
import { dateTime, duration, visible } from './format.js';
import { listingPanel } from './listing.js';
import { tag } from './widgets.js';

export function alertsPanel(listing: Listing<Alert>): Child {
  return listingPanel<Alert>({
    title: 'Absence alerts',
    about: 'Keys that fell silent, from every absence consumer',
    whenNone: 'No alert was raised in this period.',
    listing,
    columns: [
      { title: 'Key', cell: ({ key }) => visible(key) },
      { title: 'Consumer', cell: ({ consumer }) => consumer },
      { title: 'State', cell: ({ state }) => tag(state, toneOf(state)) },
      { title: 'Last seen (UTC)', cell: ({ last_seen }) => dateTime(last_seen) },
      { title: 'Due (UTC)', cell: ({ due }) => dateTime(due) },
      { title: 'History', cell: history },
    ],
  });
}

function history(alert: Alert): Child {
  const steps = alert.history.map((one) => step(alert, one));
  return h('ol', { class: 'history' }, steps);
}

function toneOf(state: string) {
  if (state === 'open') return 'bad';
  return state === 'resolved' ? 'good' : 'plain';
}

function step({ last_seen: lastSeenMs }: Alert, version: AlertVersion): Child {
  const { state, emitted_at: atMs, next_seen: nextSeenMs } = version;
  const gap = nextSeenMs !== null && ` (next event after ${duration(nextSeenMs - lastSeenMs)})`;
  const when = atMs !== null && ` ${dateTime(atMs).slice(11)}`;
  return h('li', { title: dateTime(atMs) }, state, h('span', { class: 'quiet' }, when, gap));
}

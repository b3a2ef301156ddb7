import type { Status } from '../../model/labels.js';
import { h } from './dom.js';
import { count, plural } from './format.js';
import { colour } from './theme.js';

/** In the order in which a number passes through them. */
export const MEANINGS: Record<Status, string> = {
  provisional: 'The watermark has not reached the window’s end, so more events are expected.',
  revisable: 'The window has ended, but a late event can still change it.',
  final: 'Only a repair can change it. Final is a decision, not proof that no older event exists.',
  corrected: 'A repair added events after the window had closed.',
  partial: 'A drain cut the window off, so it may lack events.',
};

export function badge(status: Status, unrepaired = 0): HTMLElement {
  const title = `${plural(unrepaired, 'diverted event')} to repair`;
  const lack = unrepaired > 0 && h('span', { class: 'unrepaired', title }, `▲${count(unrepaired)}`);
  return h('span', { class: `status ${status}`, title: MEANINGS[status] }, status, lack);
}

/** The texture that the style sheet gives the status, for a canvas. */
export function texture(status: Status, scale: number): CanvasPattern | string {
  if (status === 'final') return colour(status);
  const size = Math.round(7 * scale);
  const pen = h('canvas', { width: size, height: size }).getContext('2d')!;
  pen.fillStyle = pen.strokeStyle = colour(status);
  pen.globalAlpha = status === 'corrected' ? 1 : 0.12;
  pen.fillRect(0, 0, size, size);
  pen.globalAlpha = 1;
  pen.lineWidth = 1.6 * scale;
  if (status === 'revisable') {
    for (const shift of [-size, 0, size]) {
      pen.moveTo(shift - size, 2 * size);
      pen.lineTo(shift + 2 * size, -size);
    }
    pen.stroke();
  } else if (status === 'corrected') {
    pen.fillStyle = colour('card');
    pen.arc(size / 2, size / 2, 1.5 * scale, 0, 2 * Math.PI);
    pen.fill();
  } else if (status === 'partial') {
    pen.fillRect(0, 0, size, 2 * scale);
  }
  return pen.createPattern(pen.canvas, 'repeat')!;
}

import uPlot from 'uplot';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../model/time/duration.js';
import { h } from './dom.js';
import { dateTime, duration } from './format.js';
import { colour, onThemeChange } from './theme.js';

export interface Plot {
  options: Omit<uPlot.Options, 'width' | 'height'>;
  data: uPlot.AlignedData;
}

export const HIDDEN = { show: false };
const FONT = 'system-ui, sans-serif';

/** A uPlot that follows its element's size and the theme, and is rebuilt when its data changes. */
export class Chart {
  readonly element: HTMLElement;
  private plot?: uPlot;
  private build?: () => Plot;
  private shown?: string;

  constructor(className: string, label: string) {
    this.element = h('div', { class: `chart ${className}`, role: 'img', 'aria-label': label });
    new ResizeObserver(() => this.draw()).observe(this.element);
    onThemeChange(() => this.draw());
  }

  show(data: unknown, build: () => Plot): void {
    const signature = JSON.stringify(data);
    if (signature === this.shown) return;
    [this.shown, this.build] = [signature, build];
    this.draw();
  }

  private draw(): void {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.build || width === 0) return;
    const { options, data } = this.build();
    const shared = { width, height, ms: 1, legend: HIDDEN, cursor: HIDDEN } as const;
    this.plot?.destroy();
    this.plot = new uPlot({ ...shared, ...options }, data, this.element);
  }
}

export function axis(more: uPlot.Axis = {}): uPlot.Axis {
  return {
    stroke: colour('muted'),
    font: `12px ${FONT}`,
    labelFont: `12px ${FONT}`,
    labelSize: 20,
    grid: { stroke: colour('grid'), width: 1 },
    ticks: { show: false },
    gap: 8,
    ...more,
  };
}

export function numberAxis(more: uPlot.Axis = {}): uPlot.Axis {
  const format = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 4 });
  return axis({ values: (_, ticks) => ticks.map((tick) => format.format(tick)), ...more });
}

export function durationAxis(more: uPlot.Axis = {}): uPlot.Axis {
  const incrs = [
    ...[1, 10, 50, 100, 500],
    ...[SECOND_MS, MINUTE_MS].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit)),
    ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR_MS),
    ...[1, 2, 7, 30, 365, 3650].map((days) => days * DAY_MS),
  ];
  return axis({ incrs, size: 64, values: (_, ticks) => ticks.map(duration), ...more });
}

/** Times of day, and the date in place of midnight. */
export function timeAxis(timeZone = 'UTC', more: uPlot.Axis = {}): uPlot.Axis {
  const values: uPlot.Axis.Values = (_plot, ticks, _axis, _space, stepMs) =>
    ticks.map((tick) => {
      const [day = '', time = ''] = dateTime(tick, timeZone).split(' ');
      if (stepMs < SECOND_MS) return new Date(tick).toISOString().slice(14, -1);
      if (stepMs >= DAY_MS || time === '00:00:00') return day;
      return stepMs < MINUTE_MS ? time : time.slice(0, 5);
    });
  return axis({ values, space: 90, size: 30, ...more });
}

export function inZone(timeZone = 'UTC'): Pick<uPlot.Options, 'tzDate'> {
  return { tzDate: (ms) => uPlot.tzDate(new Date(ms), timeZone) };
}

/** Draws on the chart's canvas in CSS pixels, measured from the plotting area's top left corner. */
export function overlay(plot: uPlot, draw: (pen: CanvasRenderingContext2D, area: Area) => void) {
  const { ctx: pen, bbox } = plot;
  const ratio = uPlot.pxRatio;
  pen.save();
  pen.translate(bbox.left, bbox.top);
  pen.scale(ratio, ratio);
  pen.setLineDash([]);
  pen.font = `600 12px ${FONT}`;
  pen.textBaseline = 'middle';
  draw(pen, {
    width: bbox.width / ratio,
    height: bbox.height / ratio,
    x: (value) => plot.valToPos(value, 'x'),
    y: (value) => plot.valToPos(value, 'y'),
  });
  pen.restore();
}

export interface Area {
  width: number;
  height: number;
  x: (value: number) => number;
  y: (value: number) => number;
}

const WIDTH = 56;
const HEIGHT = 10;

export interface Dot {
  x: number;
  y: number;
  mark: string;
}

export interface Axis {
  title: string;
  label: (value: number) => string;
}

/** A plot in characters. Each line's dots are joined, and a later dot covers an earlier one. */
export function curveLines(lines: readonly Dot[][], xAxis: Axis, yAxis: Axis): string[] {
  const dots = lines.flat();
  const [xs, ys] = [dots.map(({ x }) => x), dots.map(({ y }) => y)];
  const [left, right, top] = [Math.min(...xs), Math.max(...xs), Math.max(...ys)];
  if (!(right > left) || top === 0) return [];
  const columnOf = ({ x }: Dot) => Math.round(((x - left) / (right - left)) * (WIDTH - 1));
  // Only zero lies on the bottom row.
  const rowOf = (y: number) => HEIGHT - 1 - Math.ceil((y / top) * (HEIGHT - 1));
  const grid = Array.from({ length: HEIGHT }, () => new Array<string>(WIDTH).fill(' '));
  for (const line of lines) {
    for (const [index, to] of line.slice(1).entries()) {
      const from = line[index]!;
      const steps = columnOf(to) - columnOf(from);
      for (let step = 1; step < steps; step++) {
        grid[rowOf(from.y + ((to.y - from.y) * step) / steps)]![columnOf(from) + step] = '·';
      }
    }
  }
  for (const dot of dots) grid[rowOf(dot.y)]![columnOf(dot)] = dot.mark;

  const labels = [yAxis.label(top), ...Array<string>(HEIGHT - 2).fill(''), yAxis.label(0)];
  const margin = Math.max(...labels.map((label) => label.length)) + 2;
  const first = xAxis.label(left);
  const indent = ' '.repeat(margin + 1);
  return [
    `${yAxis.title}, against ${xAxis.title}`,
    ...grid.map((row, at) => `${labels[at]!.padStart(margin)} │${row.join('')}`.trimEnd()),
    `${indent}└${'─'.repeat(WIDTH)}`,
    `${indent} ${first}${xAxis.label(right).padStart(WIDTH - first.length)}`,
  ];
}

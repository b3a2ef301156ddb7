export type Child = Node | string | false | null | undefined | Child[];

type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;

/** Makes an element. A string child is always a text node, so users' text stays text. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.replace(/^on/, ''), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  element.append(...flatten(children));
  return element;
}

export function div(className: string, ...children: Child[]): HTMLElement {
  return h('div', { class: className }, children);
}

function flatten(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return child ? [child] : [];
}

/**
 * A part of the page that is redrawn only when its data changes. Descendants with a `data-id` keep
 * their focus, scroll position and open state, so that an update does not disturb the reader.
 */
export class Region {
  private shown?: string;

  constructor(readonly element: HTMLElement = h('div')) {}

  show(data: unknown, render: () => Child): void {
    const signature = JSON.stringify([data]);
    if (signature === this.shown) return;
    this.shown = signature;
    const states = new Map(this.identified().map((one) => [one.dataset.id, stateOf(one)]));
    this.element.replaceChildren(...flatten(render()));
    for (const element of this.identified()) {
      const state = states.get(element.dataset.id);
      if (!state) continue;
      element.scrollTop = state.scrollTop;
      if (state.isOpen) element.setAttribute('open', '');
      if (state.hasFocus) element.focus({ preventScroll: true });
    }
  }

  private identified(): HTMLElement[] {
    return [...this.element.querySelectorAll<HTMLElement>('[data-id]')];
  }
}

function stateOf(element: HTMLElement) {
  const hasFocus = element === document.activeElement;
  return { hasFocus, scrollTop: element.scrollTop, isOpen: element.hasAttribute('open') };
}

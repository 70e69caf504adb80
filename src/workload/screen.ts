import { sha256 } from '../proof/sha256.ts';
import type { Control, Frame } from './frame.ts';

export interface Widget extends Omit<Control, 'id' | 'enabled'> {
  /** The screen that a click leads to. A widget without one is disabled. */
  readonly next?: () => Screen;
}

/** One state of a task. It is terminal when nothing can be clicked. It does not know which click is right. */
export interface Screen {
  readonly window: string;
  readonly instruction: string;
  readonly widgets: readonly Widget[];
}

export function widget(role: string, name: string, value: Control['value'] = null, next?: () => Screen): Widget {
  return { role, name, value, next };
}

export function button(name: string, next: (() => Screen) | undefined): Widget {
  return widget('button', name, null, next);
}

/** A place in an episode. Clicking gives the next place and leaves this one as it is. */
export interface Scene {
  readonly frame: Frame;
  readonly terminal: boolean;
  /** Undefined when the frame has no such enabled control. */
  click(control: string): Scene | undefined;
}

export function sceneOf({ window, instruction, widgets }: Screen, step = 0, previous: string | null = null): Scene {
  const controls = widgets.map(({ role, name, value, next }, index) => ({
    enabled: next !== undefined,
    id: `c${index + 1}`,
    name,
    role,
    value,
  }));
  // The keys are in sorted order, so this is the RFC 8785 form at a fraction of its cost.
  const id = sha256(JSON.stringify({ controls, instruction, previous, step, window }));
  return {
    frame: { id, window, instruction, controls },
    terminal: !controls.some((control) => control.enabled),
    click(control) {
      const next = widgets[controls.findIndex((candidate) => candidate.id === control)]?.next;
      return next && sceneOf(next(), step + 1, id);
    },
  };
}

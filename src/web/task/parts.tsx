import { createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { Control } from '../../workload/frame.ts';
import { Icon } from './icon.tsx';

export interface Interaction {
  /** Absent for a recorded frame, which only shows. */
  readonly onClick?: (control: string) => void;
  /** The id of a control to outline, such as the one that was clicked. */
  readonly marked?: string;
}

export const InteractionContext = createContext<Interaction>({});

export interface OneControl {
  readonly control: Control;
}

export interface Controls {
  readonly controls: readonly Control[];
}

export function withRole(controls: readonly Control[], role: string): Control[] {
  return controls.filter((control) => control.role === role);
}

/** What every clickable element carries. */
export function useClickable({ id, enabled }: Control) {
  const { onClick, marked } = useContext(InteractionContext);
  const live = enabled && onClick !== undefined;
  return {
    'data-control': id,
    'data-marked': id === marked ? '' : undefined,
    tabIndex: live ? 0 : -1,
    onClick: live ? () => onClick(id) : undefined,
  } satisfies Record<string, unknown>;
}

function Button({ control }: OneControl): JSX.Element {
  const { onClick, ...clickable } = useClickable(control);
  // The second half of a double click would land on a button of the next frame.
  const once = ({ detail }: MouseEvent): void => (detail > 1 ? undefined : onClick?.());
  return (
    <button type="button" class="w11-button" disabled={!control.enabled} onClick={once} {...clickable}>
      <Icon of={control.name} />
      {control.name}
    </button>
  );
}

/** All buttons look alike, so that no accent hints at the answer. */
export function Buttons({ controls, layout }: Controls & { readonly layout: string }): JSX.Element | null {
  const buttons = withRole(controls, 'button');
  if (buttons.length === 0) return null;
  return (
    <div class={`w11-${layout}`}>
      {buttons.map((control) => (
        <Button key={control.name} control={control} />
      ))}
    </div>
  );
}

export function Heading({ controls }: Controls): JSX.Element {
  return <h2 class="w11-heading">{withRole(controls, 'heading')[0]?.name}</h2>;
}

export function InfoBar({ controls }: Controls): JSX.Element | null {
  const [status] = withRole(controls, 'status');
  if (!status) return null;
  return (
    <div class="w11-info" role="status">
      <Icon of="info" />
      {status.name}
    </div>
  );
}

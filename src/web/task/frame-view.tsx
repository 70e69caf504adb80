import type { JSX } from 'preact';
import type { Frame } from '../../workload/frame.ts';
import { DialogLayout } from './dialog-layout.tsx';
import { Icon } from './icon.tsx';
import { type Interaction, InteractionContext } from './parts.tsx';
import { SettingsLayout } from './settings-layout.tsx';
import { TableLayout } from './table-layout.tsx';
import './frame-view.css';

/** Draws one frame as a window. The roles choose the layout; it knows nothing of tasks or of what a click does. */
export function FrameView({ frame, ...interaction }: Interaction & { readonly frame: Frame }): JSX.Element {
  const has = (role: string): boolean => frame.controls.some((control) => control.role === role);
  const Layout = has('tab') ? SettingsLayout : has('row') ? TableLayout : DialogLayout;
  return (
    <div class="w11" data-frame={frame.id} data-live={interaction.onClick ? '' : undefined}>
      <p class="w11-instruction">
        <Icon of="info" />
        {frame.instruction}
      </p>
      <section
        class={`w11-window${Layout === DialogLayout ? ' w11-small' : ''}`}
        aria-label={frame.window}
        tabIndex={-1}
      >
        <div class="w11-title">
          <Icon of={frame.window} />
          <span class="w11-grow">{frame.window}</span>
          <span class="w11-caption">
            <Icon of="minimize" />
            <Icon of="maximize" />
            <Icon of="close" />
          </span>
        </div>
        <InteractionContext.Provider value={interaction}>
          <Layout controls={frame.controls} />
        </InteractionContext.Provider>
      </section>
    </div>
  );
}

import { options } from 'preact';
import { printable } from '../../inline.ts';

function revealed(child: unknown): unknown {
  if (typeof child === 'string') return printable(child);
  return Array.isArray(child) ? child.map(revealed) : child;
}

/** A direction override in a path or a name could reorder what is shown. Done here, no view can forget it. */
export function revealHiddenCharacters(): void {
  options.vnode = ({ props }) => {
    if (props.children !== undefined) props.children = revealed(props.children) as typeof props.children;
  };
}

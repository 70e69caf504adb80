import type { JSX } from 'preact';

/** Outlines on a 20 by 20 grid, keyed by the name of what they stand beside. */
const outlines: Readonly<Record<string, string>> = {
  minimize: 'M5 10h10',
  maximize: 'M6.5 5.5h7a1 1 0 0 1 1 1v7a1 1 0 0 1-1 1h-7a1 1 0 0 1-1-1v-7a1 1 0 0 1 1-1z',
  close: 'M5 5l10 10M15 5L5 15',
  menu: 'M3 5h14M3 10h14M3 15h14',
  history: 'M3 10a7 7 0 1 0 2-5L3 7m0-4v4h4m3-1v4l3 2',
  people: 'M5 6a3 3 0 1 0 6 0 3 3 0 0 0-6 0M2 17c0-7 12-7 12 0M14 4c3 1 3 4 0 5m2 3c2 1 2 3 2 5',
  list: 'M3 5h1m3 0h10M3 10h1m3 0h10M3 15h1m3 0h10',
  search: 'M3 8.5a5.5 5.5 0 1 0 11 0 5.5 5.5 0 0 0-11 0m9.5 4L17 17',
  volume: 'M3 8h3l4-4v12l-4-4H3zm10-1c2 2 2 4 0 6m2-8c3 3 3 7 0 10',
  wifi: 'M2 8c5-5 11-5 16 0M5 11c3-3 7-3 10 0m-7 3c1-1 3-1 4 0l-2 2z',
  info: 'M3 10a7 7 0 1 0 14 0 7 7 0 0 0-14 0m7-1v5m0-8v1',
  file: 'M5 2.5h6l4.5 4.5v10.5H5zm6 0V7h4.5',
  folder: 'M2.5 4.5h5l2 2h8v9h-15z',
  window: 'M2.5 4h15v12h-15zm0 3.5h15',
  'Line Monitor': 'M4 16a7.5 7.5 0 1 1 12 0zm6-4 3-5',
  'Task Manager': 'M2.5 3.5h15v13h-15zM4 11h3l2-4 2 6 2-3h3',
  Settings:
    'M8.5 2.5h3l.5 2.5 1.5.8 2.3-.8 1.5 2.6-1.9 1.6v1.6l1.9 1.6-1.5 2.6-2.3-.8-1.5.8-.5 2.5h-3L8 15l-1.5-.8-2.3.8-1.5-2.6 1.9-1.6V9.2L2.7 7.6 4.2 5l2.3.8L8 5zM8 10a2 2 0 1 0 4 0 2 2 0 0 0-4 0',
  'Replace or Skip Files': 'M7 2.5h9v12H7zM4 5.5v12h9',
  'Replace the file in the destination': 'M3 10.5l4.5 4.5L17 5.5',
  'Skip this file': 'M7 3 3 7l4 4M3 7h9a5 5 0 0 1 0 10H7',
  'Keep both files': 'M7 2.5h9v12H7zM4 5.5v12h9',
  Processes: 'M3 5h6v6h6v6H3zm0 6h6v6m2-15h7v7h-7z',
  'End task': 'M3 10a7 7 0 1 0 14 0 7 7 0 0 0-14 0m2 5L15 5',
  System: 'M3.5 4.5h13v9h-13zM1.5 16h17',
  'Bluetooth & devices': 'M5.5 6.5 14 14l-4 3.5v-15L14 6l-8.5 7.5',
  'Privacy & security': 'M10 2.5c2 1.5 4 2 6.5 2C17 11 15 15.5 10 17.5 5 15.5 3 11 3.5 4.5c2.5 0 4.5-.5 6.5-2z',
  'Night light': 'M9 3a7 7 0 1 0 8 9c-6 2-10-3-8-9z',
  Notifications: 'M3.5 14.5 5 11V8a5 5 0 0 1 10 0v3l1.5 3.5zM8 15c0 3 4 3 4 0',
  'Storage Sense': 'M2.5 10 5 5h10l2.5 5v5h-15zm0 0h15M14 12.5h1',
  Bluetooth: 'M5.5 6.5 14 14l-4 3.5v-15L14 6l-8.5 7.5',
  AutoPlay: 'M3 10a7 7 0 1 0 14 0 7 7 0 0 0-14 0m5.5-3v6l4.5-3z',
  Touchpad: 'M2.5 4h15v12h-15zm0 8.5h15m-7.5 0V16',
  Location: 'M17 3 3 9l6.5 1.5L11 17z',
  'Camera access': 'M2.5 6h4L8 3.5h4L13.5 6h4v10h-15zM7 10.5a3 3 0 1 0 6 0 3 3 0 0 0-6 0',
  'Microphone access': 'M7.5 5a2.5 2.5 0 0 1 5 0v4.5a2.5 2.5 0 0 1-5 0zM5 9.5a5 5 0 0 0 10 0m-5 5v3',
};

/** Decoration only. A name without an outline gets none. */
export function Icon({ of }: { readonly of: string }): JSX.Element | null {
  if (!Object.hasOwn(outlines, of)) return null;
  return (
    <svg class="w11-icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={outlines[of]} />
    </svg>
  );
}

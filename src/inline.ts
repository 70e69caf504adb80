// Control characters and direction overrides could redraw the terminal or reorder what it shows.
const UNSAFE_IN_TEXT = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;
const UNSAFE_IN_LINE = /[\p{Cc}\p{Bidi_Control}]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Someone else's text, made safe to put inside one line of ours. */
export function inline(text: string): string {
  return text.replace(UNSAFE_IN_LINE, escaped);
}

/** The same for text whose line feeds and tabs are ours. The escapes are JSON's own, so JSON text keeps its value. */
export function printable(text: string): string {
  return text.replace(UNSAFE_IN_TEXT, escaped);
}

import { DateTime, type DateTimeUnit, IANAZone, Info, type Zone } from 'luxon';
import { VouchlogError } from '../../errors.ts';

/** ISO 8601 in UTC. A day or a month runs up to the start of the next; for a moment, both are the same. */
export interface TimeSpan {
  readonly start: string;
  readonly end: string;
}

const DAYS = ['yyyy M d', 'd M yyyy', 'M d yyyy', 'd MMM yyyy', 'd MMMM yyyy', 'MMM d yyyy', 'MMMM d yyyy'];
const CLOCKS = ['H:mm', 'H:mm:ss', 'H:mm:ss.u', 'h:mm a', 'h:mm:ss a', 'h a'];
const FORMATS: readonly (readonly [format: string, unit?: DateTimeUnit])[] = [
  ...DAYS.flatMap((day) => [day, `EEE ${day}`, `EEEE ${day}`]).flatMap((day) => [
    [day, 'day'] as const,
    ...CLOCKS.map((clock) => [`${day} ${clock}`] as const),
  ]),
  ['yyyyMMdd', 'day'],
  ['yyyy M', 'month'],
  ['MMM yyyy', 'month'],
  ['MMMM yyyy', 'month'],
  ["yyyy 'Q'q", 'quarter'],
  ["'Q'q yyyy", 'quarter'],
  ['yyyy', 'year'],
];

const NAMED_ZONE = /^(.+?) ?(?:\[(.+)\]|(?<= )([a-z]+\/[a-z][\w/+-]*|UTC|GMT))$/i;
const OFFSET = /^(.*:\d\d(?:\.\d+)?(?: ?[ap]m)?) ?(?:Z|(?:UTC|GMT)?([+-]\d\d?):?(\d\d)?)$/i;
const AGO = /^(\d{1,5}) ?(h|hours?|d|days?|w|weeks?)(?: ago)?$/i;
const HOURS: Readonly<Record<string, number>> = { h: 1, d: 24, w: 168 };

/** Reads a date or time as people write it. Without a zone it is UTC, so that it means the same on every machine. */
export function timeSpan(text: string): TimeSpan {
  const refuse = (why: string): never => {
    throw new VouchlogError('invalid-input', `The date "${text}" ${why}`);
  };
  const [bare, zone] = zoneApart(text.trim());
  const readings = zone.isValid ? read(bare, zone) : [];
  const [span, other] = new Map(readings.map((reading) => [reading.start, reading])).values();
  if (span && other)
    refuse(`is ambiguous: it may be ${span.start} or ${other.start}. Write the one that you mean in that form.`);
  return (
    span ??
    refuse(
      'cannot be read. Write it like 2026-03-31, 31 March 2026, 2026-Q1, 2026-03-31T14:00+02:00, "2026-03-31 14:00 Europe/Berlin" or 7d. Years have four digits, and a zone is UTC, an offset or an Area/City name.',
    )
  );
}

/** An abbreviation such as CST or IST names several zones, so it is left in the text, where no format fits it. */
function zoneApart(text: string): [bare: string, zone: Zone] {
  const [, named = text, bracketed, name = bracketed] = NAMED_ZONE.exec(text) ?? [];
  const [, bare, hours = '+0', minutes = '00'] = OFFSET.exec(named) ?? [];
  if (bare) return [bare, Info.normalizeZone(`UTC${hours}:${minutes}`)];
  return [named, name ? IANAZone.create(name) : Info.normalizeZone('utc')];
}

function read(text: string, zone: Zone): TimeSpan[] {
  const now = DateTime.now().setZone(zone);
  const [, count, unit = ''] = AGO.exec(text) ?? [];
  if (count) return spansOf(now.toUTC().minus({ hours: Number(count) * (HOURS[unit[0]?.toLowerCase() ?? ''] ?? 0) }));
  const daysBack = ['today', 'yesterday'].indexOf(text.toLowerCase());
  if (daysBack >= 0) return spansOf(now.minus({ days: daysBack }).startOf('day'), 'day');
  const words = text
    .replace(/(?<=\d)(?:T(?=\d)|(?:st|nd|rd|th)\b|(?=[ap]m$))|(?<!:\d\d)\.|[/,-]/gi, ' ')
    .replace(/\s+/g, ' ')
    .trim();
  const length = words.split(' ').length;
  return FORMATS.filter(([format]) => format.split(' ').length === length).flatMap(([format, unit]) => {
    const time = DateTime.fromFormat(words, format, { zone, locale: 'en-US' });
    return time.isValid && time.year >= 1970 && time.year < 9999 ? spansOf(time, unit) : [];
  });
}

/** Two for a time that occurs twice, when the clocks go back. */
function spansOf(time: DateTime, unit?: DateTimeUnit): TimeSpan[] {
  const iso = (moment: DateTime): string => moment.toJSDate().toISOString();
  if (unit) return [{ start: iso(time), end: iso(time.endOf(unit).plus(1)) }];
  return time.getPossibleOffsets().map((moment) => ({ start: iso(moment), end: iso(moment) }));
}

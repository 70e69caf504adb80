import * as z from 'zod';
import { hot } from '../run/hot-schema.ts';
import { nameOr, Refused } from './refused.ts';

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const text = z.string().optional();
export const flag = z.boolean().optional();
export const whole = z.int().optional();
export const real = z.number().optional();

/** Half of a surrogate pair becomes U+FFFD, as it would in the daemon. */
export const stopText = z.string().overwrite((stop) => stop.toWellFormed());

/** A JSON object that is passed on whole, such as a schema. */
export const anyObject = z.custom<object>(isObject, 'expected an object');

/**
 * An object of which only the listed fields are kept; null counts as absent. Ollama would read `Stream` or `optionſ`
 * as a listed field, so dropping one would silently change the call, and it is refused instead.
 */
export function only<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  return z.preprocess((value, context) => {
    if (!isObject(value)) return value;
    const given = Object.entries(value).filter(([, member]) => member !== null);
    for (const [key] of given) {
      const folded = key.toUpperCase().toLowerCase();
      if (folded !== key && Object.hasOwn(shape, folded))
        context.addIssue({ code: 'custom', path: [folded], message: 'expected exactly this spelling, in lower case' });
    }
    return Object.fromEntries(given);
  }, z.object(shape));
}

/** What `schema` keeps of a request, and the names of the fields that it left out. */
export function sift<T>(schema: z.ZodType<T>, request: unknown): { kept: T; dropped: string[] } {
  const { data, error } = hot(schema).safeParse(request);
  if (error !== undefined) {
    const { path, message } = error.issues[0] as z.core.$ZodIssue;
    const place = path.join('.') || 'its top level';
    throw new Refused(
      'request-invalid',
      `The request is not valid at ${place}: ${message.replace(/^Invalid \w+: /, '')}.`,
    );
  }
  const dropped = new Set<string>();
  collectDropped(request, data, '', dropped);
  return { kept: data, dropped: [...dropped] };
}

function collectDropped(given: unknown, kept: unknown, prefix: string, dropped: Set<string>): void {
  if (given === kept) return;
  if (Array.isArray(given) && Array.isArray(kept)) {
    for (const [index, item] of given.entries()) collectDropped(item, kept[index], prefix, dropped);
  } else if (isObject(given) && isObject(kept)) {
    for (const [key, member] of Object.entries(given)) {
      if (Object.hasOwn(kept, key)) collectDropped(member, kept[key], `${prefix}${key}.`, dropped);
      else if (member !== null) dropped.add(nameOr('(unnamed)', prefix + key));
    }
  }
}

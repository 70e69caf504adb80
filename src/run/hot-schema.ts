import * as z from 'zod';

/** Compiling a schema pays only for more values than one receipt or one page of runs has. */
const INTERPRETED = 64;

const schemas = new Map<z.ZodType, { form: z.ZodType; uses: number }>();

/** The schema or, once it has been used often, its compiled form, which gives the same results several times as fast. */
export function hot<Schema extends z.ZodType>(schema: Schema): Schema {
  const known = schemas.get(schema) ?? { form: schema, uses: 0 };
  if (known.uses++ === 0) schemas.set(schema, known);
  if (known.uses === INTERPRETED) known.form = z.compile(schema);
  return known.form as Schema;
}

import type { AnySchema, ErrorObject, Options, ValidateFunction } from 'ajv';
import { messageOf, VouchlogError } from '../errors.ts';
import { JsonError, parseJson } from '../proof/parse-json.ts';

const OPTIONS: Options = {
  allErrors: true,
  // JSON Schema allows unknown keywords, and published schemas are full of them.
  strict: false,
  logger: false,
  strictNumbers: true,
  // Otherwise every object would have the required property "constructor".
  ownProperties: true,
  // In binary floating point, 0.07 is no multiple of 0.01.
  multipleOfPrecision: 9,
};

const DIALECT = /^https?:\/\/json-schema\.org\/(?:draft-0([67])|draft\/(2019-09|2020-12))\/schema#?$/;

/** How a candidate breaks its JSON Schema: nothing if it is valid. A schema that cannot be used is an error. */
export async function checkConfig(candidate: Uint8Array, schema: Uint8Array): Promise<string[]> {
  const validate = await compile(schema).catch((cause) => {
    throw new VouchlogError('invalid-input', `Cannot use the JSON Schema: ${messageOf(cause)}`, { cause });
  });
  try {
    return validate(parseJson(candidate)) ? [] : (validate.errors ?? []).map(described);
  } catch (error) {
    if (error instanceof JsonError) return [error.message];
    throw new VouchlogError('invalid-input', `Cannot apply the JSON Schema: ${messageOf(error)}`, { cause: error });
  }
}

async function compile(bytes: Uint8Array): Promise<ValidateFunction> {
  const schema = parseJson(bytes);
  if (schema === null || Array.isArray(schema) || !['object', 'boolean'].includes(typeof schema)) {
    throw new Error('expected an object.');
  }
  // With Ajv's own `$async`, a validator would return a promise, and that reads as a pass.
  const { $schema, $async: _, ...keywords } = schema as Record<string, unknown>;
  const [, draft, year] = DIALECT.exec(String($schema)) ?? [];
  if ($schema !== undefined && !draft && !year) {
    throw new Error(`its $schema is ${JSON.stringify($schema)}; expected draft 6, 7, 2019-09 or 2020-12.`);
  }
  const dialect = await (draft
    ? import('ajv')
    : year === '2019-09'
      ? import('ajv/dist/2019.js')
      : import('ajv/dist/2020.js'));
  const ajv = new dialect.default.default(OPTIONS);
  (await import('ajv-formats')).default.default(ajv);
  return ajv.compile((typeof schema === 'boolean' ? schema : keywords) as AnySchema);
}

function described({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.unevaluatedProperty ?? params.allowedValues ?? params.allowedValue;
  return `${instancePath || 'the document'} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
}

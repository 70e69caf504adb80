import { JsonError, parseJson } from '../proof/parse-json.ts';

/** An agent's text as an action. Text that is not a JSON object stays text, which the broker records as malformed. */
export function actionFrom(text: string, defaults: object = {}): unknown {
  try {
    const value = parseJson(text);
    return value instanceof Object && !Array.isArray(value) ? { ...defaults, ...value } : text;
  } catch (error) {
    if (error instanceof JsonError) return text;
    throw error;
  }
}

import type { Json } from '#model/json.ts';

export function writeJson(content: Json): string {
  return `${JSON.stringify(content, null, 2)}\n`;
}

import type { Json } from '#model/json.ts';
import type { WriteOptions } from '../format.ts';

export function writeJson(content: Json, { newline }: WriteOptions): string {
  return (Array.isArray(content) ? content : [content]).map((item) => JSON.stringify(item) + newline).join('');
}

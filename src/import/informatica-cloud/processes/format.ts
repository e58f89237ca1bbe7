import type { Asset, ExportFormat } from '../../asset.ts';
import { type ExportItem, itemsOf } from '../envelope.ts';
import { readObject } from '../fields.ts';
import { convertProcess } from './process.ts';

/** Informatica's processes, taskflows and process objects. */
export const processFormat: ExportFormat = {
  read: (source) => itemsOf(source, 'process', 'taskflow', 'processObject')?.map(assetOf),
};

function assetOf(item: ExportItem): Asset {
  const { element, identity } = item;
  if (element.localName === 'processObject') {
    return {
      ...identity,
      kind: 'type',
      convert: (context) => ({
        definitions: [],
        offers: { objects: { [identity.name]: readObject(element, context) } },
      }),
    };
  }
  const kind = element.localName === 'taskflow' ? 'taskflow' : 'process';
  return { ...identity, kind, convert: (context) => convertProcess(item, context) };
}

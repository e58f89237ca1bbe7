import type { Format } from '../asset.ts';
import { itemsOf } from '../informatica/envelope.ts';
import { connectionAsset } from './informatica/connection.ts';
import { connectorAsset } from './informatica/connector.ts';
import { lookups } from './lookup.ts';
import { openApi } from './openapi/format.ts';
import { wsdl } from './wsdl/format.ts';

const informatica: Format = {
  read: (source) =>
    itemsOf(source, 'businessConnector', 'connection')?.map((item) =>
      item.element.localName === 'connection' ? connectionAsset(item) : connectorAsset(item),
    ),
};

export const API_FORMATS: readonly Format[] = [informatica, wsdl, openApi, lookups];

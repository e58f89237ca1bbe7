import type { ExportFormat } from '../../asset.ts';
import { itemsOf } from '../envelope.ts';
import { connectionAsset } from './connection.ts';
import { connectorAsset } from './connector.ts';

/** Informatica's service connectors and their connections. */
export const connectorFormat: ExportFormat = {
  read: (source) =>
    itemsOf(source, 'businessConnector', 'connection')?.map((item) =>
      item.element.localName === 'connection' ? connectionAsset(item) : connectorAsset(item),
    ),
};

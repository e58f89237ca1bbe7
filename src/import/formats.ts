import type { ExportFormat } from './asset.ts';
import { parameterFiles } from './dataflow/parameter-files.ts';
import { connectorFormat } from './informatica-cloud/connectors/format.ts';
import { cloudConnections } from './informatica-cloud/mappings/connection.ts';
import { linearTaskflows } from './informatica-cloud/mappings/linear-taskflow.ts';
import { cloudMappings } from './informatica-cloud/mappings/mapping.ts';
import { mappingTasks } from './informatica-cloud/mappings/mapping-task.ts';
import { synchronisationTasks } from './informatica-cloud/mappings/synchronisation.ts';
import { processFormat } from './informatica-cloud/processes/format.ts';
import { lookups } from './lookups.ts';
import { openApi } from './openapi/format.ts';
import { powerCenter } from './powercenter/format.ts';
import { wsdl } from './wsdl/format.ts';

/** A file belongs to the first format that recognises it. */
export const FORMATS: readonly ExportFormat[] = [
  processFormat,
  powerCenter,
  cloudMappings,
  mappingTasks,
  synchronisationTasks,
  linearTaskflows,
  cloudConnections,
  parameterFiles,
  connectorFormat,
  wsdl,
  openApi,
  lookups,
];

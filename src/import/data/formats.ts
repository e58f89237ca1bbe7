import type { Format } from '../asset.ts';
import { cloudConnections } from './cloud/connection.ts';
import { linearTaskflows } from './cloud/linear-taskflow.ts';
import { cloudMappings } from './cloud/mapping.ts';
import { mappingTasks } from './cloud/mapping-task.ts';
import { synchronisationTasks } from './cloud/synchronisation.ts';
import { parameterFiles } from './parameter-files.ts';
import { powerCenter } from './powercenter/export.ts';

export const DATA_FORMATS: readonly Format[] = [
  powerCenter,
  cloudMappings,
  mappingTasks,
  synchronisationTasks,
  linearTaskflows,
  cloudConnections,
  parameterFiles,
];

import { machinesContract } from '#platform/machines.contract.ts';
import { localMachines } from './engine.ts';

machinesContract(localMachines);
